/* Follows control from every entry, to tell code from data and to find the jump tables. Each table opens more
 * paths, and a path found late may spoil what was traced early, so every table is checked again at the end. */
#include "lift/lifter.h"
#include "support/diag.h"

struct flow {
    struct lifter *l;
    struct boundaries boundaries;
    u32_vec work;
    u32_vec table_ids; /* By the id of its start in `boundaries`, one more than the id of a table. */
    unsigned marks;    /* For each instruction reached. */
};

static void add_edge(struct flow *f, u32 from, u32 to)
{
    struct lifter *l = f->l;
    if (l->last_edge[to] && l->edges.at[l->last_edge[to] - 1].from == from)
        return;
    push(&l->edges, (struct edge){ from, l->last_edge[to] });
    l->last_edge[to] = l->edges.count;
    mark(l, to, MARK_LABEL);
    push(&f->work, to);
}

static void add_entry(struct flow *f, u32 insn)
{
    mark(f->l, insn, MARK_ENTRY | MARK_LABEL);
    if (!has_mark(f->l, insn, MARK_REACHED))
        push(&f->work, insn);
}

static bool goes_on(const struct lifter *l, const struct piece *piece, u32 insn)
{
    struct gist gist = gist_at(l, insn);
    if (gist.is_terminator || gist.kind == INSN_INVALID || gist.kind == INSN_DATA || has_mark(l, insn, MARK_DEAD_END))
        return false;
    if (gist.kind == INSN_TRAP && insn >= piece->declared_end)
        return false;
    if (insn + 1 == piece->end && (piece == &last_of(&l->pieces) || piece[1].section != piece->section))
        return false;
    return !((gist.is_call || gist.kind == INSN_TRAP) &&
             has_mark(l, insn + 1, MARK_SAID_DATA | MARK_LOADED | MARK_TABLE));
}

static void follow_line(struct flow *f, u32 insn)
{
    struct lifter *l = f->l;
    for (struct piece *piece = piece_of(l, insn); !has_mark(l, insn, MARK_REACHED); insn++) {
        struct gist gist = gist_at(l, insn);
        mark(l, insn, f->marks);
        u32 to = target_insn(l, l->insns.at[insn].target);
        if (to != NO_INSN && gist.kind == INSN_JUMP)
            add_edge(f, insn, to);
        if (to != NO_INSN && gist.kind == INSN_CALL) {
            if (to > piece->first && to < piece->end && !has_mark(l, to, MARK_ENTRY))
                make_rigid(piece, "calls into itself");
            add_entry(f, to);
        }
        if (gist.kind == INSN_JUMP_INDIRECT && !piece->is_plt)
            push(&l->indirect_jumps, insn);

        u32 pad = target_insn(l, l->prog->regions.at[l->insns.at[insn].region].pad);
        if (pad != NO_INSN && gist.may_throw)
            add_edge(f, insn, pad);

        if (!goes_on(l, piece, insn))
            return;
        mark(l, insn + 1, MARK_FALLEN_INTO);
        if (insn + 1 == piece->end)
            piece++->falls_through = true;
    }
}

static void follow_all(struct flow *f)
{
    while (f->work.count) {
        u32 insn = pop(&f->work);
        if (!has_mark(f->l, insn, MARK_REACHED))
            follow_line(f, insn);
    }
}

/* Whether `whole` is `part`, or goes on where that ends. */
static bool covers(const struct jump_table *whole, const struct jump_table *part)
{
    return memcmp(&whole->at, &part->at, sizeof whole->at) == 0 && whole->base == part->base &&
           whole->width == part->width && whole->shift == part->shift && whole->is_signed == part->is_signed &&
           whole->targets.count >= part->targets.count;
}

