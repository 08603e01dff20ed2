/* The LSDA of a stretch. */
#include "unwind/write.h"

static size_t uleb_size(u64 value)
{
    size_t size = 1;
    while (value >>= 7)
        size++;
    return size;
}

bool lands_at(const struct stretch *stretch, u64 address)
{
    for_each(site, &stretch->sites)
        if (site->pad == address)
            return true;
    return false;
}

/* Landing pads are counted from the stretch's start, or from just before the first of them if that is shorter, or if it
 * comes no later: offset 0 means "none". Where the base must be the start, an earlier pad's offset wraps around. */
static u64 pad_base(const struct table_writer *w, const struct stretch *stretch)
{
    u64 base = UINT64_MAX, saved = 0;
    if (!w->prog->handler_tables.at[stretch->table].heeds_pad_base && !lands_at(stretch, stretch->start))
        return stretch->start;
    for_each(site, &stretch->sites)
        if (site->pad)
            base = MIN(base, site->pad - 1);
    for_each(site, &stretch->sites)
        if (site->pad && base > stretch->start)
            saved += uleb_size(site->pad - stretch->start) - uleb_size(site->pad - base);

    /* In an object file, the pointer would keep the linker from discarding the code. */
    return base < stretch->start || (saved > POINTER_SIZE && !is_unlinked(&w->prog->elf)) ? base : stretch->start;
}

static void write_call_sites(struct buffer *out, const struct stretch *stretch, u64 base)
{
    for_each(site, &stretch->sites) {
        write_uleb(out, site->start - stretch->start);
        write_uleb(out, site->end - site->start);
        write_uleb(out, site->pad ? site->pad - base : 0);
        write_uleb(out, site->action);
    }
}

/* Pointers are written as what they mean, so that equal tables have equal bytes. */
static void draft_lsda(struct table_writer *w, const struct stretch *stretch, u64 base)
{
    const struct handler_table *table = &w->prog->handler_tables.at[stretch->actions];
    struct buffer *out = &w->scratch;
    size_t size = pointer_size(w, w->exceptions);
    u8 encoding = size == POINTER_SIZE ? POINTER_ENCODING : DW_EH_PE_pcrel | DW_EH_PE_sdata8;
    w->sites.count = out->count = 0;
    write_call_sites(&w->sites, stretch, base);

    push(out, base == stretch->start ? DW_EH_PE_omit : encoding);
    if (base != stretch->start)
        write_uint(out, size, base);
    if (table->has_types) {
        push(out, encoding | (table->types_are_indirect ? DW_EH_PE_indirect : 0));
        write_uleb(out, 1 + uleb_size(w->sites.count) + w->sites.count + table->actions_size +
                            (u64)table->types.count * size);
    } else {
        push(out, DW_EH_PE_omit);
    }
    push(out, DW_EH_PE_uleb128);
    write_uleb(out, w->sites.count);
    write_bytes(out, w->sites.at, w->sites.count);
    write_bytes(out, table->actions, table->actions_size);
    for (u32 i = table->types.count; i--;)
        write_uint(out, size, table->types.at[i]);
    write_bytes(out, table->specifications, table->specifications_size);
}

u64 write_lsda(struct table_writer *w, const struct stretch *stretch)
{
    const struct handler_table *table = &w->prog->handler_tables.at[stretch->table];
    if (!stretch->table || table->is_opaque)
        return address_of(w->prog, table->opaque_lsda);

    u64 base = pad_base(w, stretch);
    draft_lsda(w, stretch, base);
    u32 id = intern(&w->lsdas, w->scratch.at, w->scratch.count);
    if (id > w->lsda_offsets.count) {
        struct buffer *out = &w->exceptions->output;
        u32 start = out->count;
        push(&w->lsda_offsets, start);
        write_bytes(out, w->scratch.at, w->scratch.count);
        if (base != stretch->start)
            patch_pointer(w, w->exceptions, start + 1, base);
        table = &w->prog->handler_tables.at[stretch->actions];
        u32 offset = out->count - table->specifications_size;
        for_each(type, &table->types)
            patch_pointer(w, w->exceptions, offset -= pointer_size(w, w->exceptions), address_of(w->prog, *type));
    }
    return w->exceptions->address + w->lsda_offsets.at[id - 1];
}

/* With the pointer to it. */
u64 lsda_size(struct table_writer *w, const struct stretch *stretch)
{
    if (!stretch->table)
        return 0;
    draft_lsda(w, stretch, pad_base(w, stretch));
    return POINTER_SIZE + w->scratch.count;
}
