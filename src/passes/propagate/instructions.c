/* The steps for a block's instructions, and the chances to improve them. */
#include "passes/propagate/translator.h"

/* The instruction at hand. */
struct site {
    const struct insn *insn;
    const struct form *form;
    u32 block, index;
};

static void add_chance(struct translator *t, const struct site *site, enum chance_kind kind, u32 key, u32 previous)
{
    push(&t->out.chances, (struct chance){ site->block, site->index, key, previous, kind });
}

static const struct fact *fact_in(const struct translator *t, unsigned reg)
{
    return &t->facts.at[definition_of(&t->reaching, reg)];
}

static bool may_know_inputs(const struct translator *t, const struct form *form)
{
    regset reads = form->reads & t->traced;
    if (any_reg(reads & ~t->reaching.defined))
        return false;
    for_each_reg(reg, reads)
        if (t->facts.at[t->reaching.current[reg]].key == ANYTHING)
            return false;
    return true;
}

/* Returns the key of its first output. */
static u32 add_action(struct translator *t, const struct site *site, u32 output_count, u32 cell)
{
    struct batch *out = &t->out;
    struct action action = { site->insn->form, site->insn->target, out->inputs.count, .cell = cell,
                             .output_count = output_count };
    regset reads = site->form->reads & t->p->followed;
    for_each_reg(reg, reads)
        push(&out->inputs, key_in(t, reg));
    if (cell != ANYTHING && site->form->flags & FORM_LOADS)
        push(&out->inputs, cell);
    action.input_count = out->inputs.count - action.inputs;
    for (u32 i = 0; i < output_count; i++)
        action.outputs = draft_key(t) - i;
    push(&out->actions, action);
    push(&out->steps, (struct draft){ .when = t->passages.at[t->node].key, .to = ANYTHING });
    return action.outputs;
}

/* For an instruction that writes one register, before that is defined anew. */
static void note_result(struct translator *t, const struct site *site, u32 key)
{
    const struct form *form = site->form;
    if (key == ANYTHING || !same_regs(form->writes & t->traced, reg_bit(form->dest)) ||
        !has_reg(t->prog->arch->semantics->general, form->dest))
        return;
    u32 previous = key_in(t, form->dest);
    if (any_reg(form->reads) || form->flags & FORM_LOADS)
        add_chance(t, site, CHANCE_RESULT, key, previous);
    else if (previous != ANYTHING && !are_different_numbers(t, key, previous))
        add_chance(t, site, CHANCE_CONSTANT, key, previous);
}

/* Each register after the first takes the next key, if the first has one. */
static void define_results(struct translator *t, regset writes, struct fact fact)
{
    for_each_reg(reg, writes) {
        define(t, reg, fact);
        fact = (struct fact){ .key = fact.key == ANYTHING ? ANYTHING : fact.key + 1 };
    }
}

/* A register that may hold anything gets a definition only when we must tell what it holds from something else. */
static u32 identify(struct translator *t, unsigned reg)
{
    return has_reg(t->reaching.defined, reg) ? t->reaching.current[reg] : define(t, reg, (struct fact){});
}

static void add_move(struct translator *t, const struct site *site)
{
    unsigned dest = first_reg(site->form->writes);
    u32 source = identify(t, site->form->base);
    if (definition_of(&t->reaching, dest) == source)
        add_chance(t, site, CHANCE_REPEAT, ANYTHING, ANYTHING);
    else
        note_result(t, site, key_of(t, source));
    set_definition(&t->reaching, dest, source);
}

/* What the instruction makes, but for its key. */
static struct fact describe(struct translator *t, const struct site *site)
{
    struct fact fact = { .form = site->insn->form, .target = site->insn->target };
    u32 count = 0;
    for_each_reg(reg, site->form->reads) {
        if (count == MAX_INPUTS || !has_reg(t->traced, reg))
            return (struct fact){};
        fact.inputs[count++] = identify(t, reg);
    }
    return fact;
}

/* Whether the registers that it writes still hold what the same instruction made of the same inputs. */
static bool is_repeat(const struct translator *t, const struct form *form, const struct fact *fact)
{
    u32 id = definition_of(&t->reaching, first_reg(form->writes));
    const struct fact *earlier = &t->facts.at[id];
    if (earlier->form != fact->form || !fact->form || earlier->target != fact->target ||
        memcmp(earlier->inputs, fact->inputs, sizeof fact->inputs) != 0)
        return false;
    for_each_reg(reg, form->writes)
        if (definition_of(&t->reaching, reg) != id++)
            return false;
    return true;
}

static void add_address(struct translator *t, const struct site *site, struct fact *fact)
{
    u8 high;
    if (count_regs(site->form->writes) != 1 || kind_of(site->insn->target) == TARGET_TABLE ||
        !t->prog->arch->semantics->uses_target(site->form, &high))
        return;
    fact->is_address = is_in_constant_data(t->p, site->insn->target);
    if (high == NO_REG) {
        fact->key = draft_key(t);
        push(&t->out.seeds, (struct seed){ fact->key, taken_address(t->prog, site->insn) });
    } else if (may_know_inputs(t, site->form)) {
        fact->key = add_action(t, site, 1, ANYTHING);
    }
}

