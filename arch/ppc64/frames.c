/* Saves and restores registers through shared routines, which also copy the arguments and make the frame.
 *
 *     f:  mflr r0                     f:  mflr r0             save:     std  r0,16(r1)
 *         std  r30,-16(r1)                bl   save                     std  r30,-16(r1)
 *         mr   r30,r3                     ...                           std  r31,-8(r1)
 *         std  r31,-8(r1)                 addi r1,r1,48                 mr   r31,r3
 *         mr   r31,r4                     b    restore                  mr   r30,r4
 *         std  r0,16(r1)                                                stdu r1,-48(r1)
 *         stdu r1,-48(r1)                                               blr
 *
 * The ABI fixes each register's slot, so no frame changes its shape. The saved registers trade names, so that the first
 * argument is kept in r31, the second in r30, and so on. */
#include "ppc64/frames.h"

#include "ir/rename.h"
#include "ir/unwind.h"
#include "support/bitset.h"

enum { INSN_SIZE = 4, FIRST_ARGUMENT = 3, MOST_SAVED = 32 - FIRST_SAVED, ROUTINE_ROWS_SIZE = 12 };

struct candidate {
    struct frame frame;
    u32 copied;                /* A bit for each argument that the prologue could copy. */
    u8 copies[MOST_ARGUMENTS]; /* The instruction that does, from the prologue's first. */
    bool keeps_prologue;
};

/* A size of 0 leaves the frame to the caller. */
struct routine_key {
    u32 section, count, copied;
    i32 size;
    u32 restores;
};

struct routine {
    float gain;
    struct block *entry;
};

struct sharer {
    struct pass_run *run;
    struct program *prog;
    struct frame_survey survey;
    vec(struct candidate) candidates;
    u32 copied[MOST_SAVED + 1]; /* By count: what the routines copy. */
    struct interner routine_ids;
    vec(struct routine) routines;
    struct function **last_in_section;
    struct emitter out;
};

static unsigned home_of(u32 argument)
{
    return 31 - argument;
}

static bool is_ours(const struct frame *frame, u32 index)
{
    return index < frame->length && (frame->is_ours >> index & 1);
}

static void find_copies(const struct program *prog, struct candidate *c)
{
    const struct frame *frame = &c->frame;
    regset written = NO_REGS, used = NO_REGS;
    for (u32 i = 0; i < MIN(frame->block->count - frame->first, LONGEST_PROLOGUE); i++) {
        const struct form *form = form_of(prog, &frame->block->insns[frame->first + i]);
        u32 argument = form->base - FIRST_ARGUMENT;
        if (is_ours(frame, i))
            continue;
        if (form->kind > INSN_NOP || (form->flags & FORM_PINNED))
            break;
        if ((form->flags & FORM_ADDS) && !form->offset && form->dest < 32 &&
            (pool_of(frame->count) >> form->dest & 1) && argument < MIN(frame->count, MOST_ARGUMENTS) &&
            !(c->copied >> argument & 1) && !any_reg(form->reads & written) && !any_reg(form->writes & used)) {
            c->copied |= 1U << argument;
            c->copies[argument] = i;
        }
        written |= form->writes;
        used |= form->reads | form->writes;
    }
}

/* libgcc cannot tell a caller that catches from a callee that has no frame yet, should a routine overflow the stack and
 * the signal's handler throw. */
static u64 *find_caught(const struct program *prog)
{
    u64 *caught = new_bitset(prog->function_count);
    for_each_function(function, prog) {
        if (function->falls_through)
            set_bit(caught, function->next->id);
        for_each_block(block, function) {
            if (block->escapes)
                set_bit(caught, function->id);
            for_each_insn(insn, block) {
                const struct block *to = branch_target(prog, insn);
                bool is_jump = to && !is_call(form_of(prog, insn)) && to->function != function;
                if (to && (is_jump || (is_call(form_of(prog, insn)) && prog->regions.at[insn->region].action)))
                    set_bit(caught, to->function->id);
            }
        }
    }
    return caught;
}

static void find_candidates(struct sharer *s)
{
    bool has_linker_routines = false;
    for_each_function(function, s->prog) {
        struct candidate c = {};
        s->last_in_section[function->section->index] = function;
        if (recognize_power_frame(&s->survey, function, &c.frame)) {
            has_linker_routines |= c.frame.calls_routine;
            find_copies(s->prog, &c);
            push(&s->candidates, c);
        }
    }

    /* Those have no unwind data at all, so a program that uses them does not count on it. */
    if (has_linker_routines)
        return;
    u64 *caught = find_caught(s->prog);
    for_each(c, &s->candidates)
        c->keeps_prologue = test_bit(caught, c->frame.function->id);
    free(caught);
}

