/* The steps that pass control and values along a function's edges, and into and out of it. */
#include "passes/propagate/translator.h"

static struct block *block_at(const struct translator *t, u32 node)
{
    return t->flow.nodes.at[node].block;
}

/* Null unless the block is an entry, and is not open. */
static struct entry *entry_at(const struct translator *t, u32 block)
{
    u32 id = t->common->entry_ids[block];
    return id ? &t->p->entries.at[id] : nullptr;
}

static u32 result_key(const struct translator *t, const struct function *function)
{
    return t->p->result_keys[function->id];
}

static void count(u32 *counter)
{
    __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

void enter(struct translator *t, u32 when, u32 block)
{
    struct entry *entry = entry_at(t, block);
    if (!entry)
        return;
    draft_copy(t, when, ALWAYS, entry->key);
    count(&entry->calls);
    u32 index = 0;
    for_each_reg(reg, entry->arguments) {
        if (has_reg(t->setups, reg))
            count(&t->p->setups.at[entry->setups + index]);
        draft_copy(t, when, key_in(t, reg), entry->key + ++index);
    }
}

/* The key that is executable if control can pass from a node to a block. */
static u32 edge_key(const struct translator *t, u32 from, const struct block *to)
{
    const struct passage *passage = &t->passages.at[from];
    bool by_branch = passage->taken == to->id, by_fall = passage->passed == to->id;
    return by_branch == by_fall || to->is_pad ? passage->key : passage->outcomes + by_fall;
}

/* A block may share its key with the edges that lead to it if they agree. It is then no less executable than any block
 * that it dominates, but a back edge from elsewhere needs an edge in the solver, which would raise the shared key. That
 * only loses precision. */
static u32 choose_block_key(struct translator *t, u32 node)
{
    const struct block *block = block_at(t, node);
    if (is_open(t->common, block))
        return ALWAYS;
    u32 key = PENDING;
    bool agree = true;
    for_each_predecessor(from, &t->flow, node) {
        if (*from == ROOT)
            return entry_at(t, block->id)->key;
        if (!is_forward(&t->flow, *from, node))
            continue;
        u32 edge = edge_key(t, *from, block);
        if (edge == ALWAYS)
            return ALWAYS;
        agree &= key == PENDING || key == edge;
        key = edge;
    }
    if (agree)
        return key;
    key = draft_key(t);
    for_each_predecessor(from, &t->flow, node)
        if (is_forward(&t->flow, *from, node))
            draft_copy(t, edge_key(t, *from, block), ALWAYS, key);
    return key;
}

/* An edge that shares the block's key is sure to be taken, so what comes along it may settle the matter. */
static u32 choose_merge_key(const struct translator *t, u32 node, unsigned reg)
{
    u32 all = PENDING, sure = PENDING;
    bool is_first = true, has_back_edge = false;
    for_each_predecessor(from, &t->flow, node) {
        if (!is_forward(&t->flow, *from, node)) {
            has_back_edge = true;
            continue;
        }
        u32 key = t->facts.at[definition_at_end(&t->reaching, *from, reg)].key;
        if (edge_key(t, *from, block_at(t, node)) == t->passages.at[node].key) {
            if (key == ANYTHING || are_different_numbers(t, key, sure))
                return ANYTHING;
            sure = key;
        }
        all = is_first || all == key ? key : PENDING;
        is_first = false;
    }
    return has_back_edge && all != ANYTHING ? PENDING : all;
}

static void add_merges(struct translator *t, u32 node, regset merged)
{
    const struct block *block = block_at(t, node);
    if (t->flow.edges.at[t->flow.nodes.at[node].predecessors] == ROOT) {
        const struct entry *entry = entry_at(t, block->id);
        u32 key = t->passages.at[node].key;
        for_each_reg(reg, entry ? entry->arguments : NO_REGS)
            define(t, reg, (struct fact){ .key = ++key });
    } else if (any_reg(merged)) {
        merged &= live_in(t->p->liveness, block);
        for_each_reg(reg, merged) {
            u32 key = choose_merge_key(t, node, reg);
            if (key != ANYTHING)
                define(t, reg, (struct fact){ key, .node = node, .reg = reg });
        }
    }
}

static void add_exits(struct translator *t, u32 node)
{
    const struct program *prog = t->prog;
    const struct block *block = block_at(t, node);
    u32 result = result_key(t, block->function);
    if (jumps_to_unknown(prog, block))
        draft_copy(t, t->passages.at[node].key, ANYTHING, result);
    else if (block->count && gist_of(prog, last_insn(block)).kind == INSN_RETURN)
        draft_copy(t, t->passages.at[node].key, key_in(t, result_register(prog->arch)), result);
    if (!t->flow.nodes.at[node].leaves)
        return;

    struct successors successors = successors_of(prog, block);
    for (u32 id; (id = next_successor(prog, &successors));) {
        const struct block *next = prog->blocks.at[id];
        if (next->function == block->function)
            continue;
        enter(t, edge_key(t, node, next), id);
        draft_copy(t, edge_key(t, node, next), result_key(t, next->function), result);
    }
}

/* Those that choose_block_key() could not see: back edges, and edges to an entry. */
static void add_late_edges(struct translator *t, u32 node)
{
    for_each_successor(to, &t->flow, node) {
        const struct block *block = block_at(t, *to);
        struct entry *entry = entry_at(t, block->id);
        u32 when = edge_key(t, node, block), key = entry ? entry->key : t->passages.at[*to].key;
        if ((entry || !is_forward(&t->flow, node, *to)) && when != key)
            draft_copy(t, when, ALWAYS, key);
        if (!entry)
            continue;
        entry->is_in_loop |= !is_forward(&t->flow, node, *to);
        for_each_reg(reg, entry->arguments)
            draft_copy(t, when, key_in(t, reg), ++key);
    }
}

static void add_node(struct translator *t, u32 node)
{
    const struct block *block = block_at(t, node);
    u32 key = t->passages.at[node].key = choose_block_key(t, node);
    if (key != ALWAYS)
        push(&t->out.guards, (struct guard){ block->id, key });
    t->node = node;
    add_merges(t, node, enter_node(&t->reaching, node));
    translate_block(t, block);
    add_exits(t, node);
    add_late_edges(t, node);
    leave_node(&t->reaching, node);
}

static void add_merge_steps(struct translator *t, const struct fact *merge)
{
    for_each_predecessor(from, &t->flow, merge->node)
        draft_copy(t, edge_key(t, *from, block_at(t, merge->node)),
                   key_of(t, definition_at_end(&t->reaching, *from, merge->reg)), merge->key);
}

/* A list that grew step by step would leave twice its size in holes, which matters in a giant function. */
static void make_room(struct translator *t, const struct function *function)
{
    size_t insns = 0;
    for_each_block(block, function)
        insns += block->count;
    reserve(&t->facts, insns + t->flow.nodes.count);
    reserve(&t->out.steps, t->out.steps.count + insns + t->flow.edges.count);
    reserve(&t->out.actions, t->out.actions.count + insns);
    reserve(&t->out.chances, t->out.chances.count + insns);
}

void translate_function(struct translator *t, struct function *function)
{
    prefetch_function(t->prog, function);
    build_flow(&t->flow, t->prog, function, t->common->entry_blocks);
    start_reaching(&t->reaching, &t->flow);
    t->facts.count = t->passages.count = 0;
    make_room(t, function);
    extend(&t->facts, 1);
    extend(&t->passages, t->flow.nodes.count);
    for (u32 rank = 1; rank < t->flow.order.count; rank++)
        add_node(t, t->flow.order.at[rank]);
    while (t->needed.count)
        add_merge_steps(t, &t->facts.at[pop(&t->needed)]);
}
