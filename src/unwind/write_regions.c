#include "unwind/cfi.h"
#include "unwind/write.h"

/* Landing pads are counted from the stretch's start, unless one lies at or before it: offset 0 means "none". */
static u64 pad_base(const struct program *prog, const struct stretch *stretch)
{
    u64 base = stretch->start;
    for_each(change, &stretch->regions) {
        target pad = prog->regions.at[change->id].pad;
        if (pad)
            base = MIN(base, address_of(prog, pad) - 1);
    }
    return base;
}

/* Code that shares an FDE, but has no table of its own, lets exceptions through. */
static struct region listed_region(const struct program *prog, u32 id)
{
    return id ? prog->regions.at[id] : (struct region){ .is_listed = true };
}

static bool same_entry(struct region a, struct region b)
{
    return a.is_listed == b.is_listed && a.pad == b.pad && a.action == b.action;
}

static void write_call_sites(struct buffer *out, const struct program *prog, const struct stretch *stretch, u64 base)
{
    const struct change *end = stretch->regions.at + stretch->regions.count;
    for (const struct change *change = stretch->regions.at, *next; change < end; change = next) {
        struct region region = listed_region(prog, change->id);
        for (next = change + 1; next < end && same_entry(region, listed_region(prog, next->id));)
            next++;
        if (!region.is_listed)
            continue;
        write_uleb(out, change->address - stretch->start);
        write_uleb(out, (next < end ? next->address : stretch->end) - change->address);
        write_uleb(out, region.pad ? address_of(prog, region.pad) - base : 0);
        write_uleb(out, region.action);
    }
}

static size_t uleb_size(u64 value)
{
    size_t size = 1;
    while (value >>= 7)
        size++;
    return size;
}

/* Pointers are written as what they mean, so that equal tables have equal bytes. */
static void draft_lsda(struct table_writer *w, const struct stretch *stretch, u64 base)
{
    const struct handler_table *table = &w->prog->handler_tables.at[stretch->table];
    struct buffer *out = &w->scratch;
    w->sites.count = out->count = 0;
    write_call_sites(&w->sites, w->prog, stretch, base);

    push(out, base == stretch->start ? DW_EH_PE_omit : POINTER_ENCODING);
    if (base != stretch->start)
        write_uint(out, POINTER_SIZE, base);
    if (table->has_types) {
        push(out, POINTER_ENCODING | (table->types_are_indirect ? DW_EH_PE_indirect : 0));
        write_uleb(out, 1 + uleb_size(w->sites.count) + w->sites.count + table->actions_size +
                            (u64)table->types.count * POINTER_SIZE);
    } else {
        push(out, DW_EH_PE_omit);
    }
    push(out, DW_EH_PE_uleb128);
    write_uleb(out, w->sites.count);
    write_bytes(out, w->sites.at, w->sites.count);
    write_bytes(out, table->actions, table->actions_size);
    for (u32 i = table->types.count; i--;)
        write_uint(out, POINTER_SIZE, table->types.at[i]);
    write_bytes(out, table->specifications, table->specifications_size);
}

u64 write_lsda(struct table_writer *w, const struct stretch *stretch)
{
    const struct handler_table *table = &w->prog->handler_tables.at[stretch->table];
    if (!stretch->table || table->is_opaque)
        return address_of(w->prog, table->opaque_lsda);

    u64 base = pad_base(w->prog, stretch);
    draft_lsda(w, stretch, base);
    u32 id = intern(&w->lsdas, w->scratch.at, w->scratch.count);
    if (id > w->lsda_offsets.count) {
        struct buffer *out = &w->exceptions->output;
        u32 start = out->count;
        push(&w->lsda_offsets, start);
        write_bytes(out, w->scratch.at, w->scratch.count);
        if (base != stretch->start)
            patch_pointer(w, w->exceptions, start + 1, base);
        u32 offset = out->count - table->specifications_size;
        for_each(type, &table->types)
            patch_pointer(w, w->exceptions, offset -= POINTER_SIZE, address_of(w->prog, *type));
    }
    return w->exceptions->address + w->lsda_offsets.at[id - 1];
}