static void add_pure(struct translator *t, const struct site *site)
{
    const struct form *form = site->form;
    struct fact fact = describe(t, site);
    if (is_repeat(t, form, &fact)) {
        add_chance(t, site, CHANCE_REPEAT, ANYTHING, ANYTHING);
        return;
    }

    if (form->field) {
        add_address(t, site, &fact);
    } else if (!any_reg(form->reads) && form->dest != NO_REG) {
        u32 key = t->common->number_keys[site->insn->form];
        note_result(t, site, key);
        define_results(t, form->writes, fact);
        t->facts.at[t->reaching.current[form->dest]].key = key;
        return;
    } else if (may_know_inputs(t, form)) {
        fact.key = add_action(t, site, count_regs(form->writes), ANYTHING);
        fact.is_address = form->flags & FORM_ADDS && fact_in(t, form->base)->is_address;
    }
    note_result(t, site, fact.key);
    define_results(t, form->writes, fact);
}

static void add_load(struct translator *t, const struct site *site)
{
    const struct form *form = site->form;
    u32 cell = form->field ? global_key(t->p, site->insn) : ANYTHING;
    bool is_constant = form->field ? is_in_constant_data(t->p, site->insn->target) : fact_in(t, form->base)->is_address;
    if ((cell == ANYTHING && !is_constant) || !any_reg(form->writes) || form->step ||
        any_reg(form->writes & ~t->p->followed) || !may_know_inputs(t, form)) {
        t->reaching.defined &= ~form->writes;
        return;
    }
    u32 key = add_action(t, site, count_regs(form->writes), cell);
    if (cell == ANYTHING)
        note_result(t, site, key);
    define_results(t, form->writes, (struct fact){ .key = key });
}

static void add_store(struct translator *t, const struct site *site)
{
    u32 cell = site->form->field ? global_key(t->p, site->insn) : ANYTHING;
    if (cell != ANYTHING)
        add_action(t, site, 0, cell);
}

static void add_branch(struct translator *t, const struct site *site)
{
    const struct block *block = t->flow.nodes.at[t->node].block, *next = fall_through(t->prog, block);
    if (any_reg(site->form->writes) || !any_reg(site->form->reads & t->traced) || !may_know_inputs(t, site->form))
        return;
    struct passage *passage = &t->passages.at[t->node];
    *passage = (struct passage){ passage->key, add_action(t, site, 2, ANYTHING), branch_target_id(t->prog, site->insn),
                                 next ? next->id : 0 };
    add_chance(t, site, CHANCE_BRANCH, passage->outcomes, ANYTHING);
}

static void add_indirect(struct translator *t, const struct site *site)
{
    if (!site->form->flags && !site->insn->target && key_in(t, site->form->base) != ANYTHING)
        add_chance(t, site, CHANCE_CALL, key_in(t, site->form->base), ANYTHING);
}

static void add_call(struct translator *t, const struct site *site)
{
    const struct block *callee = branch_target(t->prog, site->insn);
    if (callee)
        enter(t, t->passages.at[t->node].key, callee->id);
    else if (site->form->kind == INSN_CALL_INDIRECT)
        add_indirect(t, site);

    regset lost = may_spoil(t->prog, t->p->liveness, t->common->wild_functions, site->insn);
    unsigned result = result_register(t->prog->arch);
    t->reaching.defined &= ~lost;
    t->setups = NO_REGS;
    if (callee && has_reg(lost, result) && !(site->form->flags & FORM_CONDITIONAL))
        define(t, result, (struct fact){ .key = t->p->result_keys[callee->function->id] });
}

/* For an instruction that leaves nothing known in what it writes. */
static void add_other(struct translator *t, const struct site *site)
{
    const struct form *form = site->form;
    if (saves_context(t->prog, site->insn))
        draft_copy(t, ALWAYS, ANYTHING, t->p->result_keys[t->flow.function->id]);
    if (form->kind == INSN_PLAIN && (form->flags & ~FORM_INDEXED) == FORM_STORES)
        add_store(t, site);
    else if (form->kind == INSN_JUMP_INDIRECT)
        add_indirect(t, site);
    else if (ends_block(form) && form->flags == FORM_CONDITIONAL)
        add_branch(t, site);
    t->reaching.defined &= ~form->writes;
}

void translate_block(struct translator *t, const struct block *block)
{
    const struct arch *arch = t->prog->arch;
    bool has_zeroing = false;
    t->setups = NO_REGS;
    for (u32 i = 0; i < block->count; i++) {
        const struct form *form = form_of(t->prog, &block->insns[i]);
        struct site site = { &block->insns[i], form, block->id, i };
        t->setups &= ~(form->reads | form->writes);
        if (is_pure(arch, form)) {
            if (is_move(form) && has_reg(t->traced, form->base))
                add_move(t, &site);
            else
                add_pure(t, &site);
            t->setups |= form->writes;
            has_zeroing = has_zeroing || (!any_reg(form->reads & ~form->writes) && is_zeroing(arch, form));
        } else if (form->kind == INSN_PLAIN && (form->flags & ~FORM_INDEXED) == FORM_LOADS) {
            add_load(t, &site);
        } else if (is_call(form)) {
            add_call(t, &site);
        } else {
            add_other(t, &site);
        }
    }
    if (has_zeroing)
        find_wipes(t->p, block, &t->out.wipes);
}