/* An argument is worth copying for all if enough of them want it. */
static void choose_copies(struct sharer *s)
{
    u32 users[MOST_SAVED + 1] = {}, wishes[MOST_SAVED + 1][MOST_ARGUMENTS] = {}, share = s->run->smallest ? 12 : 3;
    for_each(c, &s->candidates) {
        users[c->frame.count] += !c->keeps_prologue;
        for (u32 argument = 0; argument < MOST_ARGUMENTS && !c->keeps_prologue; argument++)
            wishes[c->frame.count][argument] += c->copied >> argument & 1;
    }
    for (u32 count = 0; count <= MOST_SAVED; count++)
        for (u32 argument = 0; argument < MOST_ARGUMENTS; argument++)
            if (wishes[count][argument] > 1 && wishes[count][argument] * share >= users[count])
                s->copied[count] |= 1U << argument;
}

/* Routines. */

static struct routine_key saving_key(const struct sharer *s, const struct frame *frame, bool makes_frame)
{
    return (struct routine_key){ frame->function->section->index, frame->count, s->copied[frame->count],
                                 .size = makes_frame ? frame->size : 0 };
}

static struct routine_key restoring_key(const struct frame *frame)
{
    return (struct routine_key){ frame->function->section->index, frame->count, .restores = true };
}

static struct routine *routine_for(struct sharer *s, struct routine_key key)
{
    u32 id = intern(&s->routine_ids, &key, sizeof key);
    extend(&s->routines, id);
    return &s->routines.at[id - 1];
}

static bool pays(struct sharer *s, struct routine_key key)
{
    u32 length = key.count + __builtin_popcount(key.copied) + (key.size || key.restores) + 2;
    return routine_for(s, key)->gain > (float)(length * INSN_SIZE + ROUTINE_ROWS_SIZE + key.count);
}

/* `model` says all the rest, such as where other registers are. */
static u32 frame_row(struct program *prog, u32 model, i32 depth, u32 pool, u32 saved)
{
    if (!model)
        return 0;
    struct row row;
    copy_row(&row, row_of(prog, model));
    row.cfa_offset = depth;
    for (u32 left = pool | LINK_BIT; left; left &= left - 1) {
        unsigned reg = __builtin_ctz(left);
        set_rule(&row, reg ? reg : LINK_COLUMN, saved >> reg & 1 ? RULE_OFFSET : RULE_SAME, slot_of(reg));
    }
    return intern_row(prog, &row);
}

static void emit_slots(struct emitter *out, enum opcode opcode, u32 count)
{
    emit_word(out, d_form(opcode, 0, PPC_SP, LINK_SLOT));
    for (unsigned reg = 32 - count; reg < 32; reg++)
        emit_word(out, d_form(opcode, reg, PPC_SP, slot_of(reg)));
}

static void emit_routine(struct emitter *out, struct routine_key key)
{
    struct program *prog = out->prog;
    u32 pool = pool_of(key.count), entry = entry_row(prog);
    out->model.row = key.restores ? frame_row(prog, entry, 0, pool, pool | LINK_BIT) : entry;
    emit_slots(out, key.restores ? OP_LD : OP_STD, key.count);
    if (key.restores)
        emit_word(out, MTLR);
    u32 homes = 0;
    for (u32 left = key.copied; left; left &= left - 1)
        homes |= 1U << home_of(__builtin_ctz(left));
    out->model.row = frame_row(prog, out->model.row, 0, pool, key.restores ? pool | LINK_BIT : homes);
    for (u32 left = key.copied; left; left &= left - 1) {
        unsigned from = FIRST_ARGUMENT + __builtin_ctz(left);
        emit_word(out, x_form(OR, from, home_of(__builtin_ctz(left)), from));
    }
    if (key.size) {
        emit_word(out, d_form(OP_STD, PPC_SP, PPC_SP, -key.size) | UPDATES);
        out->model.row = frame_row(prog, entry, key.size, pool, homes);
    }
    emit_word(out, BLR);
}

static target routine_entry(struct sharer *s, struct routine_key key, const struct block *user)
{
    struct routine *routine = routine_for(s, key);
    if (!routine->entry) {
        struct function *last = s->last_in_section[key.section];
        struct emitter code = { s->prog, .model.origin = user->origin };
        emit_routine(&code, key);
        struct function *function = function_from(&code, last->section, FUNCTION_OUTLINED);
        function->first->address = function->end = last->end;
        function->frame_size = key.size;
        insert_function(last, function);
        routine->entry = function->first;
        free(code.insns.at);
    }
    routine->entry->heat += user->heat;
    return routine->entry->id;
}

/* Prologues. */

static void emit_inside(struct emitter *out, const struct frame *frame, struct insn insn, bool was_outside)
{
    struct program *prog = out->prog;
    const struct form *form = form_of(prog, &insn);
    u32 pool = pool_of(frame->count);
    if (was_outside && has_reg(form->reads, PPC_SP))
        insn.form = ppc64_form(prog, word_in(form->bytes) + frame->size, FIELD_NONE);
    insn.row = frame_row(prog, insn.row, frame->size, pool, pool | LINK_BIT);
    push(&out->insns, insn);
}

