#include "check/snapshot.h"

#include "arch.h"
#include "ir/slices.h"
#include "semantics.h"
#include "support/bitset.h"

i32 stack_growth(const struct program *prog, u32 id)
{
    const struct form *form = &prog->forms.at[id];
    if (form->base != prog->arch->stack_pointer || !has_reg(form->writes, form->base))
        return 0;
    return form->flags & FORM_ADDS ? -form->offset : -form->step;
}

static void note_shift(struct snapshot *s, u32 form)
{
    extend(&s->by_form, form + 1);
    s->by_form.at[form] = (struct step){ STEP_SHIFT, .form = form };
}

static void find_shifts(struct snapshot *s)
{
    struct program *prog = s->prog;
    const struct arch *arch = prog->arch;
    struct emitter probe = { .prog = prog };
    for (unsigned where = 0; where <= ON_STACK; where++)
        if ((where == ON_STACK || (where == PAST_RED_ZONE && arch->skips_red_zone) ||
             (where < PAST_RED_ZONE && has_reg(arch->temporaries, where))) &&
            arch->save_link(&probe, where))
            arch->restore_link(&probe, where);
    for_each(insn, &probe.insns)
        note_shift(s, insn->form);
    for (u32 id = 1; id < prog->forms.count && arch->thunk_forms; id++) {
        u32 guard = is_call(&prog->forms.at[id]) ? arch->thunk_forms(prog, id, true).guard : 0;
        if (guard)
            note_shift(s, guard);
    }
    free(probe.insns.at);
}

static struct step branch_step(struct program *prog, u32 form)
{
    const struct arch *arch = prog->arch;
    u32 near = arch->resize_jump ? arch->resize_jump(prog, form, false) : 0;
    form = near ? near : form;

    /* Inverting twice drops the hints. */
    u32 opposite = arch->semantics->invert(prog, form);
    u32 same = opposite ? arch->semantics->invert(prog, opposite) : form;
    bool is_inverted = opposite && opposite < same;
    return (struct step){ STEP_BRANCH, is_inverted, .form = is_inverted ? opposite : same };
}

/* STEP_STOP for one that takes no step. The output check sees to landings. */
static struct step classify(struct program *prog, u32 id)
{
    const struct form *form = &prog->forms.at[id];
    struct step step = { is_terminator(form) ? STEP_LAST : STEP_PLAIN, .form = id };
    if (form->kind == INSN_JUMP && !is_terminator(form))
        return branch_step(prog, id);
    if (form->kind == INSN_JUMP && !any_reg(form->writes))
        step.kind = STEP_GOTO;
    else if (form->kind == INSN_CALL && !(form->flags & FORM_CONDITIONAL))
        step.kind = STEP_CALL;
    else if (form->kind == INSN_RETURN && is_terminator(form))
        step.kind = STEP_RETURN;
    else if (form->kind == INSN_DATA || form->kind == INSN_NOP || is_landing(form))
        step.kind = STEP_STOP;
    return step;
}

static void classify_forms(struct snapshot *s)
{
    for (u32 id = 1; id < s->prog->forms.count; id++) {
        extend(&s->by_form, id + 1);
        if (!s->by_form.at[id].form)
            s->by_form.at[id] = classify(s->prog, id);
    }
}

/* Returns the index after its last step. */
static u32 add_block(const struct snapshot *s, const struct block *block, u32 index)
{
    const struct program *prog = s->prog;
    target veneer = prog->arch->veneer_target ? prog->arch->veneer_target(prog, block) : 0;
    s->starts[block->id] = index;
    if (veneer && kind_of(veneer) == TARGET_BLOCK) {
        s->steps.at[index] = (struct step){ STEP_GOTO, .to = veneer };
        return index + 1;
    }
    for_each_insn(insn, block) {
        struct step step = s->by_form.at[insn->form];
        step.to = insn->target;
        if (step.kind == STEP_GOTO && kind_of(step.to) != TARGET_BLOCK)
            step = (struct step){ STEP_LAST, .to = step.to };
        s->steps.at[index] = step;
        index += step.kind != STEP_STOP;
    }
    const struct block *next = fall_through(prog, block);
    s->steps.at[index] = (struct step){ next ? STEP_GOTO : STEP_STOP, .to = next ? next->id : 0 };
    return index + 1;
}

struct recorder {
    struct snapshot *snapshot;
    u32 *firsts;    /* By slice: where its steps go. */
    u64 *passes_on; /* By block: its first step is a goto. */
};

static void count_steps(void *context, const struct slice *slice)
{
    u32 count = 0;
    for_each_function_in(function, slice)
        for_each_block(block, function)
            count += block->count + 1;
    ((struct recorder *)context)->firsts[slice->index + 1] = count;
}

static void add_slice(void *context, const struct slice *slice)
{
    const struct recorder *r = context;
    u32 index = r->firsts[slice->index];
    for_each_function_in(function, slice)
        for_each_block(block, function) {
            u32 first = index;
            index = add_block(r->snapshot, block, index);
            if (r->snapshot->steps.at[first].kind == STEP_GOTO)
                set_shared_bit(r->passes_on, block->id);
        }
}

/* A row of jumps may be long, so its jumps learn where it ends. An endless one is as good as a stop. */
static void shorten_row(const struct snapshot *s, u32 at)
{
    struct step *steps = s->steps.at;
    u32 last = 0, hops = 0;
    for (u32 end = at, milestone = 0; steps[end].kind == STEP_GOTO; end = s->starts[last]) {
        last = end == milestone ? 0 : steps[end].to;
        milestone = hops & (hops + 1) ? milestone : end;
        hops++;
    }
    while ((hops > 2 || !last) && steps[at].kind == STEP_GOTO && steps[at].to != last) {
        u32 next = s->starts[steps[at].to];
        steps[at].to = last;
        at = next;
    }
}

struct snapshot *take_snapshot(struct program *prog, enum sharing sharing)
{
    if (prog->is_unchecked)
        return nullptr;
    struct snapshot *s = allocate(1, sizeof *s);
    *s = (struct snapshot){ prog, sharing, .starts = allocate(prog->blocks.count, sizeof(u32)),
                            .block_count = prog->blocks.count };
    if (sharing == BY_CALLS)
        find_shifts(s);
    classify_forms(s);

    struct recorder r = { s, allocate(slice_limit(prog) + 1, sizeof(u32)), new_bitset(prog->blocks.count) };
    push(&s->steps, (struct step){ .kind = STEP_STOP });
    r.firsts[0] = s->steps.count;
    for_each_slice(prog, count_steps, &r);
    for (u32 i = 0; i < slice_limit(prog); i++)
        r.firsts[i + 1] += r.firsts[i];
    reserve(&s->steps, r.firsts[slice_limit(prog)]);
    for_each_slice(prog, add_slice, &r);
    for_each_bit(id, r.passes_on, s->block_count)
        shorten_row(s, s->starts[id]);
    free(r.firsts);
    free(r.passes_on);
    return s;
}

void free_snapshot(struct snapshot *s)
{
    free(s->steps.at);
    free(s->starts);
    free(s->by_form.at);
    free(s);
}
