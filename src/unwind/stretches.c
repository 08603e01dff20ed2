/* Cuts the code into the stretches that get one FDE each.
 *
 * An FDE with its index entry takes 25 bytes before it says anything, which is more than most functions have to say. So
 * neighbours share one, and its LSDA too. The unwinder reads both from their start, so a stretch stays short,
 * and shorter still before code that exceptions may often pass through. */
#include "unwind/write.h"

enum { JOINING_SAVES = 23 }; /* The header and the index entry, less the change of row. */

/* How much the unwinder may have to read before it comes to a function. */
struct preamble {
    u32 changes, sites;
};

constexpr struct preamble LONGEST_PREAMBLE = { 32, 48 };
constexpr struct preamble LONGEST_HOT_PREAMBLE = { 8, 8 };

struct cutter {
    struct table_writer *w;
    const struct program *prog;
    struct stretch open, part; /* `part` lies in one function, and may yet join `open`. */
    bool may_join;
    bool has_hot_call; /* In `part`. */
};

static const struct handler_table *handlers(const struct cutter *c, u32 id)
{
    return &c->prog->handler_tables.at[id];
}

static void add_row(struct stretch *stretch, struct change change)
{
    if (!stretch->rows.count || last_of(&stretch->rows).id != change.id)
        push(&stretch->rows, change);
}

/* One that lets exceptions through may also span unlisted code that cannot throw, as a compiler's do. */
static void add_site(struct stretch *stretch, struct call_site site)
{
    struct call_site *last = stretch->sites.count ? &last_of(&stretch->sites) : nullptr;
    site.follows_gap |= stretch->ends_in_gap;
    stretch->ends_in_gap = false;
    if (last && !site.follows_gap && last->pad == site.pad && last->action == site.action &&
        (!site.pad || last->end == site.start))
        last->end = site.end;
    else
        push(&stretch->sites, site);
}

static bool same_cie(const struct program *prog, u32 a, u32 b)
{
    const struct row *x = row_of(prog, a), *y = row_of(prog, b);
    return x->traits == y->traits && x->return_column == y->return_column;
}

static bool same_personality(const struct handler_table *a, const struct handler_table *b)
{
    return a->personality == b->personality && a->is_indirect == b->is_indirect;
}

static bool is_prefix(const void *part, size_t part_size, const void *whole, size_t whole_size)
{
    return part_size <= whole_size && (!part_size || memcmp(part, whole, part_size) == 0);
}

/* A landing pad knows the types by number, so none may be renumbered. */
static bool can_stand_for(const struct handler_table *whole, const struct handler_table *part)
{
    return whole->has_types == part->has_types && whole->types_are_indirect == part->types_are_indirect &&
           is_prefix(part->actions, part->actions_size, whole->actions, whole->actions_size) &&
           is_prefix(part->specifications, part->specifications_size, whole->specifications,
                     whole->specifications_size) &&
           is_prefix(part->types.at, part->types.count * sizeof(target), whole->types.at,
                     whole->types.count * sizeof(target));
}

/* Gives `open` tables that serve `part` too, if there are any. */
static bool join_tables(struct cutter *c)
{
    struct stretch *open = &c->open, *part = &c->part;
    const struct handler_table *ours = handlers(c, open->table), *theirs = handlers(c, part->table);
    if (ours->is_opaque || theirs->is_opaque || (open->table && part->table && !same_personality(ours, theirs)))
        return false;
    open->table = open->table ? open->table : part->table;
    if (!open->actions || (part->actions && can_stand_for(handlers(c, part->actions), handlers(c, open->actions))))
        open->actions = part->actions;
    return !part->actions || can_stand_for(handlers(c, open->actions), handlers(c, part->actions));
}

/* Offsets in a longer stretch may take more bytes than joining saves. */
static bool join_sites(struct cutter *c)
{
    struct stretch *open = &c->open, *part = &c->part, before = *open;
    u64 apart = lsda_size(c->w, open) + lsda_size(c->w, part);
    u64 last_end = open->sites.count ? last_of(&open->sites).end : 0;
    if (join_tables(c)) {
        for_each(site, &part->sites)
            add_site(open, *site);
        open->ends_in_gap |= part->ends_in_gap;
        if (lsda_size(c->w, open) < apart + JOINING_SAVES)
            return true;
    }
    open->table = before.table;
    open->actions = before.actions;
    open->sites.count = before.sites.count;
    if (open->sites.count)
        last_of(&open->sites).end = last_end;
    return false;
}

static bool join_part(struct cutter *c)
{
    struct stretch *open = &c->open, *part = &c->part;
    bool is_unwound_often = c->has_hot_call && (open->table || part->table);
    struct preamble longest = is_unwound_often ? LONGEST_HOT_PREAMBLE : LONGEST_PREAMBLE;
    if (!c->may_join || open->rows.count > longest.changes || open->sites.count > longest.sites ||
        !same_cie(c->prog, open->rows.at->id, part->rows.at->id) ||
        (!handlers(c, part->table)->heeds_pad_base && lands_at(part, open->start)) || !join_sites(c))
        return false;
    for_each(change, &part->rows)
        add_row(open, *change);
    open->end = part->end;
    return true;
}

