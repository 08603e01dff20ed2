/* Deletes instructions whose results nothing reads, which takes in the arguments that a callee ignores. */
#include "ir/slices.h"
#include "ir/strike.h"
#include "passes/propagate/propagate.h"

/* A zeroing that is dead in the input wipes a secret, unless it is an argument that the callee ignores. Live or not, so
 * does one straight after the register's last use, as for a stack canary, and one just before a return. */
void find_wipes(const struct propagation *p, const struct block *block, u32_vec *origins)
{
    const struct program *prog = p->prog;
    regset live = live_out(p->liveness, block), passed = NO_REGS, returned = NO_REGS;
    for (u32 i = block->count; i-- > 0;) {
        const struct insn *insn = &block->insns[i];
        const struct form *form = form_of(prog, insn);
        bool follows_use = i > 0 && has_reg(form_of(prog, insn - 1)->reads, form->dest);
        if ((follows_use || !has_reg((live | passed) & ~returned, form->dest)) && is_pure(prog->arch, form) &&
            is_zeroing(prog->arch, form))
            push(origins, insn->origin);
        passed = is_call(form) ? argument_registers(prog->arch) : passed & ~form->writes;
        if (form->kind == INSN_RETURN)
            returned = ~reg_bit(result_register(prog->arch));
        else
            returned &= is_call(form) ? NO_REGS : ~form->reads;
        live = live_before(p->liveness, insn, live);
    }
}

static bool is_dead(const struct propagation *p, const struct insn *insn, regset live)
{
    const struct form *form = form_of(p->prog, insn);
    u8 high;
    if (any_reg(form->writes & live) || !any_reg(form->writes))
        return false;
    return is_pure(p->prog->arch, form) ? !is_wipe(p, insn) : loads_constant(p->prog, insn, &high);
}

static bool has_dead(const void *context, const struct block *block)
{
    const struct propagation *p = context;
    if (block->function->rigid || block->is_data)
        return false;
    if (block == block->function->first)
        for_each_block(each, block->function)
            prefetch_liveness(p->liveness, each);
    regset live = live_out(p->liveness, block);
    for (u32 i = block->count; i-- > 0; live = live_before(p->liveness, &block->insns[i], live))
        if (is_dead(p, &block->insns[i], live))
            return true;
    return false;
}

static void sweep_block(struct propagation *p, struct block *block)
{
    regset live = live_out(p->liveness, block);
    for (u32 i = block->count; i-- > 0;) {
        struct insn *insn = &block->insns[i];
        if (is_dead(p, insn, live) && may_change(p->run, "dead"))
            strike_out(insn);
        else
            live = live_before(p->liveness, insn, live);
    }
    remove_struck(block);
}

void delete_dead_definitions(struct propagation *p)
{
    block_vec blocks = blocks_where(p->prog, has_dead, p);
    for_each(block, &blocks)
        sweep_block(p, *block);
    free(blocks.at);
}
