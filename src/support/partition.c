/* Nodes and edges are both partitioned. Each set of edges splits the nodes by whether they start one of its edges, and
 * each set of nodes splits the edges by whether they end in it. The smaller half of a split gets the new number, so it
 * alone is looked at again. */
#include "support/partition.h"

/* A range of `members`. The marked ones come first. */
struct set {
    u32 first, marked_end, end;
};

struct partition {
    u32 *members, *position, *set_of;
    vec(struct set) sets;
    u32_vec touched;
};

/* Makes a set of each number that occurs in `set_of`, and renumbers that. */
static struct partition partition_by(u32 *set_of, u32 count)
{
    struct partition p = { allocate(count, sizeof(u32)), allocate(count, sizeof(u32)), .set_of = set_of };
    u32_vec ids = {};
    for (u32 i = 0; i < count; i++) {
        extend(&ids, set_of[i] + 1);
        if (!ids.at[set_of[i]]) {
            push(&p.sets, (struct set){});
            ids.at[set_of[i]] = p.sets.count;
        }
        set_of[i] = ids.at[set_of[i]] - 1;
        p.sets.at[set_of[i]].end++;
    }
    u32 first = 0;
    for_each(set, &p.sets) {
        u32 size = set->end;
        *set = (struct set){ first, first, first };
        first += size;
    }
    for (u32 i = 0; i < count; i++)
        p.members[p.position[i] = p.sets.at[set_of[i]].end++] = i;
    free(ids.at);
    return p;
}

static void free_partition(struct partition *p)
{
    free(p->members);
    free(p->position);
    free(p->sets.at);
    free(p->touched.at);
}

static void mark(struct partition *p, u32 member)
{
    struct set *set = &p->sets.at[p->set_of[member]];
    if (set->marked_end == set->first)
        push(&p->touched, p->set_of[member]);
    u32 displaced = p->members[set->marked_end];
    p->members[p->position[displaced] = p->position[member]] = displaced;
    p->members[p->position[member] = set->marked_end++] = member;
}

static void split_marked(struct partition *p)
{
    while (p->touched.count) {
        struct set *set = &p->sets.at[pop(&p->touched)];
        struct set marked = { set->first, set->first, set->marked_end };
        struct set rest = { set->marked_end, set->marked_end, set->end };
        bool few_are_marked = marked.end - marked.first < rest.end - rest.first;
        struct set smaller = few_are_marked ? marked : rest;
        *set = few_are_marked ? rest : marked;
        for (u32 i = smaller.first; i < smaller.end; i++)
            p->set_of[p->members[i]] = p->sets.count;
        if (smaller.first < smaller.end)
            push(&p->sets, smaller);
    }
}

void refine_classes(u32 *classes, u32 node_count, const labelled_edges *edges)
{
    /* The edges into each node are chained, by one more than their index. */
    u32 *last_into = allocate(node_count, sizeof(u32)), *earlier = allocate(edges->count, sizeof(u32));
    u32 *labels = allocate(edges->count, sizeof(u32));
    for (u32 i = 0; i < edges->count; i++) {
        labels[i] = edges->at[i].label;
        earlier[i] = last_into[edges->at[i].to];
        last_into[edges->at[i].to] = i + 1;
    }
    struct partition nodes = partition_by(classes, node_count), bundles = partition_by(labels, edges->count);
    for (u32 bundle = 0, set = 0; bundle < bundles.sets.count; bundle++) {
        for (u32 i = bundles.sets.at[bundle].first; i < bundles.sets.at[bundle].end; i++)
            mark(&nodes, edges->at[bundles.members[i]].from);
        split_marked(&nodes);
        for (; set < nodes.sets.count; set++) {
            for (u32 i = nodes.sets.at[set].first; i < nodes.sets.at[set].end; i++)
                for (u32 edge = last_into[nodes.members[i]]; edge; edge = earlier[edge - 1])
                    mark(&bundles, edge - 1);
            split_marked(&bundles);
        }
    }
    free_partition(&nodes);
    free_partition(&bundles);
    free(last_into);
    free(earlier);
    free(labels);
}
