/* Turns each function into steps for the solver. Most of a program plainly has no constant value, and that part gets no
 * key and no step. Likewise blocks share one key unless a branch between them might be decided. */
#include "passes/propagate/propagate.h"

/* What is known of a definition before solving. */
struct fact {
    u32 key;
    u32 root; /* The definition that it is a copy of, or itself. */
    bool is_address;
};

struct translator {
    struct propagation *p;
    struct solver *solver;
    struct flow flow;
    struct defuse form;
    u64 *entry_blocks, *open_blocks; /* The open ones may be entered by code that we do not follow. */
    u32 *entry_ids;                  /* By block. */
    u32_vec constant_keys;           /* By form. */
    regset arguments;

    struct function *function;
    vec(struct fact) facts; /* By definition. */
    u32_vec outcomes;       /* By node: the outputs of its branch, or 0. */
    block_vec successors;
};

static u32 constant_key(struct translator *t, struct value value)
{
    u32 key = new_key(t->solver);
    raise_key(t->solver, key, value);
    return key;
}

static u32 key_of(const struct translator *t, u32 definition)
{
    return t->facts.at[definition].key;
}

static u32 key_at_end(const struct translator *t, u32 node, unsigned reg)
{
    return key_of(t, definition_at_end(&t->form, node, reg));
}

static u32 block_key(const struct translator *t, u32 node)
{
    return t->p->block_keys[t->flow.nodes.at[node].block->id];
}

static void add_chance(struct translator *t, const struct site *site, struct chance chance)
{
    chance.block = t->flow.nodes.at[site->node].block->id;
    chance.insn = site->insn;
    push(&t->p->chances, chance);
}

/* Between functions */

/* Null if the block is open. Valid until the next call. */
static struct entry *entry_at(struct translator *t, struct block *block)
{
    struct propagation *p = t->p;
    if (test_bit(t->open_blocks, block->id))
        return nullptr;
    if (!t->entry_ids[block->id]) {
        struct entry entry = { .block = block,
                               .arguments = live_in(p->liveness, block) & t->arguments,
                               .key = new_key(t->solver),
                               .setups = p->setups.count };
        for_each_reg(reg, entry.arguments) {
            new_key(t->solver);
            push(&p->setups, 0);
        }
        t->entry_ids[block->id] = p->entries.count;
        push(&p->entries, entry);
    }
    return &p->entries.at[t->entry_ids[block->id]];
}

/* Whether the definition is an instruction of this node that has at most `use` as its use. */
static bool is_setup(const struct translator *t, u32 id, u32 node, bool has_use)
{
    const struct definition *definition = &t->form.definitions.at[id];
    const struct site *site = &t->form.sites.at[definition->site];
    return definition->kind == DEFINED_BY_INSN && site->node == node &&
           !(has_use ? t->form.uses.at[definition->last_use].previous : definition->last_use) &&
           is_pure(t->p->prog->arch, form_of(t->p->prog, site->insn));
}

/* By `call`, or if that is null, from the end of the node. */
static void enter(struct translator *t, u32 when, u32 node, const struct site *call, struct block *block)
{
    struct entry *entry = entry_at(t, block);
    if (!entry)
        return;
    add_edge(t->solver, when, entry->key);
    entry->calls++;
    u32 index = 0;
    for_each_reg(reg, entry->arguments) {
        u32 definition = call ? definition_used(&t->form, call, reg) : definition_at_end(&t->form, node, reg);
        t->p->setups.at[entry->setups + index++] += is_setup(t, definition, node, call);
        add_copy(t->solver, when, key_of(t, definition), entry->key + index);
    }
}

static void add_call(struct translator *t, const struct site *site)
{
    struct block *callee = branch_target(t->p->prog, site->insn);
    if (!callee)
        return;
    enter(t, block_key(t, site->node), site->node, site, callee);
    if (site->definition_count && !(form_of(t->p->prog, site->insn)->flags & FORM_CONDITIONAL))
        t->facts.at[site->definitions].key = t->p->result_keys[callee->function->id];
}

/* Instructions */

static void add_action(struct translator *t, const struct site *site, u32 outputs, u32 cell)
{
    struct propagation *p = t->p;
    u32 first = p->inputs.count;
    for_each_reg(reg, form_of(p->prog, site->insn)->reads & p->followed)
        push(&p->inputs, key_of(t, definition_used(&t->form, site, reg)));
    push(&p->inputs, form_of(p->prog, site->insn)->flags & FORM_LOADS ? cell : ANYTHING);
    add_step(t->solver, block_key(t, site->node), p->actions.count, p->inputs.at + first, p->inputs.count - first);
    p->inputs.count--;
    push(&p->actions, (struct action){ site->insn, first, outputs, cell });
}

