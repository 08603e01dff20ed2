/* Replaces a prologue with a call, and renames the saved registers to suit the routine. */
#include "ir/rename.h"
#include "ppc64/frames/frames.h"

void find_argument_copies(const struct program *prog, struct candidate *c)
{
    const struct frame *frame = &c->frame;
    regset written = NO_REGS, used = NO_REGS;
    for (u32 i = 0; i < MIN(frame->block->count - frame->first, LONGEST_PROLOGUE); i++) {
        const struct form *form = form_of(prog, &frame->block->insns[frame->first + i]);
        u32 argument = form->base - FIRST_ARGUMENT;
        if (is_in_prologue(frame, i))
            continue;
        if (form->kind > INSN_NOP || (form->flags & FORM_PINNED))
            break;
        if (is_move(form) && form->dest < 32 && (pool_of(frame->count) >> form->dest & 1) &&
            argument < MIN(frame->count, MOST_ARGUMENTS) && !(c->copied >> argument & 1) &&
            !any_reg(form->reads & written) && !any_reg(form->writes & used)) {
            c->copied |= 1U << argument;
            c->copies[argument] = i;
        }
        written |= form->writes;
        used |= form->reads | form->writes;
    }
}

void emit_inside(struct emitter *out, const struct frame *frame, struct insn insn, bool was_outside)
{
    struct program *prog = out->prog;
    const struct form *form = form_of(prog, &insn);
    u32 pool = pool_of(frame->count);
    if (was_outside && has_reg(form->reads, PPC_SP))
        insn.form = ppc64_form(prog, word_in(form->bytes) + frame->size, FIELD_NONE);
    insn.row = row_in_frame(prog, insn.row, frame->size, pool, pool | LINK_BIT);
    push(&out->insns, insn);
}

float gain_of_prologue(const struct sharer *s, const struct candidate *c, bool makes_frame)
{
    u32 copied = s->copied[c->frame.count];
    int removed = __builtin_popcountll(c->frame.is_ours) + __builtin_popcount(c->copied & copied) - 3 + makes_frame;
    int added = 2 * !c->frame.calls_routine + __builtin_popcount(copied & ~c->copied);
    return c->keeps_prologue ? 0 : (float)(removed * INSN_SIZE) - c->frame.block->heat * (float)added;
}

static struct renaming renaming_for(const struct program *prog, const struct candidate *c, u32 copied)
{
    struct renaming renaming = no_renaming();
    u32 sources = pool_of(c->frame.count), targets = sources;
    for (; copied; copied &= copied - 1) {
        u32 argument = __builtin_ctz(copied);
        unsigned reg = form_of(prog, &c->frame.block->insns[c->frame.first + c->copies[argument]])->dest;
        renaming.to[reg] = home_of(argument);
        sources &= ~(1U << reg);
        targets &= ~(1U << home_of(argument));
    }
    u32 staying = sources & targets;
    for (sources ^= staying, targets ^= staying; sources; sources &= sources - 1, targets &= targets - 1)
        renaming.to[__builtin_ctz(sources)] = __builtin_ctz(targets);
    return renaming;
}

/* A slot stays true until the function returns, so the rows name all of them or none. */
static void rename_in_block(struct sharer *s, const struct frame *frame, struct block *block,
                            const struct renaming *renaming)
{
    struct program *prog = s->prog;
    const u32 pool = pool_of(frame->count);
    struct frame_state state = s->survey.states[block->id];
    for (u32 i = 0; i < block->count; i++) {
        struct insn *insn = &block->insns[i];
        if (block == frame->block && i == frame->first)
            state = (struct frame_state){ frame->size, .saved = pool | LINK_BIT };
        if (block == frame->block && is_in_prologue(frame, i - frame->first))
            continue;
        struct frame_state before = state;
        step_frame(&s->survey, frame, insn, &state);
        insn->row = row_in_frame(prog, insn->row, before.depth, pool, before.saved ? pool | LINK_BIT : 0);
        u32 restored = before.saved & ~state.saved & pool;
        unsigned reg = restored ? renaming->to[__builtin_ctz(restored)] : 0;
        if (restored)
            insn->form = ppc64_form(prog, d_form(OP_LD, reg, PPC_SP, slot_of(reg) + before.depth), FIELD_NONE);
        else if ((form_of(prog, insn)->reads | form_of(prog, insn)->writes)[0] & pool)
            insn->form = rename_registers(prog, insn->form, renaming);
    }
}

static bool can_rename(struct program *prog, const struct frame *frame, const struct renaming *renaming)
{
    for_each_block(block, frame->function)
        for_each_insn(insn, block)
            if (((form_of(prog, insn)->reads | form_of(prog, insn)->writes)[0] & pool_of(frame->count)) &&
                !rename_registers(prog, insn->form, renaming))
                return false;
    return true;
}

static void replace_prologue(struct sharer *s, const struct candidate *c, struct routine_key key)
{
    struct program *prog = s->prog;
    const struct frame *frame = &c->frame;
    const struct insn *old = &frame->block->insns[frame->first];
    u32 pool = pool_of(frame->count), length = frame->length;
    u64 replaced = frame->is_ours;
    for (u32 left = c->copied & key.copied; left; left &= left - 1) {
        replaced |= (u64)1 << c->copies[__builtin_ctz(left)];
        length = MAX(length, c->copies[__builtin_ctz(left)] + 1U);
    }

    struct emitter *out = &s->out;
    out->model = *old;
    out->model.row = row_in_frame(prog, old->row, 0, pool, 0);
    ppc64_save_link(out, 0);
    emit(out, ppc64_make(prog, INSN_CALL), routine_target(s, key, frame->block));
    out->model.row = row_in_frame(prog, old->row, 0, pool, pool | LINK_BIT);
    if (!key.size)
        emit_word(out, d_form(OP_STD, PPC_SP, PPC_SP, -frame->size) | UPDATES);
    for (u32 i = 0; i < length; i++)
        if (!(replaced >> i & 1))
            emit_inside(out, frame, old[i], frame->is_early >> i & 1);
    splice(frame->block, frame->first, length, out);
}

void share_power_prologue(struct sharer *s, const struct candidate *c)
{
    const struct frame *frame = &c->frame;
    bool makes_frame = routine_pays(s, saving_key(s, frame, true));
    struct routine_key key = saving_key(s, frame, makes_frame);
    bool shares = routine_pays(s, key) && gain_of_prologue(s, c, makes_frame) > 0;
    struct renaming renaming = renaming_for(s->prog, c, c->copied);
    if (!shares || !can_rename(s->prog, frame, &renaming) || !may_change(s->run, "prologues"))
        return;
    for_each_block(block, frame->function)
        if (!block->is_data)
            rename_in_block(s, frame, block, &renaming);
    replace_prologue(s, c, key);
}
