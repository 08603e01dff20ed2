#include "analysis/chances.h"

/* Of an exception, or a path that cannot return. */
constexpr float FAILURE_ODDS = 0.01F;

static bool is_pad(const struct flow *flow, u32 node)
{
    return flow->nodes.at[node].block->is_pad;
}

static bool is_exit(const struct flow *flow, u32 from, u32 to)
{
    return flow->nodes.at[from].loop && !is_in_loop(flow, to, flow->nodes.at[from].loop);
}

/* Its successors have theirs, but for the headers of loops. */
static void set_odds(struct chances *chances, const struct flow *flow, u32 node)
{
    const struct node *from = &flow->nodes.at[node];
    struct chance *all = chances->nodes.at;
    bool goes_on = from->leaves, has_successor = false;
    for_each_successor(to, flow, node) {
        if (is_pad(flow, *to))
            continue;
        has_successor = true;
        goes_on |= !all[*to].is_doomed;
        if (is_exit(flow, node, *to))
            chances->exit_odds.at[from->loop] += all[*to].odds;
    }
    all[node].is_doomed = from->block->is_dead_end || (has_successor && !goes_on);
    all[node].odds = all[node].is_doomed || from->block->is_pad ? FAILURE_ODDS : 1;
}

/* Every trip passes an exit by, and the exits share what entered the loop. A few cases take most of the time of a
 * switch, and any may be one of them, so each counts as one side of a branch. */
static void pass_on(struct chances *chances, const struct flow *flow, u32 node)
{
    struct chance *all = chances->nodes.at;
    u32 loop = flow->nodes.at[node].loop;
    float chance = all[node].value = MIN(all[node].value, 1), staying = 0;
    for_each_successor(to, flow, node)
        if (!is_exit(flow, node, *to) && !is_pad(flow, *to))
            staying += all[*to].odds;
    for_each_successor(to, flow, node) {
        struct chance *next = &all[*to];
        if (flow->nodes.at[*to].rank <= flow->nodes.at[node].rank)
            continue;
        if (is_pad(flow, *to))
            next->value = MAX(next->value, chance * next->odds);
        else if (is_exit(flow, node, *to))
            next->value += all[flow->loops.at[loop].header].value * next->odds / chances->exit_odds.at[loop];
        else
            next->value += chance * next->odds / MIN(staying, 2);
    }
}

void guess_chances(struct chances *chances, const struct flow *flow)
{
    chances->nodes.count = chances->exit_odds.count = 0;
    extend(&chances->nodes, flow->nodes.count);
    extend(&chances->exit_odds, flow->loops.count);
    for (u32 rank = flow->order.count - 1; rank > 0; rank--)
        set_odds(chances, flow, flow->order.at[rank]);
    chances->nodes.at[ROOT + 1].value = 1;
    for (u32 rank = 1; rank < flow->order.count; rank++)
        pass_on(chances, flow, flow->order.at[rank]);
}

void free_chances(struct chances *chances)
{
    free(chances->nodes.at);
    free(chances->exit_odds.at);
}
