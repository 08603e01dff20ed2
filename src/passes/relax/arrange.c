/* A local search: each unit in turn moves beside one that it jumps to or from, if that saves bytes. A move changes the
 * length only of the unit's own jumps and of short ones near where it leaves or lands, so only those are priced. */
#include "passes/relax/arrange.h"

enum { SWEEPS = 2, MOST_TRIALS = 24, MOST_SPANS = 48, LARGEST_MOVED = 1024 };
enum { ROW_CHANGE_SIZE = 4, REGION_CHANGE_SIZE = 3 };

struct search {
    struct arrangement *a;
    u32 *order, *index;        /* Unit by index, and index by unit. */
    u32 *start;                /* By index, with one more for the end. */
    u32 *first_span, *touched; /* The spans from or to each unit. */
    u32 *priced, trial;        /* By span: the last trial that met it. */
};

/* The unit at index `from` goes before the one now at index `to`. */
struct move {
    u32 from, to, size;
};

static i64 start_after(const struct search *s, struct move move, u32 unit)
{
    u32 i = s->index[unit];
    if (i == move.from)
        return (i64)s->start[move.to] - (move.to > i ? move.size : 0);
    return (i64)s->start[i] + (i >= move.to ? move.size : 0) - (i > move.from ? move.size : 0);
}

static int price(const struct search *s, const struct span *span, i64 from, i64 to)
{
    i64 distance = to + span->to_offset - from - span->from_offset;
    if (!distance)
        return -span->bonus;
    return distance >= -(i64)s->a->reach && distance < s->a->reach ? 0 : span->penalty;
}

static int span_gain(const struct search *s, struct move move, const struct span *span)
{
    return price(s, span, s->start[s->index[span->from]], s->start[s->index[span->to]]) -
           price(s, span, start_after(s, move, span->from), start_after(s, move, span->to));
}

static int unit_gain(struct search *s, struct move move, u32 index)
{
    int gain = 0;
    for (u32 unit = s->order[index], i = s->first_span[unit]; i < s->first_span[unit + 1]; i++) {
        if (s->priced[s->touched[i]] != s->trial)
            gain += span_gain(s, move, &s->a->spans.at[s->touched[i]]);
        s->priced[s->touched[i]] = s->trial;
    }
    return gain;
}

static bool is_crowded(const struct search *s, u32 index)
{
    return s->first_span[s->order[index] + 1] - s->first_span[s->order[index]] > MOST_SPANS;
}

/* A short jump over a point has an end within reach on either side. Nearly all the jumps to a crowded unit are long, so
 * its short ones are found from their other ends. */
static int gain_across(struct search *s, struct move move, u32 index)
{
    int gain = 0;
    bool has_skipped = false;
    for (u32 i = index; i-- && s->start[index] - s->start[i + 1] <= s->a->reach;) {
        has_skipped |= is_crowded(s, i);
        gain += is_crowded(s, i) ? 0 : unit_gain(s, move, i);
    }
    for (u32 i = index; has_skipped && i < s->a->units.count && s->start[i] - s->start[index] <= s->a->reach; i++)
        gain += is_crowded(s, i) ? 0 : unit_gain(s, move, i);
    return gain;
}

static int seam_size(const struct search *s, u32 before, u32 after)
{
    if (after == s->a->units.count)
        return 0;
    const struct unit *a = &s->a->units.at[s->order[before]], *b = &s->a->units.at[s->order[after]];
    return (a->last_row != b->first_row ? ROW_CHANGE_SIZE : 0) +
           (a->last_region != b->first_region ? REGION_CHANGE_SIZE : 0);
}

static int move_gain(struct search *s, struct move move)
{
    u32 i = move.from, to = move.to;
    s->trial++;
    return seam_size(s, i - 1, i) + seam_size(s, i, i + 1) - seam_size(s, i - 1, i + 1) + seam_size(s, to - 1, to) -
           seam_size(s, to - 1, i) - seam_size(s, i, to) + unit_gain(s, move, i) + gain_across(s, move, i) +
           gain_across(s, move, to);
}

static void number_units(struct search *s, u32 first, u32 end)
{
    for (u32 i = first; i < end; i++) {
        s->index[s->order[i]] = i;
        s->start[i + 1] = s->start[i] + s->a->units.at[s->order[i]].size;
    }
}

static void make_move(struct search *s, struct move move)
{
    u32 unit = s->order[move.from], landing = move.to - (move.to > move.from);
    if (landing > move.from)
        memmove(s->order + move.from, s->order + move.from + 1, (landing - move.from) * sizeof unit);
    else
        memmove(s->order + landing + 1, s->order + landing, (move.from - landing) * sizeof unit);
    s->order[landing] = unit;
    number_units(s, MIN(move.from, landing), MAX(move.from, landing) + 1);
}

static bool improve(struct search *s, u32 unit)
{
    const struct arrangement *a = s->a;
    struct move move = { .from = s->index[unit], .size = a->units.at[unit].size }, best = {};
    u32 last = a->units.count - a->keeps_last, trials = 0;
    int most = 0;
    if (!move.from || move.from == last || a->units.at[unit].is_fixed || move.size > LARGEST_MOVED)
        return false;
    for (u32 i = s->first_span[unit]; i < s->first_span[unit + 1] && trials < MOST_TRIALS; i++) {
        const struct span *span = &a->spans.at[s->touched[i]];
        u32 other = s->index[span->from == unit ? span->to : span->from];

        /* The places just beside the other unit may be taken by better neighbours. */
        for (move.to = MAX(other, 2) - 1; move.to <= MIN(other + 2, last); move.to++) {
            if (move.to == move.from || move.to == move.from + 1 || span_gain(s, move, span) <= 0)
                continue;
            int gain = move_gain(s, move);
            trials++;
            if (gain > most) {
                most = gain;
                best = move;
            }
        }
    }
    if (most)
        make_move(s, best);
    return most;
}

static void list_spans(struct search *s)
{
    const struct arrangement *a = s->a;
    for_each(span, &a->spans) {
        s->first_span[span->from]++;
        s->first_span[span->to]++;
    }
    for (u32 unit = 0; unit < a->units.count; unit++)
        s->first_span[unit + 1] += s->first_span[unit];
    for (u32 i = a->spans.count; i--;) {
        s->touched[--s->first_span[a->spans.at[i].from]] = i;
        s->touched[--s->first_span[a->spans.at[i].to]] = i;
    }
}

u32 arrange(struct arrangement *a)
{
    u32 count = a->units.count, moves = 0;
    u32 *memory = allocate(3 * ((size_t)count + 1 + a->spans.count), sizeof(u32));
    a->order.count = 0;
    for (u32 unit = 0; unit < count; unit++)
        push(&a->order, unit);
    struct search s = { a, a->order.at, .index = memory, .start = memory + count + 1 };
    s.first_span = s.start + count + 1;
    s.priced = s.first_span + count + 1;
    s.touched = s.priced + a->spans.count;
    list_spans(&s);
    number_units(&s, 0, count);
    for (int sweep = 0; sweep < SWEEPS && (moves || !sweep); sweep++)
        for (u32 unit = 0; unit < count; unit++)
            moves += improve(&s, unit);
    free(memory);
    return moves;
}
