/* Runs a CFI program, to get the row at every address. */
#include "support/diag.h"
#include "unwind/operations.h"
#include "unwind/read.h"

#include <dwarf.h>

enum { CFA_NEGATE_RA_STATE_WITH_PC = 0x2c };

struct machine {
    struct program *prog;
    const struct cie *cie;
    struct reader in;
    struct row row;
    u32_vec remembered;
};

static u32 read_column(struct machine *m)
{
    u64 column = read_uleb(&m->in);
    m->in.failed |= column > UINT16_MAX;
    return column;
}

static i64 unsigned_offset(struct machine *m)
{
    return (i64)(read_uleb(&m->in) * m->cie->data_factor);
}

static i64 signed_offset(struct machine *m)
{
    return (i64)((u64)read_sleb(&m->in) * m->cie->data_factor);
}

static i64 expression(struct machine *m)
{
    u64 size = read_uleb(&m->in);
    const u8 *bytes = skip_bytes(&m->in, size);
    if (m->in.failed)
        return 0;
    if (!is_movable_expression((struct reader){ .at = bytes, .end = bytes + size }))
        refuse("an unwind rule holds an address or an unknown operation; write it with registers and offsets only");
    return intern(&m->prog->expressions, bytes, size);
}

static i64 other_column(struct machine *m)
{
    return read_column(m);
}

static i64 negated_offset(struct machine *m)
{
    return (i64) - (u64)unsigned_offset(m);
}

static void set(struct machine *m, u32 column, enum rule_kind kind, i64 (*read_value)(struct machine *))
{
    i64 value = read_value ? read_value(m) : 0;
    m->in.failed |= !set_rule(&m->row, column, kind, value);
}

/* The standard says to take the CIE's rule. But GNU as moves the first rules of a function there unasked, and libgcc
 * ignores them here, so both mean the rule on entry to any function. */
static void restore(struct machine *m, u32 column)
{
    struct rule first = rule_of(m->prog->arch->entry_row, column);
    m->in.failed |= !set_rule(&m->row, column, first.kind, first.value);
}

static void restore_state(struct machine *m)
{
    m->in.failed |= !m->remembered.count;
    if (m->in.failed)
        return;
    u32 args_size = m->row.args_size;
    copy_row(&m->row, row_of(m->prog, pop(&m->remembered)));
    m->row.args_size = args_size;
}

static void set_cfa_column(struct machine *m)
{
    m->row.cfa_column = read_column(m);
    m->row.cfa_expression = 0;
}

/* Runs an opcode that has no operand in its own byte. Returns by how many units it advances. */
static u64 run_extended(struct machine *m, u8 opcode)
{
    static const struct {
        bool is_rule;
        enum rule_kind kind;
        i64 (*read_value)(struct machine *);
    } rules[0x40] = {
        [DW_CFA_offset_extended] = { true, RULE_OFFSET, unsigned_offset },
        [DW_CFA_offset_extended_sf] = { true, RULE_OFFSET, signed_offset },
        [DW_CFA_GNU_negative_offset_extended] = { true, RULE_OFFSET, negated_offset },
        [DW_CFA_val_offset] = { true, RULE_VAL_OFFSET, unsigned_offset },
        [DW_CFA_val_offset_sf] = { true, RULE_VAL_OFFSET, signed_offset },
        [DW_CFA_undefined] = { true, RULE_UNDEFINED, nullptr },
        [DW_CFA_same_value] = { true, RULE_SAME, nullptr },
        [DW_CFA_register] = { true, RULE_REGISTER, other_column },
        [DW_CFA_expression] = { true, RULE_EXPRESSION, expression },
        [DW_CFA_val_expression] = { true, RULE_VAL_EXPRESSION, expression },
    };

    switch (opcode) {
    case DW_CFA_nop:
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        return read_uint(&m->in, 1 << (opcode - DW_CFA_advance_loc1));
    case DW_CFA_restore_extended:
        restore(m, read_column(m));
        break;
    case DW_CFA_remember_state:
        push(&m->remembered, intern_row(m->prog, &m->row));
        break;
    case DW_CFA_restore_state:
        restore_state(m);
        break;
    case DW_CFA_def_cfa_register:
        set_cfa_column(m);
        break;
    case DW_CFA_def_cfa:
        set_cfa_column(m);
        [[fallthrough]];
    case DW_CFA_def_cfa_offset:
        m->row.cfa_offset = (i64)read_uleb(&m->in);
        break;
    case DW_CFA_def_cfa_sf:
        set_cfa_column(m);
        [[fallthrough]];
    case DW_CFA_def_cfa_offset_sf:
        m->row.cfa_offset = signed_offset(m);
        break;
    case DW_CFA_def_cfa_expression:
        m->row.cfa_expression = expression(m);
        break;
    case DW_CFA_GNU_args_size:
        m->row.args_size = read_uleb(&m->in);
        break;
    case DW_CFA_GNU_window_save:
        m->row.is_signed ^= 1;
        break;
    case CFA_NEGATE_RA_STATE_WITH_PC:
        refuse("signs return addresses with the program counter; compile with -mbranch-protection=pac-ret+bti");
    default:
        m->in.failed |= !rules[opcode].is_rule;
        set(m, read_column(m), rules[opcode].kind, rules[opcode].read_value);
    }
    return 0;
}

static u64 distance_to_location(struct machine *m, u64 address)
{
    u64 location = read_pointer(&m->in, m->cie->section, m->cie->pointer_encoding);
    m->in.failed |= location < address;
    return location - address;
}

/* Returns by how many bytes it advances. */
static u64 run_opcode(struct machine *m, u64 address)
{
    u8 opcode = read_uint(&m->in, 1), operand = opcode & 0x3f;
    switch (opcode & 0xc0) {
    case DW_CFA_advance_loc:
        return operand * m->cie->code_factor;
    case DW_CFA_offset:
        set(m, operand, RULE_OFFSET, unsigned_offset);
        return 0;
    case DW_CFA_restore:
        restore(m, operand);
        return 0;
    default:
        return opcode == DW_CFA_set_loc ? distance_to_location(m, address)
                                        : run_extended(m, opcode) * m->cie->code_factor;
    }
}

void read_rows(struct program *prog, const struct frames *frames, const struct fde *fde, change_vec *changes)
{
    struct machine m; /* Not zeroed whole: a row has room for many rules. */
    m.prog = prog;
    m.cie = &frames->cies.at[fde->cie];
    m.in = fde->program;
    m.remembered = (u32_vec){};
    copy_row(&m.row, row_of(prog, m.cie->first_row));

    changes->count = 0;
    for (u64 address = fde->start; address < fde->end;) {
        u64 advance = m.in.at < m.in.end ? run_opcode(&m, address) : UINT64_MAX;
        if (m.in.failed)
            refuse("cannot read the unwind data for address %#llx; link it again, or leave it as it is",
                   (unsigned long long)address);
        if (advance)
            push(changes, (struct change){ address, intern_row(prog, &m.row) });
        address += MIN(advance, fde->end - address);
    }
    free(m.remembered.at);
}
