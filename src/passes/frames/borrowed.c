/* Finds code that works with its caller's preserved registers, as a compiler's outlined fragments and some assembly do.
 * A function that calls such code cannot have those registers renamed. */
#include "analysis/backward.h"
#include "ir/unwind.h"
#include "passes/frames/frames.h"

struct borrowing {
    const struct program *prog;
    regset *borrowed;
};

/* The first function of a thread has no caller to keep anything for. */
static bool is_outermost(const struct program *prog, const struct insn *insn)
{
    const struct row *row = insn->row ? row_of(prog, insn->row) : nullptr;
    return row && rule_of(row, row->return_column).kind == RULE_UNDEFINED;
}

/* A retpoline calls into itself, and then stores where it wants to go. That is no save. */
static bool may_set_return_address(const struct function *function, const struct arch *arch, const struct form *store)
{
    return function->rigid && arch->call_depth && store->base == arch->stack_pointer && !store->offset;
}

/* A fragment, which is one block, works for its caller. A function answers for its callees itself. */
static bool update_borrowed(void *context, const struct block *block)
{
    struct borrowing *b = context;
    const struct program *prog = b->prog;
    const struct arch *arch = prog->arch;
    bool is_made = is_generated(block->function) && !block->function->is_merged;
    bool is_fragment = is_made || !block->function->first->next;
    regset borrowed = NO_REGS, stack = reg_bit(arch->stack_pointer);
    struct exits exits = exits_of(prog, block);
    for (u32 exit; (exit = next_exit(&exits));)
        borrowed |= b->borrowed[exit];
    bool has_frame_record = false; /* Without one, a fragment's stack is its caller's. */
    for (u32 i = 0; i < block->count && is_fragment; i++)
        has_frame_record |= has_reg(form_of(prog, &block->insns[i])->writes, arch->semantics->frame_pointer);
    i64 moved = 0;
    if (block->count && is_outermost(prog, last_insn(block)))
        return false;
    for (u32 i = block->count; i-- && block->function->kind != FUNCTION_PLT;) {
        const struct form *form = form_of(prog, &block->insns[i]);
        const struct block *callee = is_call(form) ? branch_target(prog, &block->insns[i]) : nullptr;
        u8 regs[MAX_MOVED];
        unsigned count;
        if (callee && (is_fragment || (block->function->rigid && callee->function == block->function)))
            borrowed |= b->borrowed[callee->id];
        else if (form->flags & FORM_STORES && !may_set_return_address(block->function, arch, form) &&
                 any_reg(stack_moves(arch, form, regs, &count)))
            borrowed &= ~stack_moves(arch, form, regs, &count);
        else if (!(form->flags & FORM_SYSCALL))
            borrowed |= (form->reads | form->writes) & arch->preserved & ~stack;
        if (is_fragment && has_reg(form->reads, arch->stack_pointer) && !has_reg(form->writes, arch->stack_pointer) &&
            !(form->flags & FORM_SYSCALL) && !arch->call_depth && (is_made || !has_frame_record))
            borrowed |= reg_bit(arch->semantics->frame_pointer);
        if (has_reg(form->writes, arch->stack_pointer))
            moved += form->flags & FORM_ADDS && form->base == arch->stack_pointer ? form->offset
                     : form->step                                                 ? form->step
                                                                                  : INT32_MAX;
    }
    bool leaves_frame = arch->call_depth && moved > INT32_MAX / 2 && has_frame_record;
    if (is_made ? moved != 0 : is_fragment && moved && !block->is_dead_end && !leaves_frame)
        borrowed |= stack;
    bool grows = any_reg(borrowed & ~b->borrowed[block->id]);
    b->borrowed[block->id] |= borrowed;
    return grows;
}

regset *find_borrowed_registers(const struct program *prog)
{
    struct borrowing b = { prog, .borrowed = allocate(prog->blocks.count, sizeof(regset)) };
    solve_backward(prog, (struct backward_problem){ update_borrowed, &b, b.borrowed, sizeof *b.borrowed });
    return b.borrowed;
}
