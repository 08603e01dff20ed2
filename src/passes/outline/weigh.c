/* Decides what a repeat is worth at those of its occurrences that are still free. It measures the repeat once
 * (prefixes.c), and then tries it as a body that is called (calls.c) and as a tail (tails.c). Everything that makes
 * outlining safe is checked in those files. */
#include "passes/outline/scales.h"

struct scales *new_scales(const struct text *text)
{
    struct scales *s = allocate(1, sizeof *s);
    s->text = text;
    s->round = text->round;
    s->growths = allocate(text->letters.count, sizeof *s->growths);
    return s;
}

void free_scales(struct scales *s)
{
    free(s->occurrences.at);
    free(s->starts.at);
    free(s->growths);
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

const struct choice *weigh_repeat(struct scales *s, const struct repeat *repeat)
{
    const struct text *text = s->text;
    const u32 *leaves = text->leaves + repeat->first_leaf;
    s->best.benefit = 0;
    s->starts.count = 0;
    for (const u32 *leaf = leaves; leaf < leaves + repeat->leaf_count; leaf++)
        if (free_length(text, *leaf, repeat->shortest) == repeat->shortest)
            push(&s->starts, *leaf);
    if (s->starts.count < 2)
        return nullptr;
    sort_numbers(&s->starts);
    drop_overlaps(&s->starts, repeat->shortest);
    s->depth = repeat->length;

    for (u32 i = 0; i < MIN(s->starts.count, AHEAD); i++)
        prefetch_occurrence(s, s->starts.at[i]);
    s->model = s->starts.at[0];
    measure_prefixes(s, repeat->callable);
    if (s->callable >= repeat->shortest)
        weigh_called_bodies(s, repeat->shortest);
    weigh_tails(s);
    return s->best.benefit > 0 ? &s->best : nullptr;
}
