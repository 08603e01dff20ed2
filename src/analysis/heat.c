/* How often each block runs, guessed from the shape of the program: first for one call of its function, and then for
 * the calls that the function gets. Guesses multiply their errors, so each is trusted less than in full. */
#include "analysis/heat.h"

#include "analysis/flow.h"
#include "support/bitset.h"

#include <math.h>

static const float TRIPS = 6, DOOMED_ODDS = 0.01F, TEXT_ODDS = 0.2F, CALL_ODDS = 0.5F, TRUST = 0.6F, POINTER_CALLS = 4;
enum { ROUNDS = 8, DEEPEST = 3 };

struct guess {
    float odds;   /* That a branch comes here, against 1 for an ordinary block. */
    float chance; /* That it runs in one trip of each loop around it. */
    bool is_doomed;
};

struct loop_guess {
    float trips, exits;
};

struct call {
    u32 caller, callee;
    float count;
};

struct usage {
    float from_outside; /* Calls that we cannot see. */
    float length;       /* Instructions that one call runs. */
    float calls, weight;
};

struct estimator {
    struct program *prog;
    struct flow flow;
    vec(struct guess) guesses;    /* By node. */
    vec(struct loop_guess) loops; /* By loop. */
    vec(struct call) calls;
    struct usage *usages; /* By function. */
};

static bool is_text(const struct program *prog, target to)
{
    enum { SHORTEST = 6 };
    const struct place *place = target_place(prog, to);
    const struct section *section = place && !place->block ? &prog->elf.sections.at[place->section] : NULL;
    if (!section || !section->bytes || (u64)place->offset >= section->in.sh_size ||
        section->in.sh_size - place->offset < SHORTEST)
        return false;
    for (const u8 *c = section->bytes + place->offset, *end = c + SHORTEST; c < end; c++)
        if (*c < ' ' || *c > '~')
            return false;
    return true;
}

static bool is_back_edge(const struct flow *flow, u32 from, u32 to)
{
    return flow->nodes.at[to].rank <= flow->nodes.at[from].rank;
}

static bool is_exit(const struct flow *flow, u32 from, u32 to)
{
    return !is_in_loop(flow, to, flow->nodes.at[from].loop);
}

/* Its successors have been judged, but for the headers of loops. */
static void judge_block(struct estimator *e, u32 node)
{
    const struct flow *flow = &e->flow;
    const struct block *block = flow->nodes.at[node].block;
    bool calls = false, names_text = false, goes_on = false, has_exit = false;
    for_each_insn(insn, block) {
        calls |= is_call(form_of(e->prog, insn));
        names_text |= is_text(e->prog, insn->target);
    }
    for_each_successor(to, flow, node) {
        if (flow->nodes.at[*to].block->is_pad)
            continue;
        has_exit = true;
        goes_on |= !e->guesses.at[*to].is_doomed;
        if (is_exit(flow, node, *to))
            e->loops.at[flow->nodes.at[node].loop].exits += e->guesses.at[*to].odds;
    }
    struct guess *guess = &e->guesses.at[node];
    guess->is_doomed = block->is_dead_end || (has_exit && !goes_on && !flow->nodes.at[node].leaves);
    guess->odds = guess->is_doomed || block->is_pad ? DOOMED_ODDS : names_text ? TEXT_ODDS : calls ? CALL_ODDS : 1;
}

/* Every trip passes an exit by, and the exits share what entered the loop. */
static void pass_chance_on(struct estimator *e, u32 node)
{
    const struct flow *flow = &e->flow;
    struct guess *guesses = e->guesses.at;
    u32 loop = flow->nodes.at[node].loop;
    float chance = guesses[node].chance = MIN(guesses[node].chance, 1), staying = 0;
    for_each_successor(to, flow, node)
        if (!is_exit(flow, node, *to) && !flow->nodes.at[*to].block->is_pad)
            staying += guesses[*to].odds;
    if (staying > 2)
        staying = 2 * sqrtf(staying / 2);
    for_each_successor(to, flow, node) {
        if (is_back_edge(flow, node, *to))
            continue;
        float odds = guesses[*to].odds;
        if (flow->nodes.at[*to].block->is_pad)
            guesses[*to].chance = MAX(guesses[*to].chance, chance * odds);
        else if (is_exit(flow, node, *to))
            guesses[*to].chance += guesses[flow->loops.at[loop].header].chance * odds / e->loops.at[loop].exits;
        else
            guesses[*to].chance += chance * odds / staying;
    }
}

static void note_uses(struct estimator *e, const struct block *block)
{
    const struct function *function = block->function;
    e->usages[function->id].length += block->heat * (float)block->count;
    if (block->escapes)
        e->usages[function->id].from_outside = POINTER_CALLS;
    for_each_insn(insn, block) {
        const struct block *to = insn->target ? branch_target(e->prog, insn) : NULL;
        if (to && (to->function != function || is_call(form_of(e->prog, insn))))
            push(&e->calls, (struct call){ function->id, to->function->id, block->heat });
    }
}

/* Leaves in each block's heat how often it runs in one call. */
static void estimate_function(struct estimator *e, const struct function *function, const u64 *entries)
{
    struct flow *flow = &e->flow;
    build_flow(flow, e->prog, function, entries);
    find_loops(flow);
    e->guesses.count = e->loops.count = 0;
    extend(&e->guesses, flow->nodes.count);
    extend(&e->loops, flow->loops.count);
    for (u32 rank = flow->order.count - 1; rank > 0; rank--)
        judge_block(e, flow->order.at[rank]);

    e->loops.at[0].trips = 1;
    for (u32 i = flow->loops.count - 1; i > 0; i--) {
        const struct loop *loop = &flow->loops.at[i];
        e->loops.at[i].trips = e->loops.at[loop->parent].trips * (loop->depth <= DEEPEST ? TRIPS : 1);
    }
    e->guesses.at[node_of(flow, function->first)].chance = 1;
    for (u32 rank = 1; rank < flow->order.count; rank++)
        pass_chance_on(e, flow->order.at[rank]);

    for_each_block(block, function) {
        u32 node = node_of(flow, block);
        const struct node *n = &flow->nodes.at[node];
        block->heat = n->is_reached ? e->guesses.at[node].chance * e->loops.at[n->loop].trips : 1;
        note_uses(e, block);
    }
}

/* A function passes on a root of its own count, so the rounds settle whatever the recursion. */
static void count_calls(struct estimator *e)
{
    struct usage *end = e->usages + e->prog->function_count;
    for (int round = 0; round < ROUNDS; round++) {
        for (struct usage *usage = e->usages; usage < end; usage++) {
            usage->weight = powf(usage->calls, TRUST);
            usage->calls = usage->from_outside;
        }
        for_each(call, &e->calls)
            e->usages[call->callee].calls += call->count * e->usages[call->caller].weight;
    }
}

void estimate_heat(struct program *prog)
{
    struct estimator e = { prog, .usages = allocate(prog->function_count, sizeof *e.usages) };
    u64 *no_entries = new_bitset(prog->blocks.count);
    for_each_function(function, prog)
        if (function->first)
            estimate_function(&e, function, no_entries);
    count_calls(&e);
    for_each_function(function, prog) {
        const struct usage *usage = &e.usages[function->id];
        float scale = (usage->calls + 0.1F) / sqrtf(1 + usage->length / 32);
        for_each_block(block, function)
            block->heat *= scale;
    }
    free(no_entries);
    free_flow(&e.flow);
    free(e.guesses.at);
    free(e.loops.at);
    free(e.calls.at);
    free(e.usages);
}