static void end_part(struct cutter *c)
{
    if (!c->part.rows.count)
        return;
    if (!join_part(c)) {
        struct stretch done = c->open;
        if (done.rows.count)
            write_fde(c->w, &done);
        c->open = c->part;
        c->part = done;
    }
    c->part = (struct stretch){ .rows = c->part.rows, .sites = c->part.sites };
    c->part.rows.count = c->part.sites.count = 0;
    c->may_join = true;
    c->has_hot_call = false;
}

static bool fits_part(const struct cutter *c, const struct insn *insn)
{
    const struct region *region = &c->prog->regions.at[insn->region];
    u32 ours = c->part.table, theirs = region->table;

    /* Offset 0 cannot name a landing pad. */
    if (region->pad && !handlers(c, theirs)->heeds_pad_base && address_of(c->prog, region->pad) == c->part.start)
        return false;
    return insn->row && same_cie(c->prog, c->part.rows.at->id, insn->row) &&
           (ours == theirs || (!(ours && theirs) && !handlers(c, ours | theirs)->is_opaque));
}

/* Code without a table of its own lets exceptions through. */
static void add_region(struct cutter *c, const struct insn *insn, u64 start, u64 end)
{
    const struct region *region = &c->prog->regions.at[insn->region];
    c->part.table |= region->table;
    if (region->action)
        c->part.actions = region->table;
    if (!insn->region || region->is_listed)
        add_site(&c->part,
                 (struct call_site){ start, end, address_of(c->prog, region->pad), .action = region->action });
    else
        c->part.ends_in_gap |= gist_of(c->prog, insn).may_throw;
}

/* Adds instructions that have one row and one region. */
static void add_run(struct cutter *c, const struct insn *insn, u64 start, u64 end)
{
    if (c->part.rows.count && !fits_part(c, insn))
        end_part(c);
    if (!insn->row) {
        c->may_join = false;
        return;
    }
    if (!c->part.rows.count)
        c->part.start = start;
    c->part.end = end;
    add_row(&c->part, (struct change){ start, insn->row });
    add_region(c, insn, start, end);
}

static void add_block(struct cutter *c, const struct block *block)
{
    const struct program *prog = c->prog;
    const struct insn *end = block->insns + block->count, *next;
    u64 address = block->address;
    if (block == block->function->first || block->is_shared)
        push(&c->w->entries, address);
    for (const struct insn *insn = block->insns; insn < end; insn = next) {
        bool is_listed = !insn->region || prog->regions.at[insn->region].is_listed;
        u64 start = address;
        next = insn;
        bool calls = false;
        do {
            calls |= gist_of(prog, next).is_call;
            address += gist_of(prog, next++).size;
        } while (is_listed && next < end && next->row == insn->row && next->region == insn->region);
        if (insn->row || !block->is_data)
            add_run(c, insn, start, address);
        c->has_hot_call |= calls && block->heat > 0;
    }
}

/* A direct call may skip the first block. */
static bool is_used(const struct program *prog, const struct block *entry)
{
    for_each_function(function, prog) {
        if (function->falls_through && function->next->first == entry)
            return true;
        for_each_block(block, function)
            for_each_insn(insn, block)
                if (insn->target == entry->id ||
                    (function != entry->function && entry->next && insn->target == entry->next->id))
                    return true;
    }
    return entry->escapes;
}

/* The unwinder takes the start of an FDE for that of a function. A personality routine only counts from there. */
static bool asks_where_functions_start(const struct program *prog)
{
    const struct symbol_table *table = &prog->elf.symtab;
    for (u32 i = 1; i < table->count; i++)
        if (has_prefix(symbol_name(table, &table->at[i]), "_Unwind_FindEnclosingFunction") &&
            (!prog->symtab[i].at.block || table->at[i].st_shndx == SHN_UNDEF ||
             is_used(prog, prog->blocks.at[prog->symtab[i].at.block])))
            return true;
    return false;
}

void write_stretches(struct table_writer *w)
{
    struct cutter c = { w, .prog = w->prog };
    bool keeps_starts = asks_where_functions_start(w->prog);
    for_each_function(function, w->prog) {
        for_each_block(block, function)
            add_block(&c, block);
        end_part(&c);
        const struct function *next = function->next;
        c.may_join &= next && next->section == function->section &&
                      (!keeps_starts || (is_generated(next) && is_generated(function)));
    }
    if (c.open.rows.count)
        write_fde(w, &c.open);
    free(w->entries.at);
    free(c.open.rows.at);
    free(c.open.sites.at);
    free(c.part.rows.at);
    free(c.part.sites.at);
}