static bool may_know_inputs(const struct translator *t, const struct site *site)
{
    for (u32 i = 0; i < site->use_count; i++)
        if (key_of(t, t->form.uses.at[site->uses + i].definition) == ANYTHING)
            return false;
    return true;
}

static void add_computation(struct translator *t, const struct site *site, u32 cell)
{
    for (u32 i = 0; i < site->definition_count; i++)
        t->facts.at[site->definitions + i].key = new_key(t->solver);
    add_action(t, site, key_of(t, site->definitions), cell);
}

/* For an instruction that reads no register and writes one. */
static u32 number_key(struct translator *t, u32 id)
{
    static const struct known nothing;
    const struct program *prog = t->p->prog;
    const struct form *form = &prog->forms.at[id];
    u64 number;
    if (!t->constant_keys.at[id] && prog->arch->semantics->evaluate(form, &nothing, form->dest, &number))
        t->constant_keys.at[id] = constant_key(t, number_value(number));
    return t->constant_keys.at[id];
}

static void add_address(struct translator *t, const struct site *site, const struct form *form)
{
    const struct program *prog = t->p->prog;
    struct fact *fact = &t->facts.at[site->definitions];
    u8 high;
    if (kind_of(site->insn->target) == TARGET_TABLE || !prog->arch->semantics->uses_target(form, &high))
        return;
    fact->is_address = is_in_constant_data(t->p, site->insn->target);
    if (high == NO_REG)
        fact->key = constant_key(t, taken_address(prog, site->insn));
    else if (may_know_inputs(t, site))
        add_computation(t, site, ANYTHING);
}

static void add_pure(struct translator *t, const struct site *site, const struct form *form)
{
    struct fact *fact = &t->facts.at[site->definitions];
    u32 base = form->flags & FORM_ADDS ? definition_used(&t->form, site, form->base) : 0;
    if (base && !form->offset) {
        *fact = t->facts.at[base];
    } else if (form->field) {
        if (site->definition_count == 1)
            add_address(t, site, form);
    } else if (!any_reg(form->reads) && form->dest != NO_REG) {
        t->facts.at[site->definitions + regs_below(form->writes, form->dest)].key = number_key(t, site->insn->form);
    } else if (may_know_inputs(t, site)) {
        add_computation(t, site, ANYTHING);
        fact->is_address = t->facts.at[base].is_address;
    }
}

static void add_access(struct translator *t, const struct site *site, const struct form *form)
{
    u32 cell = form->field ? global_key(t->p, site->insn) : ANYTHING;
    if (form->flags & FORM_STORES) {
        if (cell != ANYTHING)
            add_action(t, site, 0, cell);
        return;
    }
    bool is_constant = form->field ? is_in_constant_data(t->p, site->insn->target)
                                   : t->facts.at[definition_used(&t->form, site, form->base)].is_address;
    if ((cell != ANYTHING || is_constant) && site->definition_count && !form->step &&
        !any_reg(form->writes & ~t->p->followed) && may_know_inputs(t, site))
        add_computation(t, site, cell);
}

/* Whether the registers that it writes still hold what the same instruction made of the same inputs. */
static bool is_repeat(const struct translator *t, const struct site *site, const struct form *form)
{
    const struct definition *definitions = t->form.definitions.at;
    const struct fact *facts = t->facts.at;
    u32 replaced = definitions[site->definitions].replaces;
    if (!replaced || is_move(form))
        return replaced && facts[replaced].root == facts[site->definitions].root;

    const struct site *earlier = &t->form.sites.at[definitions[replaced].site];
    if (definitions[replaced].kind != DEFINED_BY_INSN || earlier->insn->form != site->insn->form ||
        earlier->insn->target != site->insn->target || count_regs(form->reads) != site->use_count)
        return false;
    for (u32 i = 0; i < site->definition_count; i++)
        if (definitions[site->definitions + i].replaces != earlier->definitions + i)
            return false;
    const struct use *uses = t->form.uses.at;
    for (u32 i = 0; i < site->use_count; i++)
        if (facts[uses[site->uses + i].definition].root != facts[uses[earlier->uses + i].definition].root)
            return false;
    return true;
}

static void note_result(struct translator *t, const struct site *site, const struct form *form)
{
    if (!has_reg(t->p->prog->arch->semantics->general, form->dest))
        return;
    u32 id = site->definitions + regs_below(form->writes, form->dest);
    u32 previous = key_of(t, t->form.definitions.at[id].replaces);
    if (key_of(t, id) != ANYTHING && (previous != ANYTHING || any_reg(form->reads) || form->flags & FORM_LOADS) &&
        site->definition_count == 1)
        add_chance(t, site, (struct chance){ CHANCE_RESULT, .key = key_of(t, id), .previous = previous });
}

