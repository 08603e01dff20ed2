/* A landing pad saves the exception and joins a chain of cleanups, which takes a jump either to it or over it. Handing
 * the exception back in place of that jump costs as little, and makes each cleanup a straight line from one pad to the
 * next. The outliner can then take it whole, and leave one call for each link of the chain.
 *
 *         bl   first                   bl   first
 *         b    1f                      mov  x0, x19
 *     pad:                         pad:
 *         mov  x19, x0                 mov  x19, x0
 *     1:  add  x0, sp, #8              add  x0, sp, #8
 *         bl   second                  bl   second
 */
#include "analysis/effects.h"
#include "analysis/graph.h"
#include "passes/fold/fold.h"
#include "passes/tidy.h"

enum { LONGEST_LOOK = 64 };

struct look {
    const struct program *prog;
    const struct function *function;
    unsigned reg;
    const struct block *work[LONGEST_LOOK];
    u32 count;
    bool has_left; /* By a jump, so a return may be that of the function itself. */
};

static bool add_work(struct look *look, const struct block *block)
{
    if (block && look->count < LONGEST_LOOK)
        look->work[look->count++] = block;
    return block && look->count < LONGEST_LOOK;
}

/* Returns false if the block may read the register before it sets it. Code that we cannot see sets it, and reads it
 * only as an argument: a count of vector arguments would have been set after the pad. */
static bool look_at(struct look *look, const struct block *block)
{
    const struct program *prog = look->prog;
    for_each_insn(insn, block) {
        const struct form *form = form_of(prog, insn);
        const struct block *to = branch_target(prog, insn);
        bool is_unseen = form->kind == INSN_CALL_INDIRECT || (to && to->function->kind == FUNCTION_PLT);
        if (has_reg(form->reads, look->reg) || (is_unseen && has_reg(argument_registers(prog->arch), look->reg)))
            return false;
        if (has_reg(form->writes, look->reg) || (is_unseen && !(form->flags & FORM_CONDITIONAL)))
            return true;
        if (form->kind == INSN_RETURN && is_terminator(form))
            return block->function != look->function && !look->has_left;
        look->has_left |=
            form->kind == INSN_JUMP && to && block->function == look->function && to->function != look->function;
        if (form->kind != INSN_PLAIN && !add_work(look, to))
            return false;
    }
    return !fall_through(prog, block) || add_work(look, fall_through(prog, block));
}

/* A short look is enough here, and far quicker than the whole program's liveness. */
static bool is_dead_at(const struct program *prog, const struct block *start, unsigned reg)
{
    struct look look = { prog, start->function, reg, { start }, .count = 1 };
    for (u32 i = 0; i < look.count; i++)
        if (!look_at(&look, look.work[i]))
            return false;
    return true;
}

/* The move that undoes the pad's, if the pad does nothing else before it joins `cleanup`; otherwise 0. */
static u32 undoing_move(struct program *prog, const struct block *pad, const struct block *cleanup)
{
    if (!pad->is_pad || pad->count != 1U + ends_in_jump(prog, pad) || !cleanup || !cleanup->count ||
        cleanup->function != pad->function || cleanup->insns->row != pad->insns->row)
        return 0;
    const struct form *save = form_of(prog, pad->insns);
    if (!is_move(save) || save->base != result_register(prog->arch) ||
        !has_reg(prog->arch->semantics->general, save->dest) || !is_dead_at(prog, cleanup, save->base))
        return 0;
    return prog->arch->semantics->move(prog, save->base, save->dest);
}

/* `before` gives the block before each in its function. */
static void chain(struct pass_run *run, struct block *pad, struct block **before)
{
    struct program *prog = run->prog;
    struct block *cleanup = goes_on_to(prog, pad), *above = before[pad->id];
    u32 move = undoing_move(prog, pad, cleanup);
    if (!move || !above || fall_through(prog, above))
        return;
    bool is_in_line = pad->next == cleanup;
    struct block *link = is_in_line ? above : before[cleanup->id];
    if (!link || goes_on_to(prog, link) != cleanup || !link->count || (link->is_pad && link->count == 1) ||
        ends_block(form_of(prog, last_insn(link))) != ends_in_jump(prog, link) || !may_change(run, "cleanup"))
        return;

    struct emitter out = { prog, .model = *last_insn(link) };
    u32 jumps = ends_in_jump(prog, link);
    out.model.row = pad->insns->row;
    emit(&out, move, 0);
    splice(link, link->count - jumps, jumps, &out);
    free(out.insns.at);
    pad->count = 1;
    if (is_in_line)
        return;
    above->next = pad->next;
    if (pad->next)
        before[pad->next->id] = above;
    link->next = before[cleanup->id] = pad;
    before[pad->id] = link;
    pad->next = cleanup;
    pad->address = cleanup->address;
}

void chain_cleanups(struct pass_run *run)
{
    struct program *prog = run->prog;
    struct block **before = allocate(prog->blocks.count, sizeof(void *));
    block_vec pads = {};
    for_each_function(function, prog)
        for_each_block(block, function) {
            if (block->next)
                before[block->next->id] = block;
            if (block->is_pad && !function->rigid && !function->has_tables && !function->falls_through)
                push(&pads, block);
        }
    for_each(pad, &pads)
        chain(run, *pad, before);
    free(pads.at);
    free(before);
}
