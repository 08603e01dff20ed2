/* The CFI opcodes that turn one row into another. */
#include "arch.h"
#include "unwind/cfi.h"

bool has_usual_offsets(const struct row *row)
{
    for (const struct rule *rule = row->rules; rule < row->rules + row->rule_count; rule++)
        if ((rule->kind == RULE_OFFSET || rule->kind == RULE_VAL_OFFSET) && rule->value % USUAL_DATA_FACTOR)
            return false;
    return row->cfa_offset >= 0 || row->cfa_offset % USUAL_DATA_FACTOR == 0;
}

static void write_op(struct buffer *out, u8 opcode, u64 operand)
{
    push(out, opcode);
    write_uleb(out, operand);
}

static void write_expression(struct buffer *out, const struct program *prog, u32 id)
{
    const struct interned *expression = interned(&prog->expressions, id);
    write_uleb(out, expression->size);
    write_bytes(out, expression->key, expression->size);
}

static void write_cfa(struct buffer *out, const struct program *prog, struct cfi_style style, const struct row *from,
                      const struct row *to)
{
    if (to->cfa_expression) {
        if (to->cfa_expression != from->cfa_expression) {
            push(out, DW_CFA_def_cfa_expression);
            write_expression(out, prog, to->cfa_expression);
        }
        return;
    }
    bool new_column = from->cfa_expression || from->cfa_column != to->cfa_column;
    bool new_offset = from->cfa_expression || from->cfa_offset != to->cfa_offset;
    bool is_factored = to->cfa_offset < 0 || (to->cfa_offset >= 0x80 && to->cfa_offset % style.data_factor == 0 &&
                                              fits_signed(to->cfa_offset / style.data_factor, 7));
    if (new_offset) {
        if (new_column)
            write_op(out, is_factored ? DW_CFA_def_cfa_sf : DW_CFA_def_cfa, to->cfa_column);
        else
            push(out, is_factored ? DW_CFA_def_cfa_offset_sf : DW_CFA_def_cfa_offset);
        if (is_factored)
            write_sleb(out, to->cfa_offset / style.data_factor);
        else
            write_uleb(out, to->cfa_offset);
    } else if (new_column) {
        write_op(out, DW_CFA_def_cfa_register, to->cfa_column);
    }
}

static void write_rule(struct buffer *out, const struct program *prog, struct cfi_style style, struct rule rule)
{
    bool is_low = rule.column < 0x40;
    i64 factored = rule.value / style.data_factor;
    switch (rule.kind) {
    case RULE_SAME:
        /* libgcc takes "restore" to mean "unchanged", whatever the CIE says. */
        if (is_low && rule_of(style.first_row, rule.column).kind == RULE_SAME)
            push(out, DW_CFA_restore | rule.column);
        else if (rule_of(style.first_row, rule.column).kind == RULE_SAME)
            write_op(out, DW_CFA_restore_extended, rule.column);
        else
            write_op(out, DW_CFA_same_value, rule.column);
        break;
    case RULE_UNDEFINED:
        write_op(out, DW_CFA_undefined, rule.column);
        break;
    case RULE_OFFSET:
    case RULE_VAL_OFFSET:
        if (rule.kind == RULE_OFFSET && is_low && factored >= 0) {
            write_op(out, DW_CFA_offset | rule.column, factored);
        } else {
            write_op(out, rule.kind == RULE_OFFSET ? DW_CFA_offset_extended_sf : DW_CFA_val_offset_sf, rule.column);
            write_sleb(out, factored);
        }
        break;
    case RULE_REGISTER:
        write_op(out, DW_CFA_register, rule.column);
        write_uleb(out, rule.value);
        break;
    default:
        write_op(out, rule.kind == RULE_EXPRESSION ? DW_CFA_expression : DW_CFA_val_expression, rule.column);
        write_expression(out, prog, rule.value);
    }
}

void write_row_change(struct buffer *out, const struct program *prog, struct cfi_style style, const struct row *from,
                      const struct row *to)
{
    write_cfa(out, prog, style, from, to);
    const struct rule *old = from->rules, *old_end = old + from->rule_count;
    const struct rule *new = to->rules, *new_end = new + to->rule_count;
    while (old < old_end || new < new_end) {
        if (new == new_end || (old < old_end && old->column < new->column)) {
            write_rule(out, prog, style, (struct rule){ old++->column, RULE_SAME, 0 });
            continue;
        }
        bool was_there = old < old_end && old->column == new->column;
        if (!was_there || old->kind != new->kind || old->value != new->value)
            write_rule(out, prog, style, *new);
        old += was_there;
        new++;
    }
    if (from->is_signed != to->is_signed)
        push(out, DW_CFA_GNU_window_save);
    if (from->args_size != to->args_size)
        write_op(out, DW_CFA_GNU_args_size, to->args_size);
}

void write_kept_registers(struct buffer *out, const struct program *prog)
{
    regset kept = NO_REGS;
    u32 columns[MAX_REGS];
    for (u32 id = 1; id <= prog->rows.entries.count && any_reg(prog->arch->presumed_lost); id++) {
        struct rule rule = rule_of(row_of(prog, id), row_of(prog, id)->return_column);
        unsigned reg = rule.kind == RULE_REGISTER ? prog->arch->column_register(rule.value) : NO_REG;
        if (has_reg(prog->arch->presumed_lost, reg)) {
            kept |= reg_bit(reg);
            columns[reg] = rule.value;
        }
    }
    for_each_reg(reg, kept)
        write_op(out, DW_CFA_same_value, columns[reg]);
}