static void add_branch(struct translator *t, const struct site *site, const struct form *form)
{
    if (any_reg(form->writes) || !site->use_count || !may_know_inputs(t, site))
        return;
    u32 taken = t->outcomes.at[site->node] = new_key(t->solver);
    new_key(t->solver);
    add_action(t, site, taken, ANYTHING);
    add_chance(t, site, (struct chance){ CHANCE_BRANCH, .key = taken });
}

static void add_indirect(struct translator *t, const struct site *site, const struct form *form)
{
    u32 callee = key_of(t, definition_used(&t->form, site, form->base));
    if (callee != ANYTHING && !form->flags && !site->insn->target)
        add_chance(t, site, (struct chance){ CHANCE_CALL, .key = callee });
}

static void add_site(struct translator *t, const struct site *site)
{
    const struct form *form = form_of(t->p->prog, site->insn);
    unsigned access = form->flags & ~FORM_INDEXED;
    if (saves_context(t->p->prog, site->insn))
        raise_key(t->solver, t->p->result_keys[t->function->id], OVERDEFINED);
    if (is_pure(t->p->prog->arch, form)) {
        add_pure(t, site, form);
        if (is_repeat(t, site, form))
            add_chance(t, site, (struct chance){ .kind = CHANCE_REPEAT });
        else
            note_result(t, site, form);
    } else if (form->kind == INSN_PLAIN && (access == FORM_LOADS || access == FORM_STORES)) {
        add_access(t, site, form);
        if (access == FORM_LOADS && !(form->field && global_key(t->p, site->insn)))
            note_result(t, site, form);
    } else if (form->kind == INSN_CALL) {
        add_call(t, site);
    } else if (form->kind == INSN_CALL_INDIRECT || form->kind == INSN_JUMP_INDIRECT) {
        add_indirect(t, site, form);
    } else if (ends_block(form) && form->flags == FORM_CONDITIONAL) {
        add_branch(t, site, form);
    }
}

/* Blocks and edges */

/* The key that is executable if control can pass from a node to a block. */
static u32 edge_key(const struct translator *t, u32 from, const struct block *to)
{
    const struct block *block = t->flow.nodes.at[from].block;
    u32 outcomes = t->outcomes.at[from];
    if (!outcomes || to->is_pad)
        return block_key(t, from);
    bool by_branch = branch_target(t->p->prog, last_insn(block)) == to, by_fall = fall_through(t->p->prog, block) == to;
    return by_branch == by_fall ? block_key(t, from) : outcomes + by_fall;
}

static bool is_forward(const struct translator *t, u32 from, u32 to)
{
    return t->flow.nodes.at[from].rank < t->flow.nodes.at[to].rank;
}

/* A block may share its key with the edges that lead to it if they agree. It is then no less executable than any block
 * that it dominates, but a back edge from elsewhere needs an edge in the solver, which would raise the shared key. That
 * only loses precision. */
static u32 choose_block_key(struct translator *t, u32 node)
{
    struct block *block = t->flow.nodes.at[node].block;
    if (test_bit(t->open_blocks, block->id))
        return ALWAYS;
    u32 key = UINT32_MAX;
    bool agree = true;
    for_each_predecessor(from, &t->flow, node) {
        if (*from == ROOT)
            return entry_at(t, block)->key;
        if (!is_forward(t, *from, node))
            continue;
        u32 edge = edge_key(t, *from, block);
        if (edge == ALWAYS)
            return ALWAYS;
        agree &= key == UINT32_MAX || key == edge;
        key = edge;
    }
    return agree ? key : new_key(t->solver);
}

static u32 choose_merge_key(struct translator *t, u32 node, unsigned reg)
{
    struct block *block = t->flow.nodes.at[node].block;
    for_each_predecessor(from, &t->flow, node) {
        if (*from == ROOT) {
            const struct entry *entry = entry_at(t, block);
            return entry ? entry->key + 1 + regs_below(entry->arguments, reg) : ANYTHING;
        }
        if (is_forward(t, *from, node) && key_at_end(t, *from, reg) == ANYTHING &&
            edge_key(t, *from, block) == block_key(t, node))
            return ANYTHING;
    }
    return new_key(t->solver);
}

static void add_node(struct translator *t, u32 node)
{
    const struct span *span = &t->form.spans.at[node];
    const struct block *block = t->flow.nodes.at[node].block;
    t->p->block_keys[block->id] = choose_block_key(t, node);
    for (u32 id = span->merges; id < span->merges + span->merge_count; id++)
        t->facts.at[id].key = choose_merge_key(t, node, t->form.definitions.at[id].reg);
    for (u32 i = 0; i < block->count; i++)
        add_site(t, &t->form.sites.at[span->sites + i]);
    note_wipes(t->p, block);
}

