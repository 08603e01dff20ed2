/* Rewrites a frame in the standard form: one push that saves the link register, the other saves in order of register,
 * and then room for the locals below. No local moves, and neither does the frame pointer. */
#include "ir/unwind.h"
#include "passes/frames/frames.h"

unsigned home_of_argument(const struct arch *arch, u32 argument)
{
    for_each_reg(reg, home_registers(arch))
        if (!argument--)
            return reg;
    return NO_REG;
}

/* Compilers keep the slots' area a multiple of two long, and so often leave one of them free. */
static void take_free_slot(const struct frame *frame, struct shape *shape, regset *saved)
{
    const struct arch *arch = frame->prog->arch;
    u32 gap = 1;
    while (gap < shape->count && shape->slots[gap].depth == shape->slots[gap - 1].depth - SLOT_SIZE)
        gap++;
    unsigned reg = first_reg(home_registers(arch) & ~(*saved | frame->used | frame->reserved));
    if (gap % 2 == 0 || (frame->used_slots >> gap & 1) || reg == NO_REG || shape->count == MOST_SLOTS ||
        frame->lends_registers)
        return;
    memmove(shape->slots + gap + 1, shape->slots + gap, (shape->count++ - gap) * sizeof *shape->slots);
    shape->slots[gap].depth = shape->slots[gap - 1].depth - SLOT_SIZE;
    *saved |= reg_bit(reg);
}

static void assign_slots(const struct arch *arch, struct shape *shape, regset saved)
{
    regset groups[] = { reg_bit(arch->semantics->frame_pointer), reg_bit(arch->link_register), ALL_REGS };
    u32 next = 0;
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        for_each_reg(reg, saved & groups[i])
            shape->slots[next++].reg = reg;
        saved &= ~groups[i];
    }
}

static bool emit_prologue(struct emitter *out, const struct shape *shape, i32 locals, u32 *pushed)
{
    struct program *prog = out->prog;
    unsigned sp = prog->arch->stack_pointer, fp = prog->arch->semantics->frame_pointer;
    bool can_emit = emit_push(out, shape);
    *pushed = out->insns.count;
    for (u32 first = slots_together(prog, shape, 0); first < shape->count; first += slots_together(prog, shape, first))
        can_emit &= emit_slots(out, shape, first, sp, true);
    return can_emit && (!shape->has_pointer || emit_add(out, fp, sp, 0)) && (!locals || emit_add(out, sp, sp, -locals));
}

struct rebuilder {
    struct frame *frame;
    struct shape shape;
    u32 model_row, body_row;
    struct emitter out;
};

static i32 locals_at(const struct rebuilder *r, const struct part *part)
{
    return part->depth - lowest_depth(&r->frame->shape);
}

static void emit_others(struct rebuilder *r, const struct part *part)
{
    for (u32 i = 0; i < part->count; i++)
        if (!(part->is_ours >> i & 1)) {
            struct insn insn = part->block->insns[part->first + i];
            insn.row = r->body_row;
            push(&r->out.insns, insn);
        }
}

static struct insn first_of(const struct part *part)
{
    return part->block->insns[part->first];
}

/* Leaves the whole replacement for a part in the emitter, and returns how many of its instructions are the frame's. */
static u32 draft_part(struct rebuilder *r, const struct part *part, u32 *pushed)
{
    struct emitter *out = &r->out;
    const struct arch *arch = out->prog->arch;
    out->insns.count = 0;
    out->model = first_of(part);
    bool can_emit;
    if (part == &r->frame->prologue) {
        out->model.row = shape_row(out->prog, &r->shape, 0, arch->stack_pointer, 0, r->model_row);
        can_emit = emit_prologue(out, &r->shape, locals_at(r, part), pushed);
        emit_others(r, part);
    } else {
        emit_others(r, part);
        out->model.row = r->body_row;
        can_emit = emit_restores(out, &r->shape, locals_at(r, part), false);
    }
    return can_emit ? out->insns.count - (part->count - __builtin_popcountll(part->is_ours)) : 0;
}

