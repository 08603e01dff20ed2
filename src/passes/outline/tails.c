/* Weighs a repeat that ends in a return or a jump as a tail, which its sites jump to. */
#include "passes/outline/scales.h"

#include <math.h>

static int compare_tails(const void *a, const void *b)
{
    const struct occurrence *x = a, *y = b;
    return x->rows != y->rows ? COMPARE(x->rows, y->rows) : COMPARE(x->start, y->start);
}

static bool have_same_rows(const struct scales *s, u32 a, u32 b)
{
    const struct position *positions = s->text->positions;
    for (u32 i = 0; i < s->depth; i++)
        if (positions[a + i].row != positions[b + i].row)
            return false;
    return true;
}

/* One occurrence stays where it is, and the others jump to it. Best is one that could not have gone anyway. */
static void weigh_tail_group(struct scales *s, const struct occurrence *first, const struct occurrence *end)
{
    const struct occurrence *host = first;
    float best = -2;
    for (const struct occurrence *o = first; o < end; o++) {
        const struct position *at = &s->text->positions[o->start];
        float merit = !o->length ? INFINITY : at->flags & IS_BYPASSABLE ? -1 : at->heat;
        if (merit > best) {
            best = merit;
            host = o;
        }
    }
    begin_trial(s, s->depth, BODY_TAIL);
    s->trial.host = host->start;
    for (const struct occurrence *o = first; o < end; o++)
        if (o != host && o->length && have_same_rows(s, o->start, host->start))
            offer_jump(s, o->start, 1);
    end_trial(s, 0);
}

/* A body that is jumped to runs in its sites' frames, so they must agree on every unwind row. */
void weigh_tails(struct scales *s)
{
    const struct prefix *p = &s->prefixes[s->depth];
    const struct form *last = letter_form(s->text, s->model + s->depth - 1);
    bool may_be_jump = letter_at(s->text, s->model + s->depth - 1)->form == s->round->call;
    if (!(may_be_jump || is_terminator(last)) || !p->is_closed || p->hops_to_end ||
        (p->calls > may_be_jump && !s->round->run->smallest))
        return;
    s->occurrences.count = 0;
    for_each(start, &s->starts) {
        const struct position *site = &s->text->positions[*start];
        if ((may_be_jump && !(site[s->depth - 1].flags & IS_JUMP)) || !is_plain_code(s, *start, s->depth, 0, true))
            continue;

        /* A leaf's use of the red zone must stay where find_red_zone() sees it. */
        if (p->names_stack && test_bit(s->round->red_zone, site->block))
            continue;
        struct occurrence tail = { *start, .length = is_plain_code(s, *start, s->depth, 0, false) ? s->depth : 0 };
        for (u32 i = 0; i < s->depth; i++)
            tail.rows = tail.rows * 1000003 + row_hash(s->round->prog, site[i].row);
        push(&s->occurrences, tail);
    }
    sort(&s->occurrences, compare_tails);
    const struct occurrence *stop = s->occurrences.at + s->occurrences.count;
    for (const struct occurrence *first = s->occurrences.at, *end = first; first < stop; first = end) {
        while (end < stop && end->rows == first->rows)
            end++;
        if (end - first > 1)
            weigh_tail_group(s, first, end);
    }
}
