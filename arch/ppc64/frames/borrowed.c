/* A function saves a preserved register before it uses it. What an outliner made works for its caller instead, and so
 * does a routine that only stores. Neither need be marked as such, and either may go on to another. */
#include "analysis/backward.h"
#include "ppc64/frames/frames.h"

struct borrowing {
    const struct program *prog;
    u32 *owned;    /* By function. */
    u32 *named;    /* By block: what its own instructions use. */
    u32 *borrowed; /* By block. */
};

/* The linker has a second set of routines, which take their slots from r12. */
static u32 stored_by_routine(const struct program *prog, const struct block *block)
{
    u32 word = block->count ? word_in(form_of(prog, block->insns)->bytes) : 0, reg = rt_of(word);
    if (reg >= FIRST_SAVED && word == d_form(OP_STD, reg, 12, slot_of(reg)))
        return pool_of(32 - reg);
    return pool_of(MAX(routine_count(prog, block, OP_STD), 0));
}

/* A register is the function's own if it is saved below the caller's frame, and then changed or left behind. */
static void survey_function(const struct borrowing *b, const struct function *function)
{
    const struct program *prog = b->prog;
    u32 stored = 0, written = 0;
    i32 depth = 0;
    for_each_block(block, function)
        for_each_insn(insn, block) {
            const struct form *form = form_of(prog, insn);
            const struct block *callee =
                form->kind == INSN_CALL && form->size == 4 ? branch_target(prog, insn) : nullptr;
            if (form->flags == FORM_STORES && form->base == PPC_SP) {
                stored |= form->offset < depth ? general_bits(form->reads) : 0;
                depth = MAX(depth, -form->step);
            }
            stored |= callee ? stored_by_routine(prog, callee) : 0;
            written |= general_bits(form->writes);
            b->named[block->id] |= form->flags & FORM_SYSCALL ? 0 : general_bits(form->reads | form->writes);
        }
    bool has_frame = (written >> PPC_SP & 1) || (!is_generated(function) && (written & stored & pool_of(MOST_SAVED)));
    b->owned[function->id] = has_frame ? stored : 0;
}

static bool update_borrowed(void *context, const struct block *block)
{
    const struct borrowing *b = context;
    u32 used = b->named[block->id], old = b->borrowed[block->id];
    for_each_insn(insn, block)
        used |= b->borrowed[branch_target_id(b->prog, insn)];
    struct exits exits = exits_of(b->prog, block);
    for (u32 exit; (exit = next_exit(&exits));)
        used |= b->borrowed[exit];
    b->borrowed[block->id] = used & pool_of(MOST_SAVED) & ~b->owned[block->function->id];
    return b->borrowed[block->id] != old;
}

u32 *find_borrowed(const struct program *prog)
{
    struct borrowing b = { prog, allocate(prog->function_count, sizeof(u32)), allocate(prog->blocks.count, sizeof(u32)),
                           allocate(prog->blocks.count, sizeof(u32)) };
    for_each_function(function, prog)
        survey_function(&b, function);
    solve_backward(prog, (struct backward_problem){ update_borrowed, &b, b.borrowed, sizeof *b.borrowed });
    free(b.owned);
    free(b.named);
    return b.borrowed;
}