static float prologue_gain(const struct sharer *s, const struct candidate *c, bool makes_frame)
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
        if (block == frame->block && is_ours(frame, i - frame->first))
            continue;
        struct frame_state before = state;
        step_frame(&s->survey, frame, insn, &state);
        insn->row = frame_row(prog, insn->row, before.depth, pool, before.saved ? pool | LINK_BIT : 0);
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
    out->model.row = frame_row(prog, old->row, 0, pool, 0);
    ppc64_save_link(out, 0);
    emit(out, ppc64_make(prog, INSN_CALL), routine_entry(s, key, frame->block));
    out->model.row = frame_row(prog, old->row, 0, pool, pool | LINK_BIT);
    if (!key.size)
        emit_word(out, d_form(OP_STD, PPC_SP, PPC_SP, -frame->size) | UPDATES);
    for (u32 i = 0; i < length; i++)
        if (!(replaced >> i & 1))
            emit_inside(out, frame, old[i], frame->is_early >> i & 1);
    splice(frame->block, frame->first, length, out);
}

/* Epilogues. */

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
    out->model.row = frame_row(prog, last.row, frame->size, pool, pool | LINK_BIT);
    emit_word(out, d_form(OP_ADDI, PPC_SP, PPC_SP, frame->size));
    out->model.row = frame_row(prog, last.row, 0, pool, pool | LINK_BIT);
    if (e->returns) {
        emit(out, ppc64_make(prog, INSN_JUMP), routine_entry(s, restoring_key(frame), block));
    } else {
        /* Before a tail call the loads only come together, in one order, for the outliner to find. */
        if (e->restores) {
            emit_slots(out, OP_LD, frame->count);
            emit_word(out, MTLR);
            out->model.row = frame_row(prog, last.row, 0, pool, 0);
        }
        emit(out, last.form, last.target);
    }
    splice(block, e->first, length, out);
}

static void count_gains(struct sharer *s)
{
    for_each(c, &s->candidates) {
        float plain = MAX(prologue_gain(s, c, false), 0);
        routine_for(s, saving_key(s, &c->frame, false))->gain += plain;
        routine_for(s, saving_key(s, &c->frame, true))->gain += MAX(prologue_gain(s, c, true), 0);
        struct epilogue e;
        for_each_block(block, c->frame.function)
            if (find_epilogue(s->prog, &c->frame, block, &e) && e.returns)
                routine_for(s, restoring_key(&c->frame))->gain += MAX(epilogue_gain(&c->frame, block), 0);
    }

    /* Where the plain routine will exist, one that makes the frame earns only the difference. */
    for_each(c, &s->candidates)
        if (pays(s, saving_key(s, &c->frame, false)))
            routine_for(s, saving_key(s, &c->frame, true))->gain -= MAX(prologue_gain(s, c, false), 0);
}

static void share_prologue(struct sharer *s, const struct candidate *c)
{
    const struct frame *frame = &c->frame;
    bool makes_frame = pays(s, saving_key(s, frame, true));
    struct routine_key key = saving_key(s, frame, makes_frame);
    bool shares = pays(s, key) && prologue_gain(s, c, makes_frame) > 0;
    struct renaming renaming = renaming_for(s->prog, c, c->copied);
    if (!shares || !can_rename(s->prog, frame, &renaming) || !may_change(s->run, "prologues"))
        return;
    for_each_block(block, frame->function)
        if (!block->is_data)
            rename_in_block(s, frame, block, &renaming);
    replace_prologue(s, c, key);
}

static void share_epilogues(struct sharer *s, const struct frame *frame)
{
    struct epilogue e;
    for_each_block(block, frame->function) {
        if (block->is_data || !find_epilogue(s->prog, frame, block, &e))
            continue;
        bool is_better =
            e.returns ? pays(s, restoring_key(frame)) && epilogue_gain(frame, block) > 0 : e.first + 2 < block->count;
        if (is_better && may_change(s->run, "epilogues"))
            replace_epilogue(s, frame, block, &e);
    }
}

void ppc64_share_frames(struct pass_run *run)
{
    struct program *prog = run->prog;
    struct sharer s = { run, prog, begin_survey(prog), .out.prog = prog,
                        .last_in_section = allocate(prog->elf.sections.count, sizeof(struct function *)) };
    find_candidates(&s);
    choose_copies(&s);
    count_gains(&s);
    for_each(c, &s.candidates) {
        share_prologue(&s, c);
        share_epilogues(&s, &c->frame);
    }
    end_survey(&s.survey);
    free_interner(&s.routine_ids);
    free(s.routines.at);
    free(s.candidates.at);
    free(s.last_in_section);
    free(s.out.insns.at);
}
