/* Words of data that hold a distance to code. The relocation of one names its own address plus its contents, but in a
 * jump table the distance counts from the table's start, and the address named is one that nothing uses. So these words
 * wait until the tables are known. For any that is left over, every reading of it stays true. */
#include "lift/lifter.h"

static int compare_distances(const void *a, const void *b)
{
    return COMPARE(((const struct distance *)a)->address, ((const struct distance *)b)->address);
}

void sort_distances(struct lifter *l)
{
    sort(&l->distances, compare_distances);
}

struct distance *distance_at(const struct lifter *l, u64 address)
{
    struct distance key = { .address = address };
    return l->distances.count ? bsearch(&key, l->distances.at, l->distances.count, sizeof key, compare_distances)
                              : nullptr;
}

static void mark_table_entries(struct lifter *l)
{
    for_each(table, &l->prog->tables) {
        u64 start = l->prog->elf.sections.at[table->at.section].in.sh_addr + table->at.offset;
        for (u32 i = 0; i < table->targets.count; i++) {
            struct distance *entry = distance_at(l, start + (u64)i * table->width);
            if (entry)
                entry->table = start;
        }
    }
}

/* The addresses from which the words of a run may count, besides their own. */
struct bases {
    u64 low, high;
};

/* The last address up to this one that code, data or a symbol names; failing that, the start of the section. */
static u64 last_named(const struct lifter *l, const struct boundaries *b, u64 address, const struct distance *word)
{
    u64 named = l->prog->elf.sections.at[word->ref.at.section].in.sh_addr;
    named = MAX(named, last_up_to(b->references.at, b->references.count, address));
    return MAX(named, last_up_to(b->symbols.at, b->symbols.count, address));
}

static u64 end_of(const struct distance *word)
{
    return word->address + word_size(word->ref.field);
}

/* A compiler counts from the table's start, but a person may count from its end or from a header. The run may also be
 * the rest of a table that we took to end too soon. */
static struct bases bases_of_run(const struct lifter *l, const struct boundaries *b, const struct distance *first,
                                 const struct distance *last)
{
    enum { LONGEST_HEADER = 256 };
    u32 insn = target_insn(l, input_target(l->prog, first->ref.at));
    if (insn != NO_INSN) /* A table among the instructions lies in the function that uses it. */
        return (struct bases){ insn_address(l, piece_of(l, insn)->first), first->address };
    bool follows_table = first != l->distances.at && first[-1].table && end_of(first - 1) == first->address;
    u64 start = follows_table ? first[-1].table : last_named(l, b, first->address, first);
    u64 header =
        first_above(b->references.at, b->references.count, first->address - MIN(first->address, LONGEST_HEADER));
    return (struct bases){ MIN(start, header), last_named(l, b, end_of(last), last) };
}

/* Glues the code between two offsets, and makes the word follow the instruction at `anchor`. The place that it names
 * would not do, as that may lie outside the section, or in another entry of the PLT. */
static void keep_distances(struct lifter *l, const struct distance *word, i64 low, i64 high, i64 anchor)
{
    const Elf64_Shdr *code = &l->prog->elf.sections.at[word->named.section].in;
    i64 start = (i64)code->sh_offset, size = (i64)code->sh_size;
    if (low == high || low >= size || high < 0)
        return;
    glue(l, insn_at(l, start + MAX(low, 0)), insn_at(l, start + MIN(high, size - 1)), "jump table not understood");
    u32 insn = insn_at(l, start + MIN(MAX(anchor, 0), size - 1));
    push(&l->anchored, (struct anchored){ l->prog->data_refs.count, insn, start + word->named.offset });
}

/* The word stays true from every base if all that it may mean keeps its distance from the place that it names. */
static void keep_readings(struct lifter *l, const struct distance *word, struct bases bases)
{
    i64 named = word->named.offset;
    if (word->has_symbol) {
        struct place symbol = { .section = word->named.section, .offset = (i64)((u64)named - word->addend) };
        mark(l, target_insn(l, input_target(l->prog, symbol)), MARK_LABEL | MARK_ESCAPES);
        keep_distances(l, word, MIN(symbol.offset, named), MAX(symbol.offset, named), symbol.offset);
    } else {
        i64 before = (i64)(word->address - bases.low), after = (i64)(MAX(bases.high, word->address) - word->address);
        keep_distances(l, word, named - before, named + after, named);
    }
}

void settle_distances(struct lifter *l, const struct boundaries *boundaries)
{
    mark_table_entries(l);
    struct bases bases = {};
    const struct distance *run_end = l->distances.at;
    for_each(word, &l->distances) {
        if (word->table)
            continue;
        if (word >= run_end) {
            const struct distance *last = word;
            while (last != &last_of(&l->distances) && !last[1].table && end_of(last) == last[1].address)
                last++;
            bases = bases_of_run(l, boundaries, word, last);
            run_end = last + 1;
        }
        keep_readings(l, word, bases);
        mark(l, target_insn(l, word->ref.target), MARK_LABEL | MARK_ESCAPES);
        add_data_ref(l, word->ref.at, word->ref.field, word->ref.target);
    }
}
