/* Loop-invariant code motion: hoists what is the same on every turn, and sinks what only the last turn needs.
 *
 *     1:  adrp x9, count             adrp x9, count
 *         ldr  x1, [x9, lo]      1:  ldr  x1, [x9, lo]
 *         add  x0, x1, #1            cbz  x1, 2f
 *         cbz  x1, 2f                str  x3, [x9, lo]
 *         adrp x10, count            b    1b
 *         str  x3, [x10, lo]     2:  add  x0, x1, #1
 *         b    1b
 *     2:
 *
 * Compilers leave little to move, so threads first try each function for a chance, and only the few that have one
 * get a def-use form. Nothing changes its place until the whole function is decided, so that the def-use form stays
 * true. */
#include "passes/licm/licm.h"

#include "ir/slices.h"
#include "ir/strike.h"
#include "support/bitset.h"

static void note_writes(struct loop_state *loop, regset written, regset rewritten)
{
    loop->rewritten |= rewritten | (loop->written & written);
    loop->written |= written;
}

static void add_to_loop(struct mover *m, u32 node)
{
    struct loop_state *loop = &m->loops.at[m->flow.nodes.at[node].loop];
    m->nodes.at[node] = (struct node_state){ live_in(m->liveness, block_at(m, node)), .previous = loop->last_node };
    *(loop->last_node ? &m->nodes.at[loop->last_node].next : &loop->first_node) = node;
    loop->last_node = node;
    for_each_insn(insn, block_at(m, node)) {
        const struct form *form = form_of(m->prog, insn);
        m->function_writes |= form->writes;
        if (loop == m->loops.at)
            continue;
        note_writes(loop, may_spoil(m->prog, m->liveness, nullptr, insn), NO_REGS);
        loop->has_calls |= is_call(form) || landing_pad(m->prog, insn);
    }
}

/* One breadth-first walk of the dominator tree serves all the loops. */
static void collect_nodes(struct mover *m)
{
    m->work.count = 0;
    push(&m->work, ROOT);
    for (u32 i = 0; i < m->work.count; i++)
        for (u32 child = m->flow.nodes.at[m->work.at[i]].child; child; child = m->flow.nodes.at[child].sibling) {
            add_to_loop(m, child);
            push(&m->work, child);
        }
}

/* Its cases would still lead to the header, past a preheader. */
static bool ends_in_table(const struct block *block)
{
    return block->count && kind_of(last_insn(block)->target) == TARGET_TABLE;
}

static u32 find_entrance(const struct mover *m, u32 loop)
{
    const struct flow *flow = &m->flow;
    u32 header = flow->loops.at[loop].header, outside = 0, outside_count = 0;
    const struct block *block = block_at(m, header);
    bool is_fallen_into = false;
    for_each_predecessor(from, flow, header) {
        bool is_inside = *from != ROOT && is_in_loop(flow, *from, loop);
        if (*from == ROOT || block->is_pad || !block->count || (is_inside && !dominates(flow, header, *from)))
            return 0;
        if (!is_inside && ends_in_table(block_at(m, *from)))
            return 0;
        is_fallen_into |= is_inside && fall_through(m->prog, block_at(m, *from)) == block;
        outside = is_inside ? outside : *from;
        outside_count += !is_inside;
    }
    if (!is_fallen_into)
        return header;

    const struct insn *jump = last_insn(block_at(m, outside));
    const struct form *form = form_of(m->prog, jump);
    return outside_count == 1 && form->kind == INSN_JUMP && !form->flags && jump->row == block->insns->row ? outside
                                                                                                           : 0;
}

static void decide(struct mover *m)
{
    for (u32 id = 1; id < m->flow.loops.count && !(m->is_trial && m->has_chance); id++) {
        struct loop_state *loop = &m->loops.at[id], *parent = &m->loops.at[m->flow.loops.at[id].parent];
        loop->entrance = find_entrance(m, id);
        if (loop->entrance)
            hoist_invariants(m, id);
        sink_to_exits(m, id);
        note_writes(parent, loop->written, loop->rewritten);
        parent->has_calls |= loop->has_calls;
    }
}

/* The instructions of a list take the unwind row and the exception region of the one that they go before. */
static void insert_list(struct mover *m, u32 first, struct block *block, u32 index, const struct insn *next)
{
    struct emitter out = { .prog = m->prog, .model = *next };
    for (u32 site = first; site; site = m->sites.at[site].next) {
        const struct insn *insn = &m->sites.at[site].moved;
        out.model.origin = insn->origin;
        if (insn->form)
            emit(&out, insn->form, insn->target);
    }
    splice(block, index, 0, &out);
    free(out.insns.at);
}

