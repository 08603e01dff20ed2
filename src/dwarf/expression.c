/* DWARF expressions: what they rely on, and the addresses and entry offsets in them. */
#include "arch.h"
#include "dwarf/rewriter.h"

/* One letter for each operand:
 *   1 2 4 8  a constant of that size     u  a LEB128 constant      b B  a block, with a LEB128 or a one-byte length
 *   a  an address                        x  the index of one       r    a register
 *   h w t  an entry of the unit, in 2 or 4 bytes or in LEB128      g    an entry of the section
 *   e  the length of the operations that are evaluated on entry to the function
 * and one for each thing that the operation uses:
 *   m  memory      f  the frame base     c  a place in the frame   v    the value of a register      ?  anything */
static const char *const operands[256] = {
    [DW_OP_addr] = "a",
    [DW_OP_deref] = "m",
    [DW_OP_const1u] = "1",
    [DW_OP_const1s] = "1",
    [DW_OP_const2u] = "2",
    [DW_OP_const2s] = "2",
    [DW_OP_const4u] = "4",
    [DW_OP_const4s] = "4",
    [DW_OP_const8u] = "8",
    [DW_OP_const8s] = "8",
    [DW_OP_constu] = "u",
    [DW_OP_consts] = "u",
    [DW_OP_pick] = "1",
    [DW_OP_xderef] = "m",
    [DW_OP_plus_uconst] = "u",
    [DW_OP_bra] = "2",
    [DW_OP_skip] = "2",
    [DW_OP_regx] = "r",
    [DW_OP_fbreg] = "fcu",
    [DW_OP_bregx] = "rvu",
    [DW_OP_piece] = "u",
    [DW_OP_deref_size] = "m1",
    [DW_OP_xderef_size] = "m1",
    [DW_OP_call2] = "?h",
    [DW_OP_call4] = "?w",
    [DW_OP_call_ref] = "?g",
    [DW_OP_call_frame_cfa] = "c",
    [DW_OP_bit_piece] = "uu",
    [DW_OP_implicit_value] = "b",
    [DW_OP_implicit_pointer] = "gu",
    [DW_OP_addrx] = "x",
    [DW_OP_constx] = "u",
    [DW_OP_entry_value] = "e",
    [DW_OP_const_type] = "tB",
    [DW_OP_regval_type] = "rt",
    [DW_OP_deref_type] = "m1t",
    [DW_OP_xderef_type] = "m1t",
    [DW_OP_convert] = "t",
    [DW_OP_reinterpret] = "t",
    [DW_OP_GNU_push_tls_address] = "",
    [DW_OP_GNU_uninit] = "",
    [DW_OP_GNU_implicit_pointer] = "gu",
    [DW_OP_GNU_entry_value] = "e",
    [DW_OP_GNU_const_type] = "tB",
    [DW_OP_GNU_regval_type] = "rt",
    [DW_OP_GNU_deref_type] = "m1t",
    [DW_OP_GNU_convert] = "t",
    [DW_OP_GNU_reinterpret] = "t",
    [DW_OP_GNU_parameter_ref] = "w",
    [DW_OP_GNU_addr_index] = "x",
    [DW_OP_GNU_const_index] = "u",
    [DW_OP_GNU_variable_value] = "g",
};

struct walk {
    struct rewriter *r;
    struct reader in;
    const u8 *entry_end; /* Operations before this are evaluated on entry. */
    struct needs needs;
    bool uses_frame_base, is_void;

    /* The copy to patch, if any. */
    struct part *copy;
    const u8 *start;
    u32 copy_start;
};

static u32 offset_in_copy(const struct walk *w, const u8 *at)
{
    return w->copy_start + (at - w->start);
}

static void use_register(struct walk *w, u64 column)
{
    regset *set = w->in.at <= w->entry_end ? &w->needs.regs_on_entry : &w->needs.regs;
    unsigned reg = w->r->prog->arch->column_register(column);
    *set |= reg == NO_REG ? ALL_REGS : reg_bit(reg);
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
    size_t size = letter == 'h' ? 2 : letter == 'w' ? 4 : r->unit.version == 2 ? ADDRESS_SIZE : r->unit.offset_size;
    u64 entry = letter == 't' ? read_uleb(&w->in) : read_uint(&w->in, size);
    if (!w->copy || !entry)
        return;
    struct fixup fixup = { w->copy, offset_in_copy(w, at), entry, w->in.at - at, letter == 't' };
    push(letter == 'g' ? &r->section_fixups : &r->unit_fixups, fixup);
}

static void read_operand(struct walk *w, char letter)
{
    switch (letter) {
    case 'u':
        read_uleb(&w->in);
        break;
    case 'b':
    case 'B':
        skip_bytes(&w->in, letter == 'b' ? read_uleb(&w->in) : read_uint(&w->in, 1));
        break;
    case 'a':
    case 'x':
        use_address(w, letter == 'x');
        break;
    case 'r':
        use_register(w, read_uleb(&w->in));
        break;
    case 'h':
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
        w->uses_frame_base = true;
        break;
    case '?':
        w->needs.regs = ALL_REGS;
        /* fall through */
    case 'c':
    case 'v': /* Any register may be the frame pointer. */
        w->needs.frame = true;
        /* fall through */
    case 'm':
        w->needs.memory = true;
        break;
    default:
        skip_bytes(&w->in, letter - '0');
    }
}

static void walk(struct walk *w)
{
    w->start = w->entry_end = w->in.at;
    while (w->in.at < w->in.end && !w->is_void) {
        u8 op = read_uint(&w->in, 1);
        const char *letters = operands[op];
        if (op >= DW_OP_reg0 && op <= DW_OP_breg31) {
            use_register(w, (op - DW_OP_reg0) % 32);
            letters = op >= DW_OP_breg0 ? "vu" : "";
        }
        w->is_void |= !letters && (op < DW_OP_dup || op > DW_OP_stack_value);
        for (; letters && *letters; letters++)
            read_operand(w, *letters);
    }
    w->is_void |= w->in.failed;
}

bool study_expression(struct rewriter *r, struct reader expression, const struct needs *frame_base, struct needs *needs)
{
    struct walk w = { r, expression, .needs = *needs };
    walk(&w);
    if (w.uses_frame_base)
        w.needs.regs |= frame_base->regs;
    *needs = w.needs;
    return !w.is_void;
}

void copy_expression(struct rewriter *r, struct part *to, const struct part *from, struct reader expression)
{
    struct walk w = { r, expression, .copy = to, .copy_start = to->out.count };
    copy_input(r, to, from, expression.at, expression.end - expression.at);
    walk(&w);
}
