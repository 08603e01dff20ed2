/* Reduces both versions of a function to what they do to registers, by pairing each definition of the output with the
 * one at its origin. A value that comes from another function counts only if it was always live: passes delete
 * arguments and results that nothing reads. */
#include "arch.h"
#include "dwarf/whereabouts/parts.h"
#include "ir/history.h"
#include "semantics.h"
#include "support/bitset.h"

static int compare_with_point(const void *origin, const void *point)
{
    return COMPARE(*(const u32 *)origin, ((const struct point *)point)->origin);
}

struct point *input_point(const struct comparison *c, u32 origin)
{
    if (!origin || !c->input.points.count)
        return nullptr;
    return bsearch(&origin, c->input.points.at, c->input.points.count, sizeof(struct point), compare_with_point);
}

static void add_spoil(struct version *v, regset regs)
{
    if (any_reg(regs))
        push(&v->effects, (struct effect){ EFFECT_SPOIL, .regs = regs });
}

/* Frames are built anew, so the stack and frame pointers are followed by their values. Returns the other results. */
static regset add_stack_effect(const struct arch *arch, struct version *v, const struct form *form)
{
    unsigned sp = arch->stack_pointer, fp = arch->semantics->frame_pointer;
    if (is_call(form))
        return arch->results;
    if ((form->flags & FORM_ADDS) &&
        ((form->base == sp && (form->dest == sp || form->dest == fp)) || (form->base == fp && form->dest == sp))) {
        push(&v->effects, (struct effect){ EFFECT_ADD, form->base, form->dest, .offset = form->offset });
        return form->writes & ~reg_bit(form->dest);
    }
    if (form->step && form->base == sp) {
        push(&v->effects, (struct effect){ EFFECT_ADD, sp, sp, .offset = form->step });
        return form->writes & ~reg_bit(sp);
    }
    return form->writes;
}

/* Sets as[r] to the register that the old form wrote in place of r, for those that were renamed. */
static void find_renaming(const struct arch *arch, const struct form *old, const struct form *new, u8 *as)
{
    struct operands before = arch->semantics->operands(old), after = arch->semantics->operands(new);
    bool is_alike = before.count == after.count;
    for (u32 i = 0; i < before.count && is_alike; i++)
        is_alike = before.at[i].is_written == after.at[i].is_written;
    for (u32 i = 0; i < before.count && is_alike; i++)
        if (after.at[i].is_written && has_reg(new->writes, after.at[i].reg))
            as[after.at[i].reg] = before.at[i].reg;
    if (!is_alike && old->dest != NO_REG && new->dest != NO_REG)
        as[new->dest] = old->dest;
}

static void add_results(struct comparison *c, struct past_insn insn, enum effect_kind kind)
{
    const struct arch *arch = c->prog->arch;
    const struct form *form = &c->prog->forms.at[insn.form];
    regset results = add_stack_effect(arch, &c->output, form), unpaired = results;
    struct point *point = any_reg(results) ? input_point(c, insn.origin) : nullptr;
    const struct form *old = point ? &c->prog->forms.at[point->form] : nullptr;
    if (!old || is_call(old) != is_call(form)) {
        add_spoil(&c->output, results);
        return;
    }

    u8 as[MAX_REGS];
    for_each_reg(reg, form->writes | results)
        as[reg] = reg;
    if (old != form && !insn.is_lent && old->kind == INSN_PLAIN && form->kind == INSN_PLAIN)
        find_renaming(arch, old, form, as);
    for_each_reg(reg, results)
        if (is_call(old) || has_reg(old->writes, as[reg])) {
            push(&c->output.effects, (struct effect){ kind, as[reg], reg, .origin = insn.origin });
            point->kept |= reg_bit(as[reg]);
            unpaired &= ~reg_bit(reg);
        }
    add_spoil(&c->output, unpaired);
}