static struct block *add_preheader(struct mover *m, u32 loop)
{
    u32 header = m->flow.loops.at[loop].header;
    struct block *block = new_block(m->prog, m->function, block_at(m, header - 1));
    block->origin = block->next->origin;
    block->address = block->next->address;
    for_each_predecessor(from, &m->flow, header) {
        if (is_in_loop(&m->flow, *from, loop))
            continue;
        struct insn *jump = last_insn(block_at(m, *from));
        block->heat += block_at(m, *from)->heat;
        if (jump && form_of(m->prog, jump)->kind == INSN_JUMP && jump->target == block->next->id)
            jump->target = block->id;
    }
    return block;
}

static void move_instructions(struct mover *m)
{
    for (u32 site = 1; site < m->sites.count; site++)
        if (m->sites.at[site].has_moved) {
            m->sites.at[site].moved = *insn_at_site(m, site);
            insn_at_site(m, site)->form = 0;
        }
    for (u32 id = 1; id < m->loops.count; id++) {
        const struct loop_state *loop = &m->loops.at[id];
        u32 header = m->flow.loops.at[id].header;
        if (!loop->first_hoisted)
            continue;
        struct block *block = loop->entrance == header ? add_preheader(m, id) : block_at(m, loop->entrance);
        insert_list(m, loop->first_hoisted, block, block->count ? block->count - 1 : 0, block_at(m, header)->insns);
    }
    for (u32 node = 1; node < m->nodes.count; node++)
        if (m->nodes.at[node].first_sunk)
            insert_list(m, m->nodes.at[node].first_sunk, block_at(m, node), 0, block_at(m, node)->insns);
    for_each_block(block, m->function)
        remove_struck(block);
}

/* Returns false if the function has no loop. */
static bool analyse(struct mover *m, struct function *function, const u64 *entries)
{
    build_flow(&m->flow, m->prog, function, entries);
    if (!m->flow.has_cycle)
        return false;
    prefetch_function(m->prog, function);
    find_loops(&m->flow);
    find_dominators(&m->flow);
    if (!m->is_trial)
        build_defuse(&m->form);

    m->function = function;
    m->function_writes = NO_REGS;
    m->loops.count = m->nodes.count = m->sites.count = 0;
    extend(&m->loops, m->flow.loops.count);
    extend(&m->nodes, m->flow.nodes.count);
    extend(&m->sites, m->form.sites.count + 1);
    collect_nodes(m);
    return true;
}

static void improve_function(struct mover *m, struct function *function, const u64 *entries)
{
    u64 changes = m->run->tally->changes;
    if (analyse(m, function, entries))
        decide(m);
    if (changes == m->run->tally->changes)
        return;
    move_instructions(m);
    for (struct block *block = function->first->next; block; block = block->next)
        forget_block(m->liveness, block);
}

static void free_mover(struct mover *m)
{
    free_flow(&m->flow);
    free_defuse(&m->form);
    free(m->loops.at);
    free(m->nodes.at);
    free(m->sites.at);
    free(m->work.at);
}

/* By the input's addresses, which is enough for a filter. */
static bool jumps_backwards(const struct program *prog, const struct function *function)
{
    for_each_block(block, function) {
        const struct block *to = block->count ? branch_target(prog, last_insn(block)) : nullptr;
        if (to && to->function == function && to->address <= block->address)
            return true;
    }
    return false;
}

struct trials {
    struct pass_run *run;
    u64 *entries, *has_chance; /* By block, and by function. */
};

static void try_slice(void *context, const struct slice *slice)
{
    const struct trials *trials = context;
    struct mover m = { trials->run, trials->run->prog, trials->run->liveness, .is_trial = true };
    for_each_function_in(function, slice) {
        if (function->rigid || function->has_tables || !jumps_backwards(m.prog, function) ||
            !analyse(&m, function, trials->entries))
            continue;
        m.has_chance = false;
        decide(&m);
        if (m.has_chance)
            set_shared_bit(trials->has_chance, function->id);
    }
    free_mover(&m);
}

void licm(struct pass_run *run)
{
    struct program *prog = run->prog;
    struct mover m = { .run = run, .prog = prog, .liveness = shared_liveness(run) };
    struct trials trials = { run, find_entries(prog), new_bitset(prog->function_count) };
    m.form = (struct defuse){ .prog = prog, .liveness = m.liveness, .flow = &m.flow };
    for_each_slice(prog, try_slice, &trials);
    for_each_function(function, prog)
        if (test_bit(trials.has_chance, function->id))
            improve_function(&m, function, trials.entries);
    free(trials.entries);
    free(trials.has_chance);
    free_mover(&m);
}
