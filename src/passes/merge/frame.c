/* Follows the stack and frame pointers through a function, since Clang's unwind rows are not true everywhere. */
#include "analysis/effects.h"
#include "analysis/graph.h"
#include "arch.h"
#include "ir/unwind.h"
#include "passes/merge/merge.h"
#include "semantics.h"

/* In a larger frame, a compiler may reach the arguments from the address of a variable. */
enum { DEEPEST = 512, MOST_LOOKS_INSIDE = 256, UNKNOWN = INT32_MAX };

/* Offsets from the stack pointer on entry. */
struct frame {
    i32 stack, base, link_slot;
};

struct walk {
    const struct program *prog;
    const struct function *function;
    u32 ret;
    struct interner seen;
    vec(struct frame) frames; /* By id in `seen`, less one. */
    block_vec blocks, exits;
};

/* Returns false if the instruction may reach above the frame, or loses track of it. */
static bool step(const struct arch *arch, const struct form *form, struct frame *frame)
{
    unsigned stack = arch->stack_pointer, base = arch->semantics->frame_pointer;
    regset pointers = reg_bit(stack) | (frame->base == UNKNOWN ? NO_REGS : reg_bit(base));
    bool is_sum = form->flags & FORM_ADDS, is_access = form->flags & (FORM_LOADS | FORM_STORES);
    if (form->kind == INSN_CALL || form->kind == INSN_RETURN)
        return true;
    if (!has_reg(pointers, form->base) || form->kind != INSN_PLAIN) {
        frame->base = has_reg(form->writes, base) ? UNKNOWN : frame->base;
        regset implied = is_call(form) && !is_access ? reg_bit(stack) : NO_REGS;
        return !any_reg((form->reads | form->writes) & pointers & ~implied);
    }

    i64 at = (i64)(form->base == stack ? frame->stack : frame->base) + form->offset;
    if (has_reg(form->writes, base))
        frame->base = is_sum && at > -DEEPEST && at < 0 ? (i32)at : UNKNOWN;
    if (has_reg(form->writes, stack)) {
        i64 moved = is_sum ? at : (i64)frame->stack + form->step;
        if (moved < -DEEPEST || moved > 0 || !(is_sum || (form->step && form->base == stack)))
            return false;
        frame->stack = (i32)moved;
        if (!is_access)
            return true;
    }
    if (is_access)
        return !(form->flags & FORM_INDEXED) && form->width && at + form->width <= arch->linkage_size;
    return is_sum && at < 0;
}

/* Where the return address goes through a scratch register to the caller's frame, that register may have no other use.
 * The word at the bottom of each frame leads to the caller's, and so must not be read. */
static bool keeps_to_linkage(const struct arch *arch, const struct form *form, const struct frame *frame, i64 at)
{
    bool loads_word = (form->flags & FORM_LOADS) && form->width >= WORD;
    bool is_in_linkage = at > 0 && at < arch->linkage_size;
    if (form->kind == INSN_RETURN)
        return true;
    if (has_reg(form->reads, arch->link_register) || (loads_word && is_in_linkage))
        return has_reg(arch->link_scratch, form->dest);
    if (any_reg(form->reads & arch->link_scratch))
        return has_reg(form->writes, arch->link_register) || ((form->flags & FORM_STORES) && is_in_linkage);
    return !loads_word || (at != frame->stack && at != 0);
}

/* The return address may be saved and restored, and nothing more. */
static bool step_link(const struct arch *arch, const struct form *form, struct frame *frame)
{
    unsigned link = arch->link_register;
    i32 from = form->base == arch->stack_pointer              ? frame->stack
               : form->base == arch->semantics->frame_pointer ? frame->base
                                                              : UNKNOWN;
    i64 at = (i64)from + form->offset;
    if (arch->linkage_size)
        return keeps_to_linkage(arch, form, frame, from == UNKNOWN ? INT64_MAX : at);
    if (has_reg(form->reads, link) && form->kind != INSN_RETURN) {
        u8 regs[MAX_MOVED];
        unsigned count = arch->semantics->moved_registers(form, regs);
        frame->link_slot = (i32)(at + (count == 2 && regs[1] == link ? WORD : 0));
        return from != UNKNOWN && count && (form->flags & FORM_STORES);
    }
    return !(form->flags & FORM_LOADS) || from == UNKNOWN || has_reg(form->writes, link) ||
           at + form->width <= frame->link_slot || at >= (i64)frame->link_slot + WORD;
}

/* What a compiler's outliner made is one block, and may use its caller's frame. It never sets a frame pointer. */
static bool callee_stays_inside(const struct program *prog, const struct block *callee, struct frame frame)
{
    struct visit {
        const struct block *block;
        struct frame frame;
    } work[MOST_LOOKS_INSIDE];
    u32 count = 0, looks = 0;
    frame.stack -= prog->arch->call_depth;
    for (work[count++] = (struct visit){ callee, frame }; count;) {
        struct visit visit = work[--count];
        if (!visit.block || visit.block->function->kind == FUNCTION_PLT || visit.block->function->first->next)
            continue;
        for_each_insn(insn, visit.block) {
            const struct form *form = form_of(prog, insn);
            if (has_reg(form->writes, prog->arch->semantics->frame_pointer))
                break;
            if (++looks == MOST_LOOKS_INSIDE || !step(prog->arch, form, &visit.frame))
                return false;
            work[count] = (struct visit){ branch_target(prog, insn), visit.frame };
            work[count].frame.stack -= is_call(form) ? prog->arch->call_depth : 0;
            count += work[count].block != nullptr;
        }
    }
    return true;
}

