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
        bool is_outlined = is_generated(function) || (function->name && has_prefix(function->name, OUTLINED_PREFIX));
        if (!function->rigid && !is_outlined && first->count &&
            (!first->insns->row || is_frameless(prog, first->insns->row)) && any_reg(homes & ~borrowed[first->id]))
            reserved |= borrowed[first->id];
    }
    return reserved;
}

/* What a slice offers for sharing. */
struct offers {
    standard_vec prologues, epilogues;
    pushed_vec pushed;
};

struct framer {
    u64 *entries;
    regset *borrowed, reserved;
    u32 ret;
    bool frees_pointer;
    struct offers *by_slice;
};

static void offer_parts(const struct framer *f, struct frame *frame, struct webs *webs, struct offers *offers)
{
    struct standard_part prologue = deal_registers(frame, webs);
    if (prologue.count && !needs_return_address(frame))
        push(&offers->prologues, prologue);
    for_each(epilogue, &frame->epilogues)
        if (epilogue->first + epilogue->count + 1 == epilogue->block->count &&
            last_insn(epilogue->block)->form == f->ret)
            push(&offers->epilogues, standard(frame, epilogue));
}

static void rebuild_slice(struct pass_run *run, void *context, const struct slice *slice)
{
    const struct framer *f = context;
    struct frame frame = { .prog = run->prog, .reserved = f->reserved };
    struct webs webs = {};
    struct offers offers = {};
    for_each_function_in(function, slice) {
        prefetch_function(run->prog, function);
        if (function->rigid || !recognize_frame(&frame, function, f->entries, f->borrowed))
            continue;
        if (run->prog->arch->call_depth)
            rebuild_pushed_frame(run, &frame, &webs, f->frees_pointer, &offers.pushed);
        else if (rebuild_frame(run, &frame))
            offer_parts(f, &frame, &webs, &offers);
    }
    f->by_slice[slice->index] = offers;
    free_webs(&webs);
    free_flow(&frame.flow);
    free(frame.depths.at);
    free(frame.epilogues.at);
    free(frame.epilogue_ids.at);
}

static void free_offers(struct offers *offers)
{
    free(offers->prologues.at);
    free(offers->epilogues.at);
    free(offers->pushed.at);
}

static struct offers rebuild_frames(struct pass_run *run)
{
    struct program *prog = run->prog;
    struct framer f = { find_entries(prog), find_borrowed_registers(prog), .ret = prog->arch->make(prog, INSN_RETURN),
                        .frees_pointer = prog->arch->call_depth && mostly_omits_frame_pointer(prog),
                        .by_slice = allocate(slice_limit(prog), sizeof(struct offers)) };
    f.reserved = reserved_registers(prog, f.borrowed);
    change_slices(run, rebuild_slice, &f);

    struct offers all = {};
    for (struct offers *offers = f.by_slice; offers < f.by_slice + slice_limit(prog); offers++) {
        push_all(&all.prologues, &offers->prologues);
        push_all(&all.epilogues, &offers->epilogues);
        push_all(&all.pushed, &offers->pushed);
        free_offers(offers);
    }
    free(f.by_slice);
    free(f.borrowed);
    free(f.entries);
    return all;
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
    struct offers offers = rebuild_frames(run);
    share_parts(run, &offers.prologues, &offers.epilogues);
    share_pushed_parts(run, &offers.pushed);
    tidy_branches(prog);
    free_offers(&offers);
}