/* Copies of one jump share their table. */
static void adopt_table(struct flow *f, u32 jump, const struct switch_shape *shape, struct jump_table table)
{
    struct lifter *l = f->l;
    for_each(to, &table.targets)
        add_edge(f, jump, target_insn(l, *to));
    mark(l, target_insn(l, table.base), MARK_LABEL);
    u32 first = target_insn(l, shape->table);
    for (u32 i = 0; first != NO_INSN && i < table.targets.count * table.width; i++)
        mark(l, insn_at(l, id_of(shape->table) + i), i ? MARK_TABLE : MARK_TABLE | MARK_LABEL);
    if (first != NO_INSN)
        l->scanned.at[first].marks &= ~MARK_ESCAPES; /* Its address was taken only for this. */

    u64 address = input_address(l, shape->table);
    u32 start = find_interned(&f->boundaries.tables, &address, sizeof address);
    extend(&f->table_ids, start + 1);
    if (!f->table_ids.at[start]) {
        push(&l->prog->tables, (struct jump_table){});
        f->table_ids.at[start] = l->prog->tables.count;
    }
    l->insns.at[jump].target = make_target(TARGET_TABLE, f->table_ids.at[start] - 1);
    struct jump_table *adopted = target_table(l->prog, l->insns.at[jump].target);
    if (!adopted->width || covers(&table, adopted)) {
        free(adopted->targets.at);
        *adopted = table;
    } else {
        free(table.targets.at);
    }
}

/* One table's start is often the proof of another's end, so a jump that fails is tried again. The last attempt is for a
 * table that is the only way to the jump through the next one. */
static void follow_tables(struct flow *f)
{
    enum { ATTEMPTS = 3 };
    struct lifter *l = f->l;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        for (u32 i = 0; i < l->indirect_jumps.count; i++) {
            u32 jump = l->indirect_jumps.at[i];
            f->boundaries.is_hopeful = attempt == ATTEMPTS - 1;
            struct switch_shape shape;
            struct jump_table table;
            if (is_unresolved_jump(l, jump) && read_switch(l, &f->boundaries, jump, &shape, &table)) {
                adopt_table(f, jump, &shape, table);
                follow_all(f);
            }
        }
}

/* If only the hope made it readable, it may be longer than we took it to be, so its words are left as distances. */
static void drop_hopeful_table(struct flow *f, u32 jump, struct jump_table *adopted)
{
    struct switch_shape shape;
    struct jump_table table = {};
    f->boundaries.is_hopeful = true;
    if (read_switch(f->l, &f->boundaries, jump, &shape, &table) && covers(adopted, &table))
        adopted->targets.count = 0;
    f->boundaries.is_hopeful = false;
    free(table.targets.at);
}

static void check_tables(struct flow *f)
{
    struct lifter *l = f->l;
    f->boundaries.is_hopeful = false;
    for_each(jump, &l->indirect_jumps) {
        struct jump_table *adopted = target_table(l->prog, l->insns.at[*jump].target), table = {};
        struct switch_shape shape;
        if (!adopted)
            continue;
        if (read_switch(l, &f->boundaries, *jump, &shape, &table) && covers(adopted, &table)) {
            mark(l, shape.base_insn, MARK_SWITCH_BASE);
            piece_of(l, *jump)->has_tables |= table.width < 4;
        } else {
            make_rigid(piece_of(l, *jump), "jump table not understood");
            drop_hopeful_table(f, *jump, adopted);
        }
        free(table.targets.at);
    }
}

static bool is_ordinary_data(const struct section *section)
{
    static const char *const names[] = { ".rodata*", ".data*", ".sdata*", ".ldata*", ".lrodata*", ".tdata*", nullptr };
    return matches_any(section->name, names);
}

/* A table of labels for a computed goto is the one honest reason for data to point inside a function. */
static void mark_pointers(struct lifter *l)
{
    struct program *prog = l->prog;
    for_each(ref, &prog->data_refs) {
        u32 insn = target_insn(l, ref->target);
        if (insn == NO_INSN)
            continue;
        bool is_label = !has_mark(l, insn, MARK_ENTRY | MARK_SAID_DATA | MARK_LOADED) &&
                        field_of(prog->arch, ref->field)->origin == FROM_ZERO && piece_of(l, insn)->is_code &&
                        is_ordinary_data(&prog->elf.sections.at[ref->holder]);
        mark(l, insn, MARK_LABEL | (is_label ? MARK_GOTO_LABEL : MARK_ESCAPES));
    }
    mark(l, target_insn(l, prog->entry), MARK_LABEL | MARK_ESCAPES | MARK_ENTRY);
    for_each(table, &prog->handler_tables)
        mark(l, target_insn(l, table->personality), MARK_LABEL | MARK_ESCAPES);
    for_each(region, &prog->regions) {
        u32 pad = target_insn(l, region->pad);
        if (pad != NO_INSN && l->insns.at[pad].origin != id_of(region->pad))
            refuse("truncated or damaged: a landing pad lies within an instruction; link it again");
        mark(l, pad, MARK_LABEL | MARK_PAD);
    }
}

