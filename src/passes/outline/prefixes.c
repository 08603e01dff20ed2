/* Measures each prefix of a repeat: what holds for it at every occurrence. */
#include "passes/outline/scales.h"

/* A system call may come back on another stack, or after a child has used this one. */
static bool can_be_called(const struct program *prog, const struct letter *letter, const struct form *form)
{
    const struct arch *arch = prog->arch;
    const struct block *callee = is_call(form) ? target_block(prog, letter->target) : nullptr;
    regset used = form->reads | (is_call(form) ? NO_REGS : form->writes);
    return !has_reg(used, arch->link_register) && !has_reg(form->writes, arch->stack_pointer) &&
           (letter->hop || !ends_block(form)) && !(is_call(form) && (form->flags & FORM_CONDITIONAL)) &&
           !(arch->call_depth && (form->flags & FORM_SYSCALL)) && !(callee && callee->function->frame_size);
}

/* Returns false if the letter cannot reach its site's frame from a body. */
static bool add_growth(const struct scales *s, u32 form, enum body_kind kind, u16 *growth)
{
    const struct program *prog = s->round->prog;
    u32 rebased = rebased_form(s->round, form, stack_shift(prog->arch, kind));
    if (rebased && prog->forms.at[rebased].size > prog->forms.at[form].size)
        *growth += prog->forms.at[rebased].size - prog->forms.at[form].size;
    return rebased;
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

void measure_prefixes(struct scales *s)
{
    struct program *prog = s->round->prog;
    const struct arch *arch = prog->arch;
    s->prefixes[0] = (struct prefix){ .can_rebase = s->round->stack_arguments };
    s->callable = s->depth;
    for (u32 i = 0; i < s->depth; i++)
        __builtin_prefetch(letter_form(s->text, s->model + i));
    s->is_prologue = arch->call_depth && letter_form(s->text, s->model)->step < 0;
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
        if (s->is_prologue ? !fits_prologue(arch, form) || any_reg(p->uses & arch->temporaries)
                           : !can_be_called(prog, letter, form))
            s->callable = MIN(s->callable, i);
        if (i >= s->callable || s->is_prologue)
            continue;

        /* The frame puts back what it saved, which the body must therefore leave alone. */
        if (any_reg(s->round->link_writes) &&
            any_reg(may_write(s->round->liveness, s->text->positions[s->model + i].insn) & s->round->link_writes))
            p->can_rebase = false;
        if (!add_growth(s, letter->form, BODY_PLAIN, &p->growth))
            s->callable = i;
        p->can_rebase = p->can_rebase && add_growth(s, letter->form, BODY_FRAMED, &p->framed_growth);
    }
    follow_hops(s);
}
