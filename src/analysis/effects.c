#include "analysis/effects.h"

#include "analysis/graph.h"
#include "ir/slices.h"
#include "support/bitset.h"

regset argument_registers(const struct arch *arch)
{
    regset regs = NO_REGS;
    for (const u8 *reg = arch->semantics->arguments; *reg != NO_REG; reg++)
        regs |= reg_bit(*reg);
    return regs;
}

bool makes_number(const struct arch *arch, const struct form *form, u64 *number)
{
    static const struct known nothing;
    return !form->field && form->dest != NO_REG && arch->semantics->evaluate(form, &nothing, form->dest, number);
}

bool is_zeroing(const struct arch *arch, const struct form *form)
{
    u64 value;
    if (form->field || form->dest == NO_REG)
        return false;
    return makes_number(arch, form, &value) ? value == 0 : !any_reg(form->reads);
}

static bool may_be_wild(const struct program *prog, const struct liveness *liveness, const struct function *function)
{
    for_each_block(block, function)
        for_each_insn(insn, block) {
            struct gist gist = gist_of(prog, insn);
            if (gist.is_call && !any_reg(~prog->arch->preserved & ~may_write(liveness, insn)))
                return true; /* It spoils as much in any case. */
            const struct block *to = gist.kind == INSN_JUMP ? branch_target(prog, insn) : nullptr;
            if ((to && to->function != function) || gist.flags & FORM_SYSCALL ||
                (gist.flags & FORM_STORES && saves_context(prog, insn)))
                return true;
        }
    return false;
}

struct wild_search {
    const struct program *prog;
    const struct liveness *liveness;
    u64 *wild;
};

static void find_wild_in(void *context, const struct slice *slice)
{
    const struct wild_search *s = context;
    for_each_function_in(function, slice)
        if (function->rigid || function->falls_through || may_be_wild(s->prog, s->liveness, function))
            set_shared_bit(s->wild, function->id);
}

u64 *find_wild_functions(const struct program *prog, const struct liveness *liveness)
{
    struct wild_search s = { prog, liveness, new_bitset(prog->function_count) };
    for_each_slice(prog, find_wild_in, &s);
    return s.wild;
}

/* Unknown code may change a preserved register in two cases. One that the caller has not saved may be a global
 * variable. And if it has saved them all, that may be because the callee's convention preserves none. */
regset may_spoil(const struct program *prog, const struct liveness *liveness, const u64 *wild, const struct insn *insn)
{
    const struct arch *arch = prog->arch;
    if (!is_call(form_of(prog, insn)))
        return form_of(prog, insn)->writes;
    regset written = may_write(liveness, insn);
    const struct block *callee = branch_target(prog, insn);
    if (callee && any_reg(~arch->preserved & ~written))
        return !wild || test_bit(wild, callee->function->id) ? written | ~arch->preserved : written;

    regset homes = home_registers(arch);
    regset unsaved = unwinder_needs(prog, insn) & arch->semantics->general;
    bool may_keep_none = !any_reg(unsaved & homes) && (!callee || any_reg(written & homes));
    return written | (!insn->row || may_keep_none || prog->has_swift ? arch->semantics->general : unsaved);
}

bool is_read_only(const struct elf_file *elf, const struct section *section)
{
    if (section->in.sh_type != SHT_PROGBITS || (section->in.sh_flags & (SHF_WRITE | SHF_TLS)) ||
        !is_allocated(section) || is_rebuilt(section))
        return false;
    for_each(segment, &elf->segments)
        if (segment->p_type == PT_LOAD && section->in.sh_addr - segment->p_vaddr < segment->p_memsz)
            return !(segment->p_flags & PF_W);
    return false;
}

bool loads_constant(const struct program *prog, const struct insn *insn, u8 *high)
{
    const struct form *form = form_of(prog, insn);
    if (form->kind != INSN_PLAIN || (form->flags & ~FORM_INDEXED) != FORM_LOADS || !form->field ||
        !any_reg(form->writes) || any_reg(form->writes & ~followed_registers(prog->arch)))
        return false;
    const struct place *place = target_place(prog, insn->target);
    const struct section *section = place && !place->block ? &prog->elf.sections.at[place->section] : nullptr;
    return section && (u64)place->offset < section->in.sh_size && is_read_only(&prog->elf, section) &&
           prog->arch->semantics->uses_target(form, high);
}
