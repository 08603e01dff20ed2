/* Brings frames to a few shapes, so that routines can save and restore the registers for many functions.
 *
 *     f:  sub sp, sp, #48                 f:  stp x29, x30, [sp, #-32]!
 *         stp x29, x30, [sp, #16]             bl  save
 *         stp x20, x19, [sp, #32]             ...
 *         add x29, sp, #16                    b   restore
 *         mov x20, x0
 *         mov w19, w1                     save:                           restore:
 *         ...                                 mov x29, sp                     mov sp, x29
 *         ldp x20, x19, [sp, #32]             sub sp, sp, #16                 ldp x19, x20, [sp, #16]
 *         ldp x29, x30, [sp, #16]             stp x19, x20, [x29, #16]        ldp x29, x30, [sp], #32
 *         add sp, sp, #48                     mov x19, x0                     ret
 *         ret                                 mov x20, x1
 *                                             ret
 *
 * A frame changes only if every use of the stack pointer is understood (recognize.c). It keeps its frame record, and
 * gets exact unwind rows (rebuild.c). The saved registers are then dealt out anew (webs.c), so that each argument has
 * the same one in every function (arguments.c), and what is now alike is shared (routines.c). */
#include "ir/unwind.h"
#include "passes/frames/webs.h"
#include "passes/tidy.h"

struct part *epilogue_in(const struct frame *frame, const struct block *block)
{
    u32 index = frame->epilogue_ids.at[node_of(&frame->flow, block)];
    return index ? &frame->epilogues.at[index - 1] : nullptr;
}

/* To call a function that keeps no register, and may take arguments in any, the caller must save them all. */
static bool may_call_strangely(const struct frame *frame)
{
    const struct arch *arch = frame->prog->arch;
    return frame->lends_registers || !any_reg(arch->preserved & ~frame->saved & ~reg_bit(arch->stack_pointer));
}

static struct standard_part standard(const struct frame *frame, const struct part *part)
{
    return (struct standard_part){ part->block, frame->shape, part->first + part->pushed, part->count - part->pushed,
                                   .locals = part->depth - lowest_depth(&frame->shape) };
}

/* A call to a routine would overwrite it. */
static bool needs_return_address(const struct frame *frame)
{
    const struct part *prologue = &frame->prologue;
    unsigned link = frame->prog->arch->link_register;
    for (u32 i = prologue->first + prologue->count; i < prologue->block->count && frame->reads_link; i++) {
        const struct form *form = form_of(frame->prog, &prologue->block->insns[i]);
        if (has_reg(form->reads | form->writes, link) || landing_pad(frame->prog, &prologue->block->insns[i]))
            return has_reg(form->reads, link) || !has_reg(form->writes, link);
    }
    return frame->reads_link;
}

static struct standard_part deal_registers(struct frame *frame, struct webs *webs)
{
    struct standard_part prologue = standard(frame, &frame->prologue);
    regset pool = free_registers(frame);
    for (u32 argument = 0; argument < MOST_ARGUMENTS; argument++) {
        unsigned home = home_of_argument(frame->prog->arch, argument);
        frame->homes[argument] = has_reg(pool, home) ? home : NO_REG;
    }
    if (!any_reg(pool) || may_call_strangely(frame))
        return prologue;
    u32 hoisted = hoist_copies(frame);
    if (!find_webs(webs, frame, pool) || any_reg(webs->inherited))
        return prologue;
    send_arguments_home(webs, frame, hoisted);
    apply_colors(webs);
    prologue.copied = gather_copies(frame, hoisted);
    prologue.may_copy = true;
    return prologue;
}

/* A function that uses a few registers without saving them keeps global variables there. setjmp uses them all. */
static regset reserved_registers(const struct program *prog, const regset *borrowed)
{
    regset reserved = NO_REGS, homes = home_registers(prog->arch);
    for_each_function(function, prog) {
        const struct block *first = function->first;
        bool is_outlined =
            is_generated(function) || (function->name && has_prefix(function->name, "OUTLINED_FUNCTION_"));
        if (!function->rigid && !is_outlined && first->count &&
            (!first->insns->row || is_frameless(prog, first->insns->row)) && any_reg(homes & ~borrowed[first->id]))
            reserved |= borrowed[first->id];
    }
    return reserved;
}

void share_frames(struct pass_run *run)
{
    struct program *prog = run->prog;
    if (!prog->arch->frames || prog->has_swift)
        return;
    if (prog->arch->frames->share_fixed_frames) {
        prog->arch->frames->share_fixed_frames(run);
        return;
    }
    u64 *entries = find_entries(prog);
    regset *borrowed = find_borrowed_registers(prog);
    struct frame frame = { .prog = prog, .reserved = reserved_registers(prog, borrowed) };
    struct webs webs = {};
    standard_vec prologues = {}, epilogues = {};
    u32 ret = prog->arch->make(prog, INSN_RETURN);
    pushed_vec pushed = {};
    bool frees_pointer = prog->arch->call_depth && mostly_omits_frame_pointer(prog);
    for_each_function(function, prog) {
        if (function->rigid || !recognize_frame(&frame, function, entries, borrowed))
            continue;
        if (prog->arch->call_depth) {
            rebuild_pushed_frame(run, &frame, &webs, frees_pointer, &pushed);
            continue;
        }
        if (!rebuild_frame(run, &frame))
            continue;
        struct standard_part prologue = deal_registers(&frame, &webs);
        if (prologue.count && !needs_return_address(&frame))
            push(&prologues, prologue);
        for_each(epilogue, &frame.epilogues)
            if (epilogue->first + epilogue->count + 1 == epilogue->block->count &&
                last_insn(epilogue->block)->form == ret)
                push(&epilogues, standard(&frame, epilogue));
    }
    share_parts(run, &prologues, &epilogues);
    share_pushed_parts(run, &pushed);
    tidy_branches(prog);

    free(pushed.at);
    free(prologues.at);
    free(epilogues.at);
    free_webs(&webs);
    free_flow(&frame.flow);
    free(frame.depths.at);
    free(frame.epilogues.at);
    free(frame.epilogue_ids.at);
    free(borrowed);
    free(entries);
}