static bool fits(struct rebuilder *r, const struct part *part)
{
    u32 pushed;
    int count = (int)draft_part(r, part, &pushed);
    return count && count <= __builtin_popcountll(part->is_ours);
}

static bool all_fit(struct rebuilder *r)
{
    for_each(epilogue, &r->frame->epilogues)
        if (!fits(r, epilogue))
            return false;
    return fits(r, &r->frame->prologue);
}

/* Rows outside the frame keep only what they say of the return address's signature. */
static void renew_rows(struct rebuilder *r, const struct block *block, bool has_frame)
{
    struct frame *frame = r->frame;
    const struct part *epilogue = epilogue_in(frame, block);
    u32 old_row = 0, new_row = 0;
    for (u32 i = 0; i < block->count; i++) {
        struct insn *insn = &block->insns[i];
        has_frame |= block == frame->prologue.block && i == frame->prologue.first;
        has_frame &= !epilogue || i < epilogue->first + epilogue->count;
        if (!has_frame && insn->row != old_row) {
            old_row = insn->row;
            new_row = shape_row(frame->prog, &r->shape, 0, frame->prog->arch->stack_pointer, 0, old_row);
        }
        insn->row = has_frame ? r->body_row : new_row;
    }
}

static void choose_rows(struct rebuilder *r)
{
    const struct frame *frame = r->frame;
    const struct arch *arch = frame->prog->arch;
    const struct part *prologue = &frame->prologue;

    /* A row may lag behind the instruction that signs the return address, so take one from after the prologue. */
    const struct block *block = prologue->block;
    u32 after = prologue->first + prologue->count;
    for (; after == block->count && block->next; after = 0)
        block = block->next;
    r->model_row = after < block->count ? block->insns[after].row : first_of(prologue).row;
    if (r->shape.has_pointer)
        r->body_row = shape_row(frame->prog, &r->shape, r->shape.count, arch->semantics->frame_pointer,
                                lowest_depth(&r->shape), r->model_row);
    else
        r->body_row =
            shape_row(frame->prog, &r->shape, r->shape.count, arch->stack_pointer, prologue->depth, r->model_row);
}

static bool pushes_link_register(const struct program *prog, const struct shape *shape)
{
    return shape->slots[0].reg == prog->arch->link_register || slots_together(prog, shape, 0) == 2;
}

static void install(struct rebuilder *r, struct part *part, bool is_prologue)
{
    u32 pushed = 0, count = draft_part(r, part, &pushed), others = r->out.insns.count - count;
    splice(part->block, part->first, part->count, &r->out);
    *part = (struct part){ part->block, part->first + (is_prologue ? 0 : others), count, .depth = part->depth,
                           .pushed = pushed };
}

bool rebuild_frame(struct pass_run *run, struct frame *frame)
{
    struct rebuilder r = { frame, frame->shape, .out.prog = frame->prog };
    regset saved = frame->saved;
    take_free_slot(frame, &r.shape, &saved);
    assign_slots(frame->prog->arch, &r.shape, saved);
    choose_rows(&r);
    bool can_rebuild = pushes_link_register(frame->prog, &r.shape) && all_fit(&r) && may_change(run, "frames");
    if (can_rebuild) {
        for_each_block(block, frame->function)
            if (!block->is_data)
                renew_rows(&r, block, frame->depths.at[node_of(&frame->flow, block)] > 0);
        for_each(epilogue, &frame->epilogues)
            install(&r, epilogue, false);
        struct part *same_block = epilogue_in(frame, frame->prologue.block);
        u32 old_count = frame->prologue.block->count;
        install(&r, &frame->prologue, true);
        if (same_block)
            same_block->first += frame->prologue.block->count - old_count;
        frame->shape = r.shape;
        frame->saved = saved;
    }
    free(r.out.insns.at);
    return can_rebuild;
}