/* An argument has no merge if it has no definition on the way here. */
static void enter_from_inside(struct translator *t, u32 when, u32 from, u32 node)
{
    struct entry *entry = entry_at(t, t->flow.nodes.at[node].block);
    u32 key = entry->key;
    entry->is_in_loop |= !is_forward(t, from, node);
    for_each_reg(reg, entry->arguments)
        add_copy(t->solver, when, key_at_end(t, from, reg), ++key);
}

static void add_edges_to(struct translator *t, u32 node)
{
    const struct span *span = &t->form.spans.at[node];
    struct block *block = t->flow.nodes.at[node].block;
    for_each_predecessor(from, &t->flow, node) {
        if (*from == ROOT)
            continue;
        u32 when = edge_key(t, *from, block);
        if (when != block_key(t, node))
            add_edge(t->solver, when, block_key(t, node));
        for (u32 id = span->merges; id < span->merges + span->merge_count; id++)
            if (key_of(t, id) != ANYTHING)
                add_copy(t->solver, when, key_at_end(t, *from, t->form.definitions.at[id].reg), key_of(t, id));
        if (t->entry_ids[block->id])
            enter_from_inside(t, when, *from, node);
    }
}

static void add_exits(struct translator *t, u32 node)
{
    const struct program *prog = t->p->prog;
    const struct block *block = t->flow.nodes.at[node].block;
    u32 result = t->p->result_keys[t->function->id];
    if (jumps_to_unknown(prog, block))
        add_copy(t->solver, block_key(t, node), ANYTHING, result);
    else if (block->count && form_of(prog, last_insn(block))->kind == INSN_RETURN)
        add_copy(t->solver, block_key(t, node), key_at_end(t, node, result_register(prog->arch)), result);
    if (!t->flow.nodes.at[node].leaves)
        return;

    find_successors(prog, block, &t->successors);
    for_each(next, &t->successors) {
        if ((*next)->function == t->function)
            continue;
        u32 when = edge_key(t, node, *next);
        enter(t, when, node, nullptr, *next);
        add_copy(t->solver, when, t->p->result_keys[(*next)->function->id], result);
    }
}

static void add_function(struct translator *t, struct function *function)
{
    t->function = function;
    build_flow(&t->flow, t->p->prog, function, t->entry_blocks);
    build_defuse(&t->form);
    t->facts.count = t->outcomes.count = 0;
    for (u32 id = 0; id < t->form.definitions.count; id++)
        push(&t->facts, (struct fact){ .key = ANYTHING, .root = id });
    extend(&t->outcomes, t->flow.nodes.count);

    const u32_vec *order = &t->flow.order;
    for (u32 rank = 1; rank < order->count; rank++)
        add_node(t, order->at[rank]);
    for (u32 rank = 1; rank < order->count; rank++) {
        add_edges_to(t, order->at[rank]);
        add_exits(t, order->at[rank]);
    }
}

static void open_all_reached_from(struct translator *t, const struct block *block)
{
    find_successors(t->p->prog, block, &t->successors);
    for_each(next, &t->successors)
        set_bit(t->open_blocks, (*next)->id);
    for_each_insn(insn, block)
        if (branch_target(t->p->prog, insn))
            set_bit(t->open_blocks, insn->target);
}

static void find_open_blocks(struct translator *t)
{
    for_each_function(function, t->p->prog) {
        t->p->result_keys[function->id] = function->rigid ? ANYTHING : new_key(t->solver);
        for_each_block(block, function) {
            if (function->rigid || block->escapes || block->is_label || block->is_pad)
                set_bit(t->open_blocks, block->id);
            if (function->rigid)
                open_all_reached_from(t, block);
        }
    }
}

void add_steps(struct propagation *p)
{
    const struct program *prog = p->prog;
    u64 *wild = find_wild_functions(prog);
    struct translator t = { .p = p,
                            .solver = &p->solver,
                            .form = { .prog = prog, .liveness = p->liveness, .flow = &t.flow, .wild_functions = wild },
                            .entry_blocks = find_entries(prog),
                            .open_blocks = new_bitset(prog->blocks.count),
                            .entry_ids = allocate(prog->blocks.count, sizeof(u32)),
                            .arguments = argument_registers(prog->arch) };
    p->result_keys = allocate(prog->function_count, sizeof *p->result_keys);
    p->block_keys = allocate(prog->blocks.count, sizeof *p->block_keys);
    push(&p->entries, (struct entry){});
    extend(&t.constant_keys, prog->forms.count);

    find_open_blocks(&t);
    for_each_function(function, prog)
        if (!function->rigid)
            add_function(&t, function);

    free_flow(&t.flow);
    free_defuse(&t.form);
    free(wild);
    free(t.entry_blocks);
    free(t.open_blocks);
    free(t.entry_ids);
    free(t.constant_keys.at);
    free(t.facts.at);
    free(t.outcomes.at);
    free(t.successors.at);
}
