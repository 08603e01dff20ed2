/* Words of data that hold a distance to code. The relocation of one names its own address plus its contents, but in a
 * jump table the distance counts from the table's start, and the address named is one that nothing uses. So these words
 * wait until the tables are known. For any that is left over, every reading of it stays true. */
#include "lift/lifter.h"

enum { MOST_BASES = 4 };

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
        u64 start = place_address(l->prog, table->at);
        for (u32 i = 0; i < table->targets.count; i++) {
            struct distance *entry = distance_at(l, start + (u64)i * table->width);
            if (entry)
                entry->table = start;
        }
    }
}

static void keep_reading(struct lifter *l, const struct distance *word, u64 base)
{
    u64 address = input_address(l, word->ref.target) - (word->address - base);
    target to = address_target(l, address);
    u32 insn = target_insn(l, to), named = target_insn(l, word->ref.target);
    if (insn == NO_INSN || l->insns.at[insn].origin != id_of(to))
        return;

    /* A place past the end of a section moves with that end. */
    const struct section *section = piece_of(l, insn)->section;
    if (named == NO_INSN || piece_of(l, named)->section != section)
        named = insn_at(l, section->in.sh_offset + section->in.sh_size - 1);
    mark(l, insn, MARK_LABEL | MARK_ESCAPES);
    if (base != word->address)
        glue(l, insn, named, "jump table not understood");
}

void settle_distances(struct lifter *l, const struct boundaries *boundaries)
{
    u64 bases[MOST_BASES];
    u32 count = 0, next = 0;
    mark_table_entries(l);
    for_each(word, &l->distances) {
        while (next < boundaries->references.count && boundaries->references.at[next] < word->address)
            next++;
        bool is_named = next < boundaries->references.count && boundaries->references.at[next] == word->address;
        if (word == l->distances.at || word[-1].address + word_size(word[-1].ref.field) != word->address ||
            (word[-1].table && is_named))
            count = 0;
        if (word->table) {
            bases[0] = word->table;
            count = 1;
            continue;
        }
        if (is_named)
            bases[count++ % MOST_BASES] = word->address;
        for (u32 i = 0; i < MIN(count, MOST_BASES); i++)
            keep_reading(l, word, bases[i]);
        mark(l, target_insn(l, word->ref.target), MARK_LABEL | MARK_ESCAPES);
        push(&l->prog->data_refs, word->ref);
    }
}
