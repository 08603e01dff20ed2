/* .sframe, the table by which profilers trace a stack. Assemblers make it from the same directives as .eh_frame, so we
 * read only which code it covers, and write it anew from the rows, in the version that the input has.
 *
 *     header, descriptors (start, size, where its entries are), entries (offset, info, CFA[, return address][, FP])
 *
 * Code whose row does not fit an entry is left out, as assemblers leave it out. So is all of it, if we cannot read
 * the input's table. A tracer then turns to .eh_frame or to frame pointers. */
#include "semantics.h"
#include "support/bitset.h"
#include "support/range.h"
#include "unwind/write.h"

enum { MAGIC = 0xdee2, LATEST_VERSION = 3, HEADER_SIZE = 28, FIXED_PART = 7, MOST_ENTRIES = 32 };
enum { FLAG_SORTED = 1, FLAG_FROM_FIELD = 4 };
enum { INFO_B_KEY = 0x20, INFO_FROM_SP = 1, INFO_SIGNED = 0x80 };

/* What a row says of the three things that a tracer wants. */
struct entry {
    u64 address;
    i32 words[3];
    u8 count, info;
    bool has_b_key;
};

struct tracer {
    const struct program *prog;
    struct section *section;
    u8 version, flags;
    i32 return_offset; /* From the CFA, on a CPU where that never changes; else 0. */
    range_vec covered;

    vec(struct entry) open; /* For the next descriptor. */
    u64 end;
    struct buffer descriptors, entries;
    u32 descriptor_count, entry_count;
};

static const u8 start_sizes[] = { [1] = 4, [2] = 4, [3] = 8 }, descriptor_sizes[] = { [1] = 17, [2] = 20, [3] = 16 };

static u64 base_of_start(const struct tracer *t, u64 section_address, u64 offset)
{
    return section_address + (t->flags & FLAG_FROM_FIELD ? offset : 0);
}

static void read_coverage(struct tracer *t)
{
    struct reader in = contents_of_section(&t->prog->elf, t->section);
    u64 magic = read_uint(&in, 2);
    t->version = read_uint(&in, 1);
    t->flags = read_uint(&in, 1);
    skip_bytes(&in, 2);
    t->return_offset = (i32)sign_extend(read_uint(&in, 1), 8);
    u64 extra = read_uint(&in, 1), count = read_uint(&in, 4);
    skip_bytes(&in, 8);
    u64 first = read_uint(&in, 4);
    skip_bytes(&in, 4 + extra + first);

    in.failed |= magic != MAGIC || !t->version || t->version > LATEST_VERSION;
    for (; count && !in.failed; count--) {
        u8 size = start_sizes[t->version];
        u64 base = base_of_start(t, t->section->in.sh_addr, in.at - t->section->bytes);
        u64 start = base + sign_extend(read_uint(&in, size), 8 * size);
        push(&t->covered, (struct range){ start, start + read_uint(&in, 4) });
        skip_bytes(&in, descriptor_sizes[t->version] - size - 4);
    }
    if (in.failed)
        t->covered.count = 0;
    sort(&t->covered, compare_u64);
}

static bool was_covered(const struct tracer *t, const struct function *function)
{
    const Elf64_Shdr *code = &function->section->in;
    for_each_block(block, function) {
        u64 address = code->sh_addr + (block->origin - code->sh_offset);
        if (block->origin && t->covered.count &&
            bsearch(&address, t->covered.at, t->covered.count, sizeof *t->covered.at, compare_with_range))
            return true;
    }
    return false;
}

/* The functions that the input's table had, and those that now hold some of their code. */
static u64 *find_traced(const struct tracer *t)
{
    u64 *traced = new_bitset(t->prog->function_count);
    vec(const struct function *) work = {};
    for_each_function(function, t->prog)
        if (was_covered(t, function) && claim_bit(traced, function->id))
            push(&work, function);
    while (work.count) {
        const struct function *function = pop(&work);
        if (function->falls_through && claim_bit(traced, function->next->id))
            push(&work, function->next);
        for_each_block(block, function)
            for_each_insn(insn, block) {
                const struct block *to = block_holding(t->prog, insn->target);
                if (to && (to->is_shared || is_generated(to->function)) && claim_bit(traced, to->function->id))
                    push(&work, to->function);
            }
    }
    free(work.at);
    return traced;
}

static struct rule frame_pointer_rule(const struct arch *arch, const struct row *row)
{
    for (const struct rule *rule = row->rules; rule < row->rules + row->rule_count; rule++)
        if (arch->column_register(rule->column) == arch->semantics->frame_pointer)
            return *rule;
    return (struct rule){ .kind = RULE_SAME };
}

static bool add_word(struct entry *entry, i64 word)
{
    entry->words[entry->count++] = (i32)word;
    return fits_signed(word, 32);
}

