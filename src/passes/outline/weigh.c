/* Decides what a repeat is worth at those of its occurrences that are still free. It measures the repeat once
 * (prefixes.c), and then tries it as a body that is called (calls.c) and as a tail (tails.c). Everything that makes
 * outlining safe is checked in those files. */
#include "passes/outline/scales.h"

struct scales *new_scales(const struct text *text)
{
    struct scales *s = allocate(1, sizeof *s);
    s->text = text;
    s->round = text->round;
    return s;
}

void free_scales(struct scales *s)
{
    free(s->occurrences.at);
    free(s->starts.at);
    free(s->best.sites.at);
    free(s->trial.sites.at);
    free(s);
}

/* Periodic code repeats at every offset. Weighing them all would take its length times the repeat's. */
static void drop_overlaps(u32_vec *starts, u32 length)
{
    enum { LONG = 16 };
    u32 kept = 0;
    for_each(start, starts)
        if (!kept || length < LONG || *start >= starts->at[kept - 1] + length)
            starts->at[kept++] = *start;
    starts->count = kept;
}

const struct choice *weigh_repeat(struct scales *s, const struct suffix_node *node)
{
    const struct text *text = s->text;
    s->best.benefit = 0;
    s->starts.count = 0;
    for (const u32 *leaf = text->leaves + node->first_leaf; leaf < text->leaves + node->first_leaf + node->leaf_count;
         leaf++)
        if (free_length(text, *leaf, node->parent_depth + 1) > node->parent_depth)
            push(&s->starts, *leaf);
    if (s->starts.count < 2)
        return nullptr;
    sort_numbers(&s->starts);
    drop_overlaps(&s->starts, node->parent_depth + 1);
    s->depth = MIN(node->depth, LONGEST_REPEAT);

    for (u32 i = 0; i < MIN(s->starts.count, AHEAD); i++)
        prefetch_occurrence(s, s->starts.at[i]);
    s->model = s->starts.at[0];
    measure_prefixes(s);
    if (s->callable > node->parent_depth)
        weigh_called_bodies(s, node->parent_depth + 1);
    weigh_tails(s);
    return s->best.benefit > 0 ? &s->best : nullptr;
}