/* By the instructions that have one of these marks. */
static void mark_addresses_taken(struct lifter *l, unsigned marks)
{
    for (u32 insn = 0; insn < l->insns.count; insn++) {
        u32 to = has_mark(l, insn, marks) ? target_insn(l, l->insns.at[insn].target) : NO_INSN;
        if (to == NO_INSN)
            continue;
        struct gist gist = gist_at(l, insn);
        bool only_uses = gist.kind == INSN_JUMP || gist.kind == INSN_CALL || (gist.flags & FORM_LOADS) ||
                         has_mark(l, insn, MARK_SWITCH_BASE) || has_mark(l, to, MARK_TABLE) ||
                         field_of(l->prog->arch, gist.field)->part >= PART_HIGH;
        mark(l, to, only_uses ? MARK_LABEL : MARK_LABEL | MARK_ESCAPES);
    }
}

/* Without mapping symbols, bytes that we never reach are code only if nothing treats the function as data. */
static bool may_hide_data(const struct lifter *l, const struct piece *piece)
{
    if (!piece->is_code)
        return true;
    for (u32 insn = piece->first; insn < piece->end; insn++)
        if (has_mark(l, insn, MARK_LOADED) || (has_mark(l, insn, MARK_ESCAPES) && !has_mark(l, insn, MARK_REACHED)))
            return true;
    return false;
}

static void follow_unused_code(struct flow *f, const struct piece *piece)
{
    struct lifter *l = f->l;
    bool may_hide = may_hide_data(l, piece);
    for (u32 insn = piece->first; insn < piece->end; insn++) {
        if (has_mark(l, insn, MARK_REACHED | MARK_SAID_DATA | MARK_LOADED | MARK_TABLE) || is_filler(l, insn))
            continue;
        if (!has_mark(l, insn, MARK_SAID_CODE) && may_hide)
            continue;
        follow_line(f, insn);
        follow_all(f);
    }
}

void follow_control(struct lifter *l)
{
    struct flow f = { .l = l, .marks = MARK_REACHED };
    l->last_edge = allocate(l->insns.count, sizeof *l->last_edge);
    l->seen = allocate(l->insns.count, sizeof *l->seen);
    find_boundaries(l, &f.boundaries);
    mark_pointers(l);
    mark_addresses_taken(l, MARK_RELOCATED);

    for_each(piece, &l->pieces) {
        for (u32 insn = piece->first; insn < piece->end; insn++) {
            bool is_stub = piece->is_plt && !has_mark(l, insn, MARK_SAID_DATA | MARK_LOADED);
            if (has_mark(l, insn, MARK_ENTRY) || (has_mark(l, insn, MARK_ESCAPES) && has_mark(l, insn, MARK_SAID_CODE)))
                add_entry(&f, insn);
            else if (is_stub || has_mark(l, insn, MARK_GOTO_LABEL | MARK_PAD))
                push(&f.work, insn);
        }
        follow_all(&f);
    }
    follow_tables(&f);
    check_tables(&f);
    require_own_tables(l);
    settle_distances(l, &f.boundaries);
    mark_addresses_taken(l, MARK_REACHED);

    f.marks = MARK_REACHED | MARK_UNUSED;
    for_each(piece, &l->pieces)
        follow_unused_code(&f, piece);
    mark_addresses_taken(l, MARK_UNUSED);

    free_boundaries(&f.boundaries);
    free(f.table_ids.at);
    free(f.work.at);
}