static void add_output_insn(struct comparison *c, const struct insn *insn, regset live)
{
    const struct program *prog = c->prog;
    struct past_insns shared = shared_by(prog, insn);
    if (!shared.count)
        add_results(c, past_insn(prog, insn), EFFECT_DEFINE);
    if (!is_call(form_of(prog, insn)))
        return;

    const struct block *callee = branch_target(prog, insn);
    regset kept = live & ~(callee ? prog->history->dead_on_return.at[callee->function->id] : NO_REGS);
    regset written = may_write(c->liveness, insn) & ~prog->arch->preserved;
    if (!shared.count) {
        kept &= prog->arch->results;
        written |= prog->arch->results;
    }
    enum effect_kind kind = EFFECT_DEFINE;
    for_each(past, &shared) {
        add_results(c, *past, kind);
        const struct form *form = &prog->forms.at[past->form];
        written |= is_call(form) ? prog->arch->results : form->writes;
        kind = ends_block(form) ? EFFECT_MAY_DEFINE : kind;
    }
    add_spoil(&c->output, written & ~kept & ~reg_bit(prog->arch->stack_pointer));
}

static void add_input_insn(struct comparison *c, const struct point *point)
{
    const struct form *form = &c->prog->forms.at[point->form];
    regset results = add_stack_effect(c->prog->arch, &c->input, form);
    regset kept = results & point->kept;
    for_each_reg(reg, kept)
        push(&c->input.effects, (struct effect){ EFFECT_DEFINE, reg, reg, .origin = point->origin });
    regset expanded = is_call(form) ? written_by_expansion(c->prog, point->origin) : NO_REGS;
    add_spoil(&c->input, (results & ~kept) | expanded);
}

/* Returns false if the mark is an instruction. */
static bool add_flow(struct version *v, const struct mark *mark, regset on_entry)
{
    if (mark->form == MARK_NODE)
        push(&v->nodes, v->effects.count);
    else if (mark->form == MARK_EDGE)
        push(&v->effects, (struct effect){ EFFECT_EDGE, .node = mark->origin });
    else if (mark->form == MARK_ENTRY)
        push(&v->effects, (struct effect){ EFFECT_ENTER, .regs = on_entry });
    return mark->form >= MARK_EDGE;
}

static void find_live(struct comparison *c, const struct function *function)
{
    c->live.count = 0;
    for (const struct block *block = function->first; block; block = next_in_whole(block)) {
        u32 first = c->live.count;
        extend(&c->live, first + block->count);
        regset live = live_out(c->liveness, block);
        for (u32 i = block->count; i--;) {
            c->live.at[first + i] = live;
            live = live_before(c->liveness, &block->insns[i], live);
        }
    }
}

static void find_output_effects(struct comparison *c, const struct function *function)
{
    struct sketches *s = c->output_sketches;
    struct version *v = &c->output;
    s->marks.count = v->effects.count = v->nodes.count = v->points.count = 0;
    add_sketch(s, c->prog, function);
    find_live(c, function);
    const struct block *block = function->first;
    u32 index = 0;
    for_each(mark, &s->marks) {
        bool has_callers = mark->form == MARK_ENTRY && test_bit(s->is_called, mark->origin);
        if (add_flow(v, mark, has_callers ? ~c->prog->history->dead_at_start.at[mark->origin] : ALL_REGS))
            continue;
        for (; index == block->count; index = 0)
            block = next_in_whole(block);
        push(&v->points, (struct point){ mark->origin, v->nodes.count - 1, v->effects.count, .form = mark->form });
        add_output_insn(c, &block->insns[index++], c->live.at[v->points.count - 1]);
    }
    push(&v->nodes, v->effects.count);
}

void find_effects(struct comparison *c, const struct function *function)
{
    const struct sketches *s = c->input_sketches;
    const struct mark *first = s->marks.at + s->starts.at[function->id], *end = s->marks.at + s->ends.at[function->id];
    struct version *v = &c->input;
    v->effects.count = v->nodes.count = v->points.count = 0;
    for (const struct mark *mark = first; mark < end; mark++)
        if (mark->form < MARK_EDGE)
            push(&v->points, (struct point){ mark->origin, .form = mark->form });

    find_output_effects(c, function);

    struct point *point = v->points.at;
    for (const struct mark *mark = first; mark < end; mark++) {
        if (add_flow(v, mark, ALL_REGS))
            continue;
        point->node = v->nodes.count - 1;
        point->effect = v->effects.count;
        add_input_insn(c, point++);
    }
    push(&v->nodes, v->effects.count);
}
