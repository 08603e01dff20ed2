/* Partition refinement agrees with comparing every pair of nodes until nothing changes. */
#include "support/partition.h"

#include "unit.h"

enum { MOST_NODES = 24, LABELS = 3, NO_EDGE = MOST_NODES };

struct graph {
    u32 count, classes[MOST_NODES], next[MOST_NODES][LABELS];
    bool differ[MOST_NODES + 1][MOST_NODES + 1];
};

static void compare_all_pairs(struct graph *g)
{
    for (u32 a = 0; a < g->count; a++) {
        g->differ[a][NO_EDGE] = g->differ[NO_EDGE][a] = true;
        for (u32 b = 0; b < g->count; b++)
            g->differ[a][b] = g->classes[a] != g->classes[b];
    }
    for (u32 round = 0; round < g->count; round++)
        for (u32 a = 0; a < g->count; a++)
            for (u32 b = 0; b < g->count; b++)
                for (u32 label = 0; label < LABELS; label++)
                    g->differ[a][b] |= g->differ[g->next[a][label]][g->next[b][label]];
}

START_TEST(random_graphs)
{
    for (unsigned seed = 1, trial = 0; trial < 5000; trial++) {
        struct graph g = { .count = 1 + random_below(&seed, MOST_NODES) };
        u32 kinds = 1 + random_below(&seed, 3), labels = 1 + random_below(&seed, LABELS);
        labelled_edges edges = {};
        for (u32 node = 0; node < g.count; node++) {
            g.classes[node] = 2 * random_below(&seed, kinds);
            for (u32 label = 0; label < LABELS; label++) {
                g.next[node][label] = label < labels && random_below(&seed, 8) ? random_below(&seed, g.count) : NO_EDGE;
                if (g.next[node][label] != NO_EDGE)
                    push(&edges, (struct labelled_edge){ node, label, g.next[node][label] });
            }
        }
        compare_all_pairs(&g);
        refine_classes(g.classes, g.count, &edges);
        for (u32 a = 0; a < g.count; a++)
            for (u32 b = 0; b < g.count; b++)
                expect(g.differ[a][b] == (g.classes[a] != g.classes[b]));
        free(edges.at);
    }
}
END_TEST

/* Each link is told from the next only by its distance from the end. */
START_TEST(two_long_chains)
{
    enum { LENGTH = 200000 };
    u32 *classes = allocate(LENGTH, 2 * sizeof *classes);
    labelled_edges edges = {};
    for (u32 node = 2; node < 2 * LENGTH; node++)
        push(&edges, (struct labelled_edge){ node, 0, node - 2 });
    refine_classes(classes, 2 * LENGTH, &edges);
    for (u32 node = 2; node < 2 * LENGTH; node += 2)
        expect(classes[node] == classes[node + 1] && classes[node] != classes[node - 2]);
    free(classes);
    free(edges.at);
}
END_TEST

int main()
{
    TCase *tests = tcase_create("partition");
    tcase_add_test(tests, random_graphs);
    tcase_add_test(tests, two_long_chains);
    return run_tests(tests);
}
