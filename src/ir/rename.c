#include "ir/rename.h"

#include "arch.h"

struct renaming no_renaming()
{
    struct renaming renaming;
    for (unsigned reg = 0; reg < MAX_REGS; reg++)
        renaming.to[reg] = reg;
    return renaming;
}

/* Some choices of registers give an encoding another meaning, so the new form is described and compared. */
static u32 replace_operands(struct program *prog, u32 id, const struct operands *operands, const u8 *regs)
{
    bool is_same = true;
    for (u32 i = 0; i < operands->count; i++)
        is_same &= operands->at[i].reg == regs[i];
    if (is_same)
        return id;

    u32 new_id = prog->arch->semantics->with_operands(prog, id, regs);
    const struct form *old = &prog->forms.at[id], *new = &prog->forms.at[new_id];
    if (!new_id || old->kind != new->kind || (old->flags ^ new->flags) & ~FORM_ADDS)
        return 0;

    regset reads = old->reads & operands->fixed, writes = old->writes & operands->fixed;
    for (u32 i = 0; i < operands->count; i++) {
        reads |= reg_bit(operands->at[i].is_read ? regs[i] : NO_REG);
        writes |= reg_bit(operands->at[i].is_written ? regs[i] : NO_REG);
    }
    return same_regs(reads, new->reads) && same_regs(writes, new->writes) ? new_id : 0;
}

u32 rename_operands(struct program *prog, u32 form, const u8 *regs)
{
    struct operands operands = prog->arch->semantics->operands(&prog->forms.at[form]);
    return replace_operands(prog, form, &operands, regs);
}

static bool renames_any(const struct renaming *renaming, regset regs)
{
    for_each_reg(reg, regs)
        if (renaming->to[reg] != reg)
            return true;
    return false;
}

u32 rename_apart(struct program *prog, u32 form, const struct renaming *reads, const struct renaming *writes)
{
    const struct form *old = &prog->forms.at[form];
    struct operands operands = prog->arch->semantics->operands(old);
    if (renames_any(reads, old->reads & operands.fixed) || renames_any(writes, old->writes & operands.fixed))
        return 0;

    u8 regs[MAX_OPERANDS];
    for (u32 i = 0; i < operands.count; i++) {
        struct reg_operand operand = operands.at[i];
        regs[i] = (operand.is_written ? writes : reads)->to[operand.reg];
        if (operand.is_read && regs[i] != reads->to[operand.reg])
            return 0;
    }
    return replace_operands(prog, form, &operands, regs);
}

u32 rename_read(struct program *prog, u32 form, unsigned from, unsigned to)
{
    struct renaming writes = no_renaming(), reads = writes;
    reads.to[from] = to;
    return rename_apart(prog, form, &reads, &writes);
}

u32 rename_written(struct program *prog, u32 form, unsigned from, unsigned to)
{
    struct renaming reads = no_renaming(), writes = reads;
    writes.to[from] = to;
    return rename_apart(prog, form, &reads, &writes);
}