/* As a routine that restores registers does. */
static bool runs_straight_to_return(const struct program *prog, const struct block *block)
{
    for (u32 looks = 0; block && looks < MOST_LOOKS_INSIDE; block = fall_through(prog, block), looks++)
        for_each_insn(insn, block) {
            const struct form *form = form_of(prog, insn);
            if (form->kind > INSN_NOP || block->function->rigid)
                return form->kind == INSN_RETURN && is_terminator(form) && !block->function->rigid;
        }
    return false;
}

/* A tail call would no longer be one, so control must not go far from the function. */
static bool arrive(struct walk *w, struct block *block, struct frame frame)
{
    u32 id = intern(&w->seen, &block->id, sizeof block->id);
    if (id > w->frames.count) {
        push(&w->frames, frame);
        push(&w->blocks, block);
    }
    return (block->function == w->function || runs_straight_to_return(w->prog, block)) &&
           memcmp(&w->frames.at[id - 1], &frame, sizeof frame) == 0;
}

static bool walk_block(struct walk *w, const struct block *block, struct frame frame)
{
    const struct program *prog = w->prog;
    for_each_insn(insn, block) {
        const struct form *form = form_of(prog, insn);
        struct block *pad = may_throw(prog, form) ? landing_pad(prog, insn) : nullptr;
        if ((form->flags & (FORM_UNKNOWN | FORM_SYSCALL)) || (pad && !arrive(w, pad, frame)) ||
            (insn->row && (row_of(prog, insn->row)->args_size || row_of(prog, insn->row)->cfa_expression)) ||
            (form->kind == INSN_RETURN && (frame.stack || insn->form != w->ret)) ||
            (form->kind == INSN_CALL && !callee_stays_inside(prog, branch_target(prog, insn), frame)))
            return false;
        if (!step_link(prog->arch, form, &frame) || !step(prog->arch, form, &frame))
            return false;
        if (!frame.stack)
            frame.link_slot = UNKNOWN;
    }
    find_exits(prog, block, &w->exits);
    for_each(exit, &w->exits)
        if (!arrive(w, *exit, frame))
            return false;
    return !jumps_to_unknown(prog, block);
}

/* A cold part may find data in the red zone, where the wrapper would save its registers. */
bool can_be_wrapped(struct program *prog, const struct function *function)
{
    struct walk w = { prog, function, .ret = prog->arch->make(prog, INSN_RETURN) };
    bool can = !function->may_need_alignment && !function->is_part &&
               arrive(&w, inner_entry(prog, function), (struct frame){ 0, UNKNOWN, UNKNOWN });
    for (u32 i = 0; can && i < w.blocks.count; i++)
        can = walk_block(&w, w.blocks.at[i], w.frames.at[i]);
    free_interner(&w.seen);
    free(w.frames.at);
    free(w.blocks.at);
    free(w.exits.at);
    return can;
}

/* The preserved registers that a function uses as its caller left them. */
static regset taken_by(const struct program *prog, const struct function *function)
{
    const struct arch *arch = prog->arch;
    regset all = home_registers(arch), named = NO_REGS, computed = NO_REGS, unsaved = all;
    for_each_block(block, function)
        for_each_insn(insn, block) {
            const struct form *form = form_of(prog, insn);
            regset used = form->flags & (FORM_UNKNOWN | FORM_SYSCALL) || form->kind == INSN_TRAP
                              ? NO_REGS
                              : form->reads | form->writes;
            named |= used;
            computed |= form->flags & (FORM_LOADS | FORM_STORES) ? reg_bit(form->base) : used;
            unsaved &= insn->row ? unwinder_needs(prog, insn) : ALL_REGS;
            if ((form->flags & FORM_STORES) && form->base == arch->stack_pointer && !insn->row)
                unsaved &= ~form->reads;
        }

    /* Code that switches contexts moves them all, and a linker's routine some, whatever they hold. */
    const struct block *first = function->first;
    bool is_routine = !first->next && !first->escapes && first->count && !first->insns->row;
    return unsaved & (is_routine || same_regs(named & all, all) ? computed : named);
}

static bool is_fragment(const struct function *function)
{
    return !function->first->next && !function->first->escapes &&
           (is_generated(function) || (function->name && has_prefix(function->name, OUTLINED_PREFIX)));
}

/* A function that takes a preserved register has a global variable there, or an argument of another convention. A
 * fragment works only with what its callers name. */
regset find_borrowable(const struct program *prog)
{
    regset free = prog->has_swift ? NO_REGS : home_registers(prog->arch);
    for_each_function(function, prog)
        if (!is_fragment(function))
            free &= ~taken_by(prog, function);
    return free;
}
