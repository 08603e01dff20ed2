/* The merge and the transfer function. The back end computes with numbers; addresses are handled here. */
#include "passes/propagate/propagate.h"

struct value merge_constants(struct value a, struct value b)
{
    return same_value(a, b) ? a : OVERDEFINED;
}

struct value taken_address(const struct program *prog, const struct insn *insn)
{
    unsigned field = form_of(prog, insn)->field;
    if (field_of(prog->arch, field)->part == PART_WHOLE)
        return address_value(insn->target);
    return (struct value){ VALUE_HIGH_PART, (u64)field << 32 | insn->target };
}

struct step_state {
    struct propagation *p;
    const struct action *action;
    const struct form *form;
    struct known known;
};

static struct value input(const struct step_state *s, unsigned reg)
{
    regset reads = s->form->reads & s->p->followed;
    if (!has_reg(reads, reg))
        return OVERDEFINED;
    return value_of(&s->p->solver, s->p->inputs.at[s->action->inputs + regs_below(reads, reg)]);
}

/* Returns false while any is undefined. */
static bool read_inputs(struct step_state *s)
{
    const u32 *key = s->p->inputs.at + s->action->inputs;
    s->known.regs = NO_REGS;
    s->known.has_loaded = false;
    for_each_reg(reg, s->form->reads & s->p->followed) {
        struct value value = value_of(&s->p->solver, *key++);
        if (value.kind == VALUE_UNDEFINED)
            return false;
        s->known.regs |= reg_bit(value.kind == VALUE_NUMBER ? reg : NO_REG);
        s->known.values[reg] = value.data;
    }
    return true;
}

static struct value offset_address(struct value address, i64 offset)
{
    offset += (i32)(address.data >> 32);
    if (address.kind != VALUE_ADDRESS || !fits_signed(offset, 32))
        return OVERDEFINED;
    return (struct value){ VALUE_ADDRESS, (u64)offset << 32 | (u32)address.data };
}

/* The address that the instruction accesses, or puts together from two parts. */
static struct value address_used(const struct step_state *s)
{
    const struct form *form = s->form;
    if (!form->field)
        return form->flags & FORM_INDEXED ? OVERDEFINED : offset_address(input(s, form->base), form->offset);

    u8 high;
    if (!s->p->prog->arch->semantics->uses_target(form, &high))
        return OVERDEFINED;
    struct value part = input(s, high);
    bool is_whole = high == NO_REG || (part.kind == VALUE_HIGH_PART && (u32)part.data == s->action->target);
    return is_whole ? address_value(s->action->target) : OVERDEFINED;
}

static struct value evaluate(const struct step_state *s, unsigned reg)
{
    u64 number;
    return s->p->prog->arch->semantics->evaluate(s->form, &s->known, reg, &number) ? number_value(number) : OVERDEFINED;
}

/* The one register that a load or store copies whole, or NO_REG. */
static unsigned moved_register(const struct step_state *s)
{
    u8 regs[MAX_MOVED];
    return s->p->prog->arch->semantics->moved_registers(s->form, regs) == 1 ? regs[0] : NO_REG;
}

static struct value loaded_value(struct step_state *s, unsigned reg)
{
    struct value address = address_used(s);
    if (address.kind != VALUE_ADDRESS)
        return OVERDEFINED;
    struct value contents =
        s->action->cell ? value_of(&s->p->solver, s->action->cell) : read_constant(s->p, address, s->form->width);
    if (contents.kind != VALUE_NUMBER)
        return moved_register(s) == reg || contents.kind == VALUE_UNDEFINED ? contents : OVERDEFINED;
    s->known.has_loaded = true;
    s->known.loaded = contents.data;
    return evaluate(s, reg);
}

static void run_store(const struct step_state *s)
{
    struct propagation *p = s->p;
    struct value value = moved_register(s) == NO_REG ? evaluate(s, NO_REG) : input(s, moved_register(s));
    if (value.kind == VALUE_NUMBER && s->form->width < sizeof value.data)
        value.data &= ((u64)1 << 8 * s->form->width) - 1;
    raise_key(&p->solver, s->action->cell, value);
    if (address_used(s).kind != VALUE_ADDRESS)
        raise_key(&p->solver, p->globals.section_keys[target_place(p->prog, s->action->target)->section], OVERDEFINED);
}

static void run_branch(const struct step_state *s)
{
    enum verdict verdict = s->p->prog->arch->semantics->decide(s->form, &s->known);
    if (verdict != VERDICT_NOT_TAKEN)
        mark_executable(&s->p->solver, s->action->outputs);
    if (verdict != VERDICT_TAKEN)
        mark_executable(&s->p->solver, s->action->outputs + 1);
}

static struct value result_in(struct step_state *s, unsigned reg)
{
    const struct form *form = s->form;
    if (form->flags & FORM_LOADS)
        return loaded_value(s, reg);
    if (form->field)
        return reg == form->dest ? address_used(s) : OVERDEFINED;
    if ((form->flags & FORM_ADDS) && input(s, form->base).kind == VALUE_ADDRESS)
        return address_used(s);
    return evaluate(s, reg);
}

/* Most actions get there at once, and are then told of each input in vain. */
static bool is_finished(const struct solver *solver, const struct action *action)
{
    for (u32 i = 0; i < action->output_count; i++)
        if (value_of(solver, action->outputs + i).kind != VALUE_OVERDEFINED)
            return false;
    return action->output_count;
}

void run_action(struct solver *solver, u32 action)
{
    struct step_state s; /* Too large to clear each time. */
    s.p = solver->client;
    s.action = &s.p->actions.at[action];
    s.form = &s.p->prog->forms.at[s.action->form];
    if (is_finished(solver, s.action) || !read_inputs(&s))
        return;
    if (s.form->flags & FORM_CONDITIONAL) {
        run_branch(&s);
    } else if (s.form->flags & FORM_STORES) {
        run_store(&s);
    } else {
        u32 key = s.action->outputs;
        for_each_reg(reg, s.form->writes & s.p->followed)
            raise_key(solver, key++, result_in(&s, reg));
    }
}
