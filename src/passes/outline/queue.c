/* Takes the repeats of a text, best first. Each is weighed only when its turn comes, by which time better ones have
 * mostly taken its occurrences, and it goes back in the queue if it proves worth less. Few hold their rank, so threads
 * weigh a batch at a time, and those few are then weighed again, in order. */
#include "passes/outline/outline.h"
#include "support/bitset.h"
#include "support/parallel.h"

enum { BATCH = 2048, REPEATS_EACH = 64, WORTHLESS = -1 };

struct queue {
    struct text *text;
    struct scales **scales; /* By thread. */
    struct repeat batch[BATCH];
    int deserved[BATCH];
    u32 count;
};

static struct scales *own_scales(const struct queue *q)
{
    struct scales **scales = &q->scales[this_thread()];
    return *scales ? *scales : (*scales = new_scales(q->text));
}

static int rank_deserved(const struct choice *choice)
{
    return choice ? (int)rank_of(choice->benefit, choice->size, choice->sites.count + (choice->host != NO_HOST))
                  : WORTHLESS;
}

static void prefetch_occurrences(const struct text *text, const struct repeat *repeat)
{
    enum { MOST_LEAVES = 8 };
    for (u32 i = 0; i < MIN(repeat->leaf_count, MOST_LEAVES); i++) {
        u32 start = text->leaves[repeat->first_leaf + i];
        if (!test_bit(text->taken, start)) {
            __builtin_prefetch(&text->symbols.at[start]);
            __builtin_prefetch(&text->positions[start]);
            __builtin_prefetch(&text->positions[start + repeat->shortest]);
        }
    }
}

/* Occurrences lie all over memory, so we ask for those of the next repeats early. */
static void weigh_some(void *context, u32 task)
{
    enum { AHEAD = 3 };
    struct queue *q = context;
    u32 first = task * REPEATS_EACH, end = MIN(first + REPEATS_EACH, q->count);
    for (u32 i = first; i < end; i++)
        __builtin_prefetch(&q->text->leaves[q->batch[i].first_leaf]);
    for (u32 i = first; i < end; i++) {
        if (i + AHEAD < end)
            prefetch_occurrences(q->text, &q->batch[i + AHEAD]);
        q->deserved[i] = rank_deserved(weigh_repeat(own_scales(q), &q->batch[i]));
    }
}

/* Returns the rank of what is left of it. */
static int take_repeat(const struct queue *q, const struct repeat *repeat, int rank)
{
    while (q->text->round->run->changes_left) {
        const struct choice *choice = weigh_repeat(own_scales(q), repeat);
        if (rank_deserved(choice) < rank)
            return rank_deserved(choice);
        outline_choice(q->text, choice);
    }
    return WORTHLESS;
}

static void take_batch(struct queue *q, int rank)
{
    repeat_vec *ranks = q->text->ranks;
    for (q->count = 0; q->count < BATCH && ranks[rank].count;)
        q->batch[q->count++] = pop(&ranks[rank]);
    parallel_for((q->count + REPEATS_EACH - 1) / REPEATS_EACH, weigh_some, q);
    for (u32 i = 0; i < q->count; i++) {
        int deserved = q->deserved[i] < rank ? q->deserved[i] : take_repeat(q, &q->batch[i], rank);
        if (deserved != WORTHLESS)
            push(&ranks[deserved], q->batch[i]);
    }
}

void outline_repeats(struct text *text)
{
    struct queue q = { text, .scales = allocate(thread_count(), sizeof(struct scales *)) };
    for (int rank = RANK_COUNT; rank--; free(text->ranks[rank].at))
        while (text->ranks[rank].count && text->round->run->changes_left)
            take_batch(&q, rank);
    for (unsigned i = 0; i < thread_count(); i++)
        if (q.scales[i])
            free_scales(q.scales[i]);
    free(q.scales);
}
