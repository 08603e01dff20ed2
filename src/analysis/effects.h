/* Questions that several passes ask of one instruction. */
#pragma once

#include "analysis/liveness.h"
#include "arch.h"
#include "ir/unwind.h"
#include "semantics.h"

static inline regset followed_registers(const struct arch *arch)
{
    return arch->semantics->general | arch->semantics->conditions;
}

/* Those whose definitions are tied to their uses. */
static inline regset traced_registers(const struct arch *arch)
{
    return followed_registers(arch) | reg_bit(arch->stack_pointer);
}

regset argument_registers(const struct arch *arch);

/* The preserved registers that are free to hold anything. */
static inline regset home_registers(const struct arch *arch)
{
    return arch->preserved & arch->semantics->general & ~reg_bit(arch->semantics->frame_pointer);
}

static inline unsigned result_register(const struct arch *arch)
{
    return first_reg(arch->results & arch->semantics->general);
}

/* Whether it does nothing but compute general or condition registers, and cannot trap. Setting up a frame pointer does
 * more: profilers follow the chain. */
static inline bool is_pure(const struct arch *arch, const struct form *form)
{
    return form->kind == INSN_PLAIN && !(form->flags & ~FORM_ADDS) && any_reg(form->writes) &&
           !any_reg(form->writes & ~followed_registers(arch)) &&
           !(has_reg(form->writes, arch->semantics->frame_pointer) && has_reg(form->reads, arch->stack_pointer));
}

/* Whether it gives `dest` the same number whatever it reads. */
bool makes_number(const struct arch *arch, const struct form *form, u64 *number);

/* One that is dead was put there to wipe a secret. */
bool is_zeroing(const struct arch *arch, const struct form *form);

/* Registers that are read at the instruction, and not only through its operands. */
static inline regset hidden_reads(const struct program *prog, const struct liveness *liveness, const struct insn *insn)
{
    u8 kind = form_of(prog, insn)->kind;
    bool is_simple = (kind == INSN_PLAIN || kind == INSN_JUMP) && !landing_pad(prog, insn);
    return is_simple ? unwinder_needs(prog, insn) : live_before(liveness, insn, NO_REGS);
}

/* Whether it stores, away from the stack, a register that still holds the caller's value, as setjmp does. */
static inline bool saves_context(const struct program *prog, const struct insn *insn)
{
    const struct form *form = form_of(prog, insn);
    if (!(form->flags & FORM_STORES) || form->base == prog->arch->stack_pointer)
        return false;
    regset callers = prog->arch->preserved & prog->arch->semantics->general & ~reg_bit(form->base);
    return any_reg(form->reads & callers & (insn->row ? unwinder_needs(prog, insn) : ALL_REGS));
}

/* A bitset, by id, of the functions that may return twice, or jump to one that does. The second time, they have spoiled
 * every register that the ABI does not preserve. */
u64 *find_wild_functions(const struct program *prog, const struct liveness *liveness);

/* Like may_write(), but fit for counting on a value after a call. If `wild` is null, all functions are taken to be. */
regset may_spoil(const struct program *prog, const struct liveness *liveness, const u64 *wild, const struct insn *insn);

/* Whether it does nothing but compute general or condition registers from read-only data at its target. `*high` is as
 * for the hook uses_target. */
bool loads_constant(const struct program *prog, const struct insn *insn, u8 *high);

/* Whether the program cannot write to a section, and we do not rebuild it. */
bool is_read_only(const struct elf_file *elf, const struct section *section);
