/* Deletes instructions whose results nothing reads, which takes in the arguments that a callee ignores. */
#include "ir/strike.h"
#include "passes/propagate/propagate.h"

static bool has_zeroing(const struct program *prog, const struct block *block)
{
    for_each_insn(insn, block) {
        const struct form *form = form_of(prog, insn);
        if (!any_reg(form->reads & ~form->writes) && is_pure(prog->arch, form) && is_zeroing(prog->arch, form))
            return true;
    }
    return false;
}

/* A zeroing that is dead in the input wipes a secret, unless it is an argument that the callee ignores. Live or not, so
 * does one straight after the register's last use, as for a stack canary, and one just before a return. */
void note_wipes(struct propagation *p, const struct block *block)
{
    const struct program *prog = p->prog;
    if (!has_zeroing(prog, block))
        return;
    regset live = live_out(p->liveness, block), passed = NO_REGS, returned = NO_REGS;
    for (u32 i = block->count; i-- > 0;) {
        const struct insn *insn = &block->insns[i];
        const struct form *form = form_of(prog, insn);
        bool follows_use = i > 0 && has_reg(form_of(prog, insn - 1)->reads, form->dest);
        if ((follows_use || !has_reg((live | passed) & ~returned, form->dest)) && is_pure(prog->arch, form) &&
            is_zeroing(prog->arch, form)) {
            extend(&p->wipes, insn->origin / 64 + 1);
            set_bit(p->wipes.at, insn->origin);
        }
        passed = is_call(form) ? argument_registers(prog->arch) : passed & ~form->writes;
        if (form->kind == INSN_RETURN)
            returned = ~reg_bit(result_register(prog->arch));
        else
            returned &= is_call(form) ? NO_REGS : ~form->reads;
        live = live_before(p->liveness, insn, live);
    }
}

static bool is_removable(const struct propagation *p, const struct insn *insn)
{
    u8 high;
    return is_pure(p->prog->arch, form_of(p->prog, insn)) ? !is_wipe(p, insn) : loads_constant(p->prog, insn, &high);
}

static void sweep_block(struct propagation *p, struct block *block)
{
    regset live = live_out(p->liveness, block);
    u32 count = block->count;
    bool has_struck = false;
    for (u32 i = count; i-- > 0;) {
        struct insn *insn = &block->insns[i];
        const struct form *form = form_of(p->prog, insn);
        if (any_reg(form->writes & live) || !is_removable(p, insn) || !may_change(p->run, "dead")) {
            live = live_before(p->liveness, insn, live);
            continue;
        }
        strike_out(insn);
        has_struck = true;
    }
    if (has_struck)
        remove_struck(block);
}

void delete_dead_definitions(struct propagation *p)
{
    for_each_function(function, p->prog)
        for (struct block *block = function->first; block && !function->rigid; block = block->next)
            if (!block->is_data)
                sweep_block(p, block);
}
