/* Replaces an epilogue with a jump. */
#include "ppc64/frames/frames.h"

struct epilogue {
    u32 first;
    u64 is_ours, is_late;
    bool restores; /* By itself, and not through the linker's routine. */
    bool returns;  /* And does not jump to another function. */
};

/* The pop, and the loads of a function that restores by itself, if they could all come after the rest of the block. */
static bool find_epilogue(const struct program *prog, const struct frame *frame, const struct block *block,
                          struct epilogue *e)
{
    const struct insn *last = last_insn(block);
    if (!last || !is_terminator(form_of(prog, last)))
        return false;
    int count = routine_count(prog, branch_target(prog, last), OP_LD);
    *e = (struct epilogue){ .restores = count != (int)frame->count,
                            .returns = word_in(form_of(prog, last)->bytes) == BLR };
    u32 wanted = e->restores ? pool_of(frame->count) | LINK_BIT : 0;
    i32 depth = 0;
    bool wants_link = e->restores;
    for (e->first = block->count - 1; e->first && block->count - e->first < LONGEST_PROLOGUE && (wanted || !depth);) {
        const struct form *form = form_of(prog, &block->insns[--e->first]);
        unsigned reg = slot_register(form, OP_LD, depth);
        bool loads = reg != NO_REG && (wanted >> reg & 1) && (reg || !wants_link);
        bool pops = !depth && word_in(form->bytes) == d_form(OP_ADDI, PPC_SP, PPC_SP, frame->size);
        bool links = wants_link && word_in(form->bytes) == MTLR;
        regset used = form->reads | form->writes;
        if (!loads && !pops && !links &&
            (form->kind > INSN_NOP || (form->flags & FORM_PINNED) || has_reg(used, PPC_LR) || has_reg(used, 0) ||
             has_reg(form->writes, PPC_SP) || (!depth && !can_enter_frame(form))))
            return false;
        wanted &= loads ? ~(1U << reg) : UINT32_MAX;
        e->is_late = e->is_late << 1 | !depth;
        depth = pops ? frame->size : depth;
        wants_link &= !links;
        e->is_ours = e->is_ours << 1 | (loads || pops || links);
    }
    return depth && !wanted;
}

static float epilogue_gain(const struct frame *frame, const struct block *block)
{
    return (float)((frame->count + 2) * INSN_SIZE) - block->heat;
}

static void replace_epilogue(struct sharer *s, const struct frame *frame, struct block *block, const struct epilogue *e)
{
    struct program *prog = s->prog;
    struct emitter *out = &s->out;
    struct insn last = *last_insn(block);
    u32 pool = pool_of(frame->count), length = block->count - e->first;
    for (u32 i = 0; i + 1 < length; i++)
        if (!(e->is_ours >> i & 1))
            emit_inside(out, frame, block->insns[e->first + i], e->is_late >> i & 1);
    out->model = last;
    out->model.row = row_in_frame(prog, last.row, frame->size, pool, pool | LINK_BIT);
    emit_word(out, d_form(OP_ADDI, PPC_SP, PPC_SP, frame->size));
    out->model.row = row_in_frame(prog, last.row, 0, pool, pool | LINK_BIT);
    if (e->returns) {
        emit(out, ppc64_make(prog, INSN_JUMP), routine_target(s, restoring_key(frame), block));
    } else {
        /* Before a tail call the loads only come together, in one order, for the outliner to find. */
        if (e->restores) {
            emit_slot_moves(out, OP_LD, frame->count);
            emit_word(out, MTLR);
            out->model.row = row_in_frame(prog, last.row, 0, pool, 0);
        }
        emit(out, last.form, last.target);
    }
    splice(block, e->first, length, out);
}

void count_epilogues(struct sharer *s, const struct frame *frame)
{
    struct epilogue e;
    for_each_block(block, frame->function)
        if (find_epilogue(s->prog, frame, block, &e) && e.returns)
            routine_at(s, restoring_key(frame))->gain += MAX(epilogue_gain(frame, block), 0);
}

void share_power_epilogues(struct sharer *s, const struct frame *frame)
{
    struct epilogue e;
    for_each_block(block, frame->function) {
        if (block->is_data || !find_epilogue(s->prog, frame, block, &e))
            continue;
        bool is_better = e.returns ? routine_pays(s, restoring_key(frame)) && epilogue_gain(frame, block) > 0
                                   : e.first + 2 < block->count;
        if (is_better && may_change(s->run, "epilogues"))
            replace_epilogue(s, frame, block, &e);
    }
}
