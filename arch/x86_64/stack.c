/* Instructions for a stack pointer that a call has moved. */
#include "x86_64/encode.h"

u32 x86_rebase_stack(struct program *prog, u32 id, int bytes)
{
    const struct form *form = &prog->forms.at[id];
    struct decoded d;
    ZydisEncoderRequest request;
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
    return rebased ? x86_encode(prog, &request, form->field) : 0;
}