static bool fill_entry(const struct tracer *t, const struct row *row, struct entry *entry)
{
    const struct arch *arch = t->prog->arch;
    struct rule link = rule_of(row, row->return_column), frame = frame_pointer_rule(arch, row);
    u8 base = arch->column_register(row->cfa_column);
    entry->info = (base == arch->stack_pointer ? INFO_FROM_SP : 0) | (row->is_signed ? INFO_SIGNED : 0);
    entry->has_b_key = row->traits & TRAIT_B_KEY;
    if (link.kind == RULE_UNDEFINED)
        return t->version >= 3; /* No words mark the outermost frame. */
    if (row->cfa_expression || (row->traits & TRAIT_SIGNAL) ||
        (base != arch->stack_pointer && base != arch->semantics->frame_pointer) || !add_word(entry, row->cfa_offset))
        return false;
    if (link.kind == RULE_SAME)
        return !t->return_offset && frame.kind == RULE_SAME && row->return_column == arch->entry_row->return_column;
    if (link.kind != RULE_OFFSET || !(t->return_offset ? link.value == t->return_offset : add_word(entry, link.value)))
        return false;
    return frame.kind == RULE_SAME || (frame.kind == RULE_OFFSET && add_word(entry, frame.value));
}

static void write_entry(struct tracer *t, const struct entry *entry, unsigned offset_scale)
{
    unsigned scale = 0;
    for (int i = 0; i < entry->count; i++)
        while (!fits_signed(entry->words[i], 8 << scale))
            scale++;
    write_uint(&t->entries, 1 << offset_scale, entry->address - t->open.at->address);
    push(&t->entries, entry->info | entry->count << 1 | scale << 5);
    for (int i = 0; i < entry->count; i++)
        write_uint(&t->entries, 1 << scale, entry->words[i]);
}

static void end_descriptor(struct tracer *t)
{
    if (!t->open.count)
        return;
    struct buffer *out = &t->descriptors;
    u64 start = t->open.at->address, size = t->end - start;
    unsigned scale = (size > UINT8_MAX) + (size > UINT16_MAX);
    write_uint(out, start_sizes[t->version], start - base_of_start(t, t->section->address, HEADER_SIZE + out->count));
    write_uint(out, 4, size);
    write_uint(out, 4, t->entries.count);

    /* Version 3 keeps the rest with the entries. */
    struct buffer *rest = t->version < 3 ? out : &t->entries;
    write_uint(rest, t->version < 3 ? 4 : 2, t->open.count);
    push(rest, scale | (t->open.at->has_b_key ? INFO_B_KEY : 0));
    write_bytes(rest, (u8[3]){}, (u8[]){ [1] = 0, [2] = 3, [3] = 2 }[t->version]);
    for_each(entry, &t->open)
        write_entry(t, entry, scale);
    t->descriptor_count++;
    t->entry_count += t->open.count;
    t->open.count = 0;
}

static bool say_the_same(const struct entry *a, const struct entry *b)
{
    return a->info == b->info && a->count == b->count && memcmp(a->words, b->words, sizeof a->words) == 0;
}

/* Neighbours share a descriptor, but a tracer reads its entries in turn, so it stays short. */
static void add_insn(struct tracer *t, const struct insn *insn, u64 address)
{
    struct entry entry = { .address = address };
    if (!insn->row || !fill_entry(t, row_of(t->prog, insn->row), &entry)) {
        end_descriptor(t);
        return;
    }
    if (t->open.count == MOST_ENTRIES || (t->open.count && t->open.at->has_b_key != entry.has_b_key))
        end_descriptor(t);
    if (!t->open.count || !say_the_same(&last_of(&t->open), &entry))
        push(&t->open, entry);
    t->end = address + gist_of(t->prog, insn).size;
}

static void add_function(struct tracer *t, const struct function *function)
{
    for_each_block(block, function) {
        u64 address = block->address;
        for_each_insn(insn, block) {
            add_insn(t, insn, address);
            address += gist_of(t->prog, insn).size;
        }
    }
}

static void write_section(const struct tracer *t)
{
    struct buffer *out = &t->section->output;
    out->count = 0;
    write_bytes(out, t->section->bytes, FIXED_PART);
    out->at[3] = FLAG_SORTED | (t->flags & FLAG_FROM_FIELD);
    push(out, 0); /* No auxiliary header. */
    u32 numbers[] = { t->descriptor_count, t->entry_count, t->entries.count, 0, t->descriptors.count };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        write_uint(out, 4, numbers[i]);
    if (t->descriptor_count) {
        write_bytes(out, t->descriptors.at, t->descriptors.count);
        write_bytes(out, t->entries.at, t->entries.count);
    }
}

void write_sframe(const struct program *prog)
{
    struct tracer t = { prog, section_with_role(&prog->elf, SECTION_SIMPLE_FRAMES),
                        .descriptors.big_endian = prog->elf.big_endian, .entries.big_endian = prog->elf.big_endian };
    if (!t.section || t.section->in.sh_size < HEADER_SIZE)
        return;
    read_coverage(&t);
    u64 *traced = find_traced(&t);
    for_each_function(function, prog) {
        if (test_bit(traced, function->id))
            add_function(&t, function);
        if (!test_bit(traced, function->id) || !function->next || function->next->section != function->section)
            end_descriptor(&t);
    }
    write_section(&t);
    free(traced);
    free(t.covered.at);
    free(t.open.at);
    free(t.descriptors.at);
    free(t.entries.at);
}
