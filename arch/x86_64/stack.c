/* Bodies, and the return address that a call pushes. */
#include "ir/unwind.h"
#include "x86_64/encode.h"

u32 x86_rebase_stack(struct program *prog, u32 id, int bytes)
{
    const struct form *form = &prog->forms.at[id];
    struct decoded d;
    ZydisEncoderRequest request;
    if (form->kind == INSN_CALL || (form->kind == INSN_CALL_INDIRECT && form->field == X86_NEXT32))
        return id;
    if (has_reg(form->writes, X86_RSP) || !x86_open(form, &d) || !x86_request(&d, &request))
        return 0;
    if (form->flags & FORM_ADDS)
        return x86_build(prog, ZYDIS_MNEMONIC_LEA, register_operand(form->dest, 64),
                         memory_operand(X86_RSP, (i64)form->offset + bytes));

    int rebased = 0;
    for (ZydisEncoderOperand *operand = request.operands; operand < request.operands + request.operand_count;
         operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && x86_register(operand->reg.value) == X86_RSP)
            return 0;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RSP) {
            operand->mem.displacement += bytes;
            rebased++;
        }
    }
    return rebased ? x86_encode(prog, &request, form->field) : is_call(form) ? id : 0;
}

/* Pushes or pops a register. If that is the return address, the row follows it. */
static void move_stack(struct emitter *out, ZydisMnemonic name, unsigned reg, bool is_return_address)
{
    struct program *prog = out->prog;
    emit(out, x86_build(prog, name, register_operand(reg, 64), NO_OPERAND), 0);
    if (!out->model.row)
        return;
    struct row row;
    copy_row(&row, row_of(prog, out->model.row));
    if (row.cfa_column == X86_COLUMN_RSP)
        row.cfa_offset += name == ZYDIS_MNEMONIC_PUSH ? 8 : -8;
    if (is_return_address && name == ZYDIS_MNEMONIC_POP)
        set_rule(&row, row.return_column, RULE_REGISTER, reg); /* From %r8 on, a column is its register's number. */
    out->model.row = intern_row(prog, &row);
}

/* Callees leave %rbp as it is, so pushing and popping it moves the stack pointer in one byte, and spoils nothing. */
bool x86_save_link(struct emitter *out, unsigned where)
{
    if (where == ON_STACK)
        move_stack(out, ZYDIS_MNEMONIC_PUSH, X86_RBP, false);
    else
        move_stack(out, ZYDIS_MNEMONIC_POP, where, true);
    return true;
}

void x86_restore_link(struct emitter *out, unsigned where)
{
    if (where == ON_STACK)
        move_stack(out, ZYDIS_MNEMONIC_POP, X86_RBP, false);
    else
        move_stack(out, ZYDIS_MNEMONIC_PUSH, where, true);
}

void x86_open_frame(struct emitter *out, unsigned saved)
{
    move_stack(out, ZYDIS_MNEMONIC_PUSH, saved, false);
    if (!out->model.row)
        return;
    struct row row;
    copy_row(&row, row_of(out->prog, out->model.row));
    set_rule(&row, saved, RULE_OFFSET, -row.cfa_offset); /* The columns of %rbx and %r12 on are their numbers. */
    out->model.row = intern_row(out->prog, &row);
}

void x86_close_frame(struct emitter *out, unsigned saved)
{
    move_stack(out, ZYDIS_MNEMONIC_POP, saved, false);
    out->model.row = out->model.row ? entry_row(out->prog) : 0;
}

u32 x86_call_through(struct program *prog, unsigned reg)
{
    return x86_build(prog, ZYDIS_MNEMONIC_CALL, register_operand(reg, 64), NO_OPERAND);
}
