/* Dominators and loops against their definitions on random graphs, and on graphs too deep for recursion. */
#include "analysis/flow.h"

#include "support/bitset.h"
#include "unit.h"

enum { MAX_NODES = 24, DEEP = 200000 };

/* Each block ends in a jump through a table of its own, so it can have any edges. */
struct graph {
    struct program prog;
    struct function *function;
    u64 *entries;
    struct flow flow;
};

/* A program lasts as long as its process, so the leak checker has nothing to say. */
int __lsan_is_turned_off()
{
    return true;
}

static void make_blocks(struct graph *graph, u32 count)
{
    struct program *prog = &graph->prog;
    init_program(prog);
    push(&prog->forms, (struct form){ .kind = INSN_JUMP_INDIRECT });
    push(&prog->gists, (struct gist){ .kind = INSN_JUMP_INDIRECT, .is_terminator = true });
    extend(&prog->tables, count + 1);
    graph->function = new_function(prog, nullptr, FUNCTION_INPUT);
    graph->entries = new_bitset(count + 1);
    struct block *block = nullptr;
    for (u32 id = 1; id <= count; id++) {
        struct insn jump = { .form = 1, .target = make_target(TARGET_TABLE, id) };
        block = new_block(prog, graph->function, block);
        block->insns = arena_copy(&prog->arena, &jump, sizeof jump);
        block->count = 1;
        prog->tables.at[id].width = 4;
    }
}

static void add_jump(struct graph *graph, u32 from, u32 to)
{
    push(&graph->prog.tables.at[from].targets, to);
}

static const struct flow *analyse(struct graph *graph)
{
    build_flow(&graph->flow, &graph->prog, graph->function, graph->entries);
    find_loops(&graph->flow);
    find_dominators(&graph->flow);
    return &graph->flow;
}

/* The nodes of `allowed` that `from` reaches by one edge or more, through such nodes. */
static u32 reach(const struct flow *flow, u32 from, u32 allowed)
{
    u32 found = 0;
    for (u32 round = 0; round < flow->nodes.count; round++)
        for (u32 node = 0; node < flow->nodes.count; node++)
            if (node == from || found >> node & 1)
                for_each_successor(to, flow, node)
                    found |= allowed & 1U << *to;
    return found;
}

static void check_node(const struct flow *flow, u32 node)
{
    u32 without = reach(flow, ROOT, ~(1U << node)), descendants = 0, loop = flow->nodes.at[node].loop;
    for_each(other, &flow->by_number)
        if (*other == node || descendants >> flow->nodes.at[*other].parent & 1)
            descendants |= 1U << *other;

    bool is_header = loop && flow->loops.at[loop].header == node;
    expect(is_header == (reach(flow, node, descendants) >> node & 1));
    u32 depth = 0;
    for (u32 outer = 1; outer < flow->loops.count; outer++)
        depth += is_in_loop(flow, node, outer);
    expect(depth == loop_depth(flow, flow->nodes.at[node].block));

    for (u32 rank = 1; rank < flow->order.count; rank++) {
        u32 other = flow->order.at[rank];
        expect(dominates(flow, node, other) == !(without >> other & 1));
        if (is_header)
            expect(is_in_loop(flow, other, loop) ==
                   (descendants >> other & reach(flow, other, descendants) >> node & 1));
    }
}

START_TEST(random_graphs)
{
    unsigned seed = _i;
    for (int round = 0; round < 300; round++) {
        struct graph graph = {};
        u32 count = 1 + random_below(&seed, MAX_NODES);
        make_blocks(&graph, count);
        for (u32 edges = random_below(&seed, 3 * count); edges > 0; edges--) {
            u32 from = 1 + random_below(&seed, count);
            add_jump(&graph, from, 1 + (from + random_below(&seed, round % 2 ? count : 3) + count - 2) % count);
            add_jump(&graph, from, 1 + from % count);
        }
        if (round % 3 == 0)
            set_bit(graph.entries, 1 + random_below(&seed, count));
        const struct flow *flow = analyse(&graph);
        for (u32 rank = 1; rank < flow->order.count; rank++)
            check_node(flow, flow->order.at[rank]);
    }
}
END_TEST

/* Each loop holds the next, and can also be entered at the bottom. */
START_TEST(deep_irreducible_nest)
{
    struct graph graph = {};
    make_blocks(&graph, DEEP);
    for (u32 id = 1; id < DEEP; id++) {
        add_jump(&graph, id, id + 1);
        add_jump(&graph, id + 1, id);
        add_jump(&graph, id, DEEP);
    }
    const struct flow *flow = analyse(&graph);
    ck_assert_uint_eq(flow->nodes.at[DEEP].dominator, 1);
    ck_assert_uint_eq(loop_depth(flow, flow->nodes.at[DEEP].block), DEEP - 1);
    ck_assert(is_in_innermost_loop(flow, flow->nodes.at[DEEP].block));
    ck_assert(!is_in_innermost_loop(flow, flow->nodes.at[1].block));
}
END_TEST

int main()
{
    TCase *tests = tcase_create("flow");
    tcase_add_loop_test(tests, random_graphs, 0, 10);
    tcase_add_test(tests, deep_irreducible_nest);
    return run_tests(tests);
}
