/* Measures each prefix of a repeat: what holds for it at every occurrence. */
#include "passes/outline/scales.h"

enum { CANNOT_REACH = UINT8_MAX };

static u8 growth_in(struct program *prog, u32 form, enum body_kind kind)
{
    u32 rebased = rebased_form(prog, form, stack_shift(prog->arch, kind));
    return rebased ? MAX(prog->gists.at[rebased].size - prog->gists.at[form].size, 0) : CANNOT_REACH;
}

static struct growth growth_at(const struct scales *s, u32 position)
{
    struct growth *growth = &s->growths[s->text->symbols.at[position]];
    u32 form = letter_at(s->text, position)->form;
    if (!growth->is_known)
        *growth =
            (struct growth){ growth_in(s->round->prog, form, BODY_PLAIN),
                             s->round->stack_arguments ? growth_in(s->round->prog, form, BODY_FRAMED) : CANNOT_REACH,
                             true };
    return *growth;
}

static void follow_hops(struct scales *s)
{
    int open[LONGEST_REPEAT + 2]; /* Its running sum counts the hops that a cut would sever. */
    memset(open, 0, (s->depth + 2) * sizeof *open);
    for (u32 i = 0; i < s->depth; i++) {
        i32 hop = letter_at(s->text, s->model + i)->hop;
        i64 to = (i64)i + hop;
        if (!hop)
            continue;
        if (to < 0 || to > s->depth) {
            open[i + 1]++;
            continue;
        }
        s->prefixes[to].references++;
        s->prefixes[to].hops_to_end += hop > 0;
        open[MIN(i, to) + 1] += to != 0;
        open[hop > 0 ? to : i + 1] -= to != 0;
    }
    for (u32 length = 1; length <= s->depth; length++) {
        open[length] += open[length - 1];
        s->prefixes[length].is_closed = !open[length];
    }
}

void measure_prefixes(struct scales *s, u32 callable)
{
    struct program *prog = s->round->prog;
    const struct arch *arch = prog->arch;
    s->prefixes[0] = (struct prefix){ .can_rebase = s->round->stack_arguments };
    for (u32 i = 0; i < s->depth; i++)
        __builtin_prefetch(letter_form(s->text, s->model + i));
    s->is_prologue = starts_prologue(s->text, s->model);
    s->callable = s->is_prologue ? s->depth : MIN(s->depth, callable);
    for (u32 i = 0; i < s->depth; i++) {
        const struct letter *letter = letter_at(s->text, s->model + i);
        const struct form *form = &prog->forms.at[letter->form];
        struct prefix *p = &s->prefixes[i + 1];
        *p = s->prefixes[i];
        p->writes |= is_call(form) ? NO_REGS : form->writes;
        p->uses |= form->reads | form->writes;
        p->size += form->size;
        p->calls += is_call(form);
        p->may_fault |= may_throw(prog, form);
        p->names_stack |=
            has_reg(form->reads, arch->stack_pointer) && !is_call(form) && form->kind != INSN_RETURN && !form->step;
        p->names_stack |= form->kind != INSN_PLAIN && (form->flags & FORM_LOADS) && !form->field && arch->call_depth;
        p->depth -= form->base == arch->stack_pointer ? form->step : 0;
        if (s->is_prologue && (!fits_prologue(arch, form) || any_reg(p->uses & arch->temporaries)))
            s->callable = MIN(s->callable, i);
        if (i >= s->callable || s->is_prologue)
            continue;

        /* The frame puts back what it saved, which the body must therefore leave alone. */
        if (p->can_rebase && any_reg(s->round->link_writes) &&
            any_reg(may_write(s->round->liveness, s->text->positions[s->model + i].insn) & s->round->link_writes))
            p->can_rebase = false;
        struct growth growth =
            has_reg(form->reads, arch->stack_pointer) ? growth_at(s, s->model + i) : (struct growth){};
        s->callable = growth.plain == CANNOT_REACH ? i : s->callable;
        p->can_rebase &= growth.framed != CANNOT_REACH;
        p->growth += growth.plain;
        p->framed_growth += growth.framed;
    }
    follow_hops(s);
}
