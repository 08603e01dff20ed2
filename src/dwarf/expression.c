/* DWARF expressions: what they rely on, and the registers, addresses and entry offsets in them. */
#include "arch.h"
#include "dwarf/rewriter.h"
#include "unwind/operations.h"

/* The first have operations of their own, and the rest take one byte. */
enum { SHORT_COLUMNS = 32, COLUMN_LIMIT = 128 };

static u32 column_of(const struct arch *arch, unsigned reg)
{
    u32 column = 0;
    while (column < COLUMN_LIMIT && arch->column_register(column) != reg)
        column++;
    return column;
}

struct walk {
    struct rewriter *r;
    struct reader in;
    const u8 *entry_end; /* Operations before this are evaluated on entry. */
    struct needs needs;
    bool is_void;

    /* The copy to patch, if any. */
    struct part *copy;
    const u8 *start;
    u32 copy_start;
    u64 address;
};

static u32 offset_in_copy(const struct walk *w, const u8 *at)
{
    return w->copy_start + (at - w->start);
}

bool can_rename(const struct arch *arch, unsigned from, unsigned to)
{
    return from == to ||
           (to != NO_REG && (column_of(arch, from) < SHORT_COLUMNS) == (column_of(arch, to) < SHORT_COLUMNS) &&
            column_of(arch, to) < COLUMN_LIMIT);
}

/* The column is part of the last byte that was read. A value on entry comes from the call site, and stays true. */
static void use_register(struct walk *w, u64 column)
{
    const struct arch *arch = w->r->prog->arch;
    if (w->in.at <= w->entry_end)
        return;
    unsigned reg = column < COLUMN_LIMIT ? arch->column_register(column) : NO_REG;
    w->needs.regs |= reg_bit(reg);
    w->is_void |= reg == NO_REG;
    u64 until = 0;
    unsigned to = w->address && !w->is_void ? where_is(w->r->whereabouts, reg, w->address, &until) : reg;
    if (to != reg)
        w->copy->out.at[offset_in_copy(w, w->in.at - 1)] += column_of(arch, to) - column;
}

static void use_address(struct walk *w, bool is_indexed)
{
    const u8 *at = w->in.at;
    u64 value = is_indexed ? read_uleb(&w->in) : read_uint(&w->in, ADDRESS_SIZE);
    bool is_thread_offset =
        w->in.at < w->in.end && (*w->in.at == DW_OP_GNU_push_tls_address || *w->in.at == DW_OP_form_tls_address);
    if (is_thread_offset || w->in.failed)
        return;
    u64 address = is_indexed ? indexed_address(w->r, value) : value, moved = map_address(w->r->map, address);
    w->is_void |= address && !moved;
    if (w->copy && !is_indexed)
        patch_uint(w->copy, offset_in_copy(w, at), ADDRESS_SIZE, moved);
}

static void use_entry(struct walk *w, char letter)
{
    struct rewriter *r = w->r;
    const u8 *at = w->in.at;
    size_t size = letter == 'w' ? 4 : r->unit.version == 2 ? ADDRESS_SIZE : r->unit.offset_size;
    u64 entry = letter == 't' ? read_uleb(&w->in) : read_uint(&w->in, size);
    if (!w->copy || !entry)
        return;
    struct fixup fixup = { w->copy, offset_in_copy(w, at), entry, w->in.at - at, letter == 't' };
    push(letter == 'g' ? &r->section_fixups : &r->unit_fixups, fixup);
}

static void read_operand(struct walk *w, char letter)
{
    switch (letter) {
    case 'a':
    case 'x':
        use_address(w, letter == 'x');
        break;
    case 'r':
        use_register(w, read_uleb(&w->in));
        break;
    case 'w':
    case 't':
    case 'g':
        use_entry(w, letter);
        break;
    case 'e': {
        u64 size = read_uleb(&w->in);
        w->entry_end = w->in.at + MIN(size, (u64)(w->in.end - w->in.at));
        break;
    }
    case 'f':
        w->needs.frame_base = true;
        break;
    case 'c':
        w->needs.frame = true;
        [[fallthrough]];
    case 'm':
        w->needs.memory = true;
        break;
    default:
        skip_constant(&w->in, letter);
    }
}

static void walk(struct walk *w)
{
    w->start = w->entry_end = w->in.at;
    while (w->in.at < w->in.end && !w->is_void) {
        u8 op = read_uint(&w->in, 1);
        const char *letters = operands_of(op);
        if (register_in(op) >= 0)
            use_register(w, register_in(op));
        w->is_void |= !letters;
        for (; letters && *letters; letters++)
            read_operand(w, *letters);
    }
    w->is_void |= w->in.failed;
}

bool study_expression(struct rewriter *r, struct reader expression, struct needs *needs)
{
    struct walk w = { r, .in = expression };
    walk(&w);
    *needs = w.needs;
    return !w.is_void;
}

void copy_expression(struct rewriter *r, struct part *to, const struct part *from, struct reader expression,
                     u64 address)
{
    struct walk w = { r, expression, .copy = to, .copy_start = to->out.count, .address = address };
    copy_input(r, to, from, expression.at, expression.end - expression.at);
    walk(&w);
}
