/* Finds where a jump table ends. Nothing records that, and both mistakes are fatal: too short leaves entries stale,
 * and too long overwrites whatever comes next. The code's bound on the index is not enough, since a switch with
 * unreachable cases has fewer entries than that. */
#include "lift/lifter.h"

/* The relocations of a long table name places past the end of the code, which may seem to lie in the table itself. */
static void note_reference(const struct lifter *l, struct boundaries *boundaries, target to)
{
    if (l->prog->elf.sections.at[target_place(l->prog, to)->section].role != SECTION_CODE)
        push(&boundaries->references, input_address(l, to));
}

void find_boundaries(const struct lifter *l, struct boundaries *boundaries)
{
    const struct program *prog = l->prog;
    for (u32 id = 1; id <= prog->places.entries.count; id++)
        note_reference(l, boundaries, make_target(TARGET_PLACE, id));
    for (u32 i = 1; i < prog->elf.symtab.count; i++) {
        const struct section *section = &prog->elf.sections.at[prog->symtab[i].at.section];
        if (is_allocated(section) && section->role == SECTION_COPIED && !prog->symtab[i].is_dropped)
            push(&boundaries->symbols, section->in.sh_addr + prog->symtab[i].at.offset);
    }
    sort(&boundaries->references, compare_u64);
    sort(&boundaries->symbols, compare_u64);
}

void free_boundaries(struct boundaries *boundaries)
{
    free(boundaries->symbols.at);
    free(boundaries->references.at);
    free_interner(&boundaries->tables);
}

u64 first_above(const u64 *sorted, u32 count, u64 address)
{
    u32 below = count_while(i, count, sorted[i] <= address);
    return below < count ? sorted[below] : UINT64_MAX;
}

u64 last_up_to(const u64 *sorted, u32 count, u64 address)
{
    u32 below = count_while(i, count, sorted[i] <= address);
    return below ? sorted[below - 1] : 0;
}

struct candidate {
    struct lifter *l;
    const struct switch_shape *shape;
    const struct piece *piece;
    const struct section *section;
    u64 base;
};

static u64 entry_at(const struct candidate *c, u64 address)
{
    u64 entry =
        load_uint(c->section->bytes + (address - c->section->in.sh_addr), c->shape->width, c->l->prog->elf.big_endian);
    return c->shape->is_signed ? (u64)sign_extend(entry, 8 * c->shape->width) : entry;
}

/* Returns 0 for an entry that no compiler would have written. */
static target case_at(const struct candidate *c, u64 address)
{
    struct lifter *l = c->l;
    const struct piece *piece = c->piece;
    u64 destination = c->base + (entry_at(c, address) << c->shape->shift);
    const struct section *section = section_at(&l->prog->elf, destination);
    target to = section && section->role == SECTION_CODE ? address_target(l, destination) : 0;
    u32 insn = target_insn(l, to), last = piece->declared_end - 1;
    bool is_wide = c->shape->width >= 4;

    /* An unreachable case may point just past the function. */
    if (destination == insn_address(l, last) + l->scanned.at[last].size &&
        (!is_wide || insn == NO_INSN || !has_mark(l, insn, MARK_ENTRY)))
        return kind_of(c->shape->base) == TARGET_ORIGIN && c->shape->base != c->shape->table
                   ? c->shape->base
                   : make_target(TARGET_ORIGIN, l->insns.at[last].origin);

    if (insn == NO_INSN || l->insns.at[insn].origin != id_of(to) || has_mark(l, insn, MARK_SAID_DATA | MARK_TABLE))
        return 0;
    return (insn >= piece->first && insn <= last) || (is_wide && piece_of(l, insn)->is_code) ? to : 0;
}

static bool is_padding(const struct candidate *c, u64 from, u64 to)
{
    for (; from < to; from++)
        if (c->section->bytes[from - c->section->in.sh_addr])
            return false;
    return true;
}

/* Where entries have relocations, the words from one named address to the next are all of one table. */
static bool is_other_table(const struct candidate *c, const struct boundaries *b, u64 named)
{
    u64 end = first_above(b->references.at, b->references.count, named);
    for (u64 address = named; address < end && distance_at(c->l, address); address += c->shape->width)
        if (!case_at(c, address))
            return true;
    bool may_be_table = c->shape->width < 4 || distance_at(c->l, named);
    return find_interned(&b->tables, &named, sizeof named) || (b->is_hopeful && may_be_table);
}

static bool read_cases_in_data(const struct candidate *c, const struct boundaries *b, u64 start,
                               struct jump_table *table)
{
    u64 width = table->width;
    u64 limit = MIN(input_end(c->section), first_above(b->symbols.at, b->symbols.count, start));
    u64 named = first_above(b->references.at, b->references.count, start);
    bool is_relocated = distance_at(c->l, start);
    for (u64 address = start; address + width <= limit && table->targets.count < c->shape->most_cases;
         address += width) {
        target to = case_at(c, address);
        if (is_relocated && !distance_at(c->l, address))
            return true;

        /* Either something else starts here, or code has computed an address that is off the front of its array. */
        if (named < address + width)
            return !to || is_other_table(c, b, named);
        if (!to)
            return c->shape->most_cases == UINT64_MAX || is_padding(c, address, MIN(named, limit));
        push(&table->targets, to);
    }
    return true;
}

/* A table among the instructions ends where the code goes on: at the latest, at its own first case. */
static bool read_cases_in_code(const struct candidate *c, u64 start, struct jump_table *table)
{
    struct lifter *l = c->l;
    u64 limit = input_end(c->section);
    for (u64 address = start; address + table->width <= limit && table->targets.count < c->shape->most_cases;
         address += table->width) {
        u32 insn = target_insn(l, address_target(l, address));
        target to = case_at(c, address);
        if (!to || insn >= c->piece->end || (address > start && has_mark(l, insn, MARK_LABEL | MARK_REACHED)))
            break;
        u64 destination = input_address(l, to);
        if (destination >= start && destination <= address)
            break;
        if (destination > address)
            limit = MIN(limit, destination);
        push(&table->targets, to);
    }
    return true;
}

bool read_switch(struct lifter *l, struct boundaries *boundaries, u32 jump, struct switch_shape *shape,
                 struct jump_table *table)
{
    u32_vec fragment_calls = {};
    l->fragment_calls = &fragment_calls;
    bool is_switch = l->prog->arch->match_switch(l, jump, shape);
    l->fragment_calls = nullptr;
    free(fragment_calls.at);
    if (!is_switch)
        return false;
    u64 start = input_address(l, shape->table);
    struct candidate c = { l, shape, piece_of(l, jump), section_at(&l->prog->elf, start),
                           input_address(l, shape->base) };
    if (!c.section || !c.section->bytes || (c.section->in.sh_flags & SHF_WRITE))
        return false;
    intern(&boundaries->tables, &start, sizeof start);

    *table = (struct jump_table){ input_place(l->prog, start), shape->base, shape->width, shape->shift,
                                  .is_signed = shape->is_signed };
    bool is_certain = c.section->role == SECTION_CODE ? read_cases_in_code(&c, start, table)
                                                      : read_cases_in_data(&c, boundaries, start, table);
    if (is_certain && table->targets.count)
        return true;
    free(table->targets.at);
    *table = (struct jump_table){};
    return false;
}
