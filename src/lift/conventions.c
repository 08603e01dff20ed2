/* Clang's preserve_none passes its first arguments in the registers that the ABI preserves, and a late one in a
 * register that is otherwise free on entry to any function. Only the callees show it. */
#include "lift/conventions.h"

#include "ir/unwind.h"
#include "semantics.h"

enum { FIRST_INSNS = 24 };

/* Those of `regs` that it reads before it has written or saved them, going by the order in memory. */
static regset taken_in(const struct program *prog, const struct function *function, regset regs, u32 most)
{
    regset taken = NO_REGS;
    for_each_block(block, function)
        for_each_insn(insn, block) {
            const struct form *form = form_of(prog, insn);
            if (!most-- || !any_reg(regs) || form->kind >= INSN_TRAP || (form->flags & FORM_SYSCALL))
                return taken;
            if (form->flags & FORM_STORES) /* In a frame, or as setjmp does. */
                regs &= ~(form->reads & prog->arch->preserved);
            if (!(form->flags & FORM_UNKNOWN))
                taken |= form->reads & regs;
            regs &= ~form->writes;
        }
    return taken;
}

/* A cold part, which a table may lead to, starts inside a frame. */
static bool is_reached_by_pointer(const struct program *prog, const struct function *function)
{
    const struct block *first = function->first;
    return first->escapes && !function->rigid && first->count &&
           (!first->insns->row || is_frameless(prog, first->insns->row));
}

void allow_for_conventions(struct program *prog)
{
    const struct arch *arch = prog->arch;
    regset general = arch->semantics->general, passed = NO_REGS;
    regset homes = general & arch->preserved & ~reg_bit(arch->semantics->frame_pointer);
    bool is_unusual = false;
    for_each_function(function, prog)
        is_unusual = is_unusual ||
                     (is_reached_by_pointer(prog, function) && any_reg(taken_in(prog, function, homes, FIRST_INSNS)));
    if (!is_unusual)
        return;
    for_each_function(function, prog)
        passed |= taken_in(prog, function, general & arch->never_passed, UINT32_MAX);

    struct arch *own = arena_copy(&prog->arena, arch, sizeof *arch);
    own->never_passed &= ~passed;
    prog->arch = own;
}
