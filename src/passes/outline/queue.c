/* Takes the repeats of a text, best first. Each starts at the rank that it would have if every occurrence were usable.
 * It is weighed only when its turn comes, by which time better ones have mostly taken its occurrences, and it goes back
 * in the queue if it proves worth less. */
#include "passes/outline/outline.h"
#include "support/bitset.h"

/* Going by the share of its bytes that a choice saves, not by their number, keeps short and common repeats from
 * breaking up long ones. */
static u32 rank_of(float benefit, u32 size, u32 occurrences)
{
    return (u32)MIN(RANK_COUNT * benefit / ((float)size * (float)occurrences), RANK_COUNT - 1);
}

/* What ranking needs of the text before a position, small enough that a repeat is one cache miss. */
struct milestone {
    u32 size : 30; /* It may wrap. */
    u32 is_after_branch : 1, is_at_return : 1;
};

static struct milestone *find_milestones(const struct text *text)
{
    const struct round *round = text->round;
    struct milestone *letters = allocate(text->letters.count, sizeof *letters);
    struct milestone *milestones = allocate(text->symbols.count + 1, sizeof *milestones);
    for (u32 i = 0; i < text->letters.count; i++) {
        const struct form *form = &round->prog->forms.at[text->letters.at[i].form];
        letters[i] = (struct milestone){ form->size, is_call(form) || is_terminator(form),
                                         text->letters.at[i].form == round->ret };
    }
    struct milestone next = {};
    for (u32 i = 0; i < text->symbols.count; i++) {
        struct milestone letter =
            text->symbols.at[i] == UNIQUE_SYMBOL ? (struct milestone){} : letters[text->symbols.at[i]];
        milestones[i] = (struct milestone){ next.size, next.is_after_branch, letter.is_at_return };
        next = (struct milestone){ next.size + letter.size, letter.is_after_branch, false };
    }
    free(letters);
    return milestones;
}

static void enqueue(struct text *text, const struct milestone *milestones, const struct suffix_node *node)
{
    const struct round *round = text->round;
    const u32 *leaves = text->leaves + node->first_leaf;
    u32 depth = MIN(node->depth, LONGEST_REPEAT);
    struct milestone end = milestones[*leaves + depth];
    u32 size = bits(end.size - milestones[*leaves].size, 29, 0);
    i64 each = (i64)size - round->call_size, benefit = each * (node->leaf_count - 1);

    /* A body needs a return of its own, unless it ends in a branch or one of the occurrences can serve. */
    i64 body = round->call_size + round->return_size;
    bool is_whole = end.is_after_branch;
    for (u32 i = 0; !is_whole && benefit > 0 && benefit <= body && i < node->leaf_count; i++)
        is_whole = milestones[leaves[i] + depth].is_at_return;
    benefit -= is_whole ? 0 : body;

    /* A tail that only branches lead to costs no jump. */
    if (benefit > 0 || end.is_after_branch)
        push(&text->ranks[rank_of((float)MAX(benefit, 0), size, node->leaf_count)], *node);
}

void find_repeats(struct text *text)
{
    enum { AHEAD = 16 };
    struct suffix_tree tree = build_suffix_tree(text->symbols.at, text->symbols.count, text->letters.count);
    struct milestone *milestones = find_milestones(text);
    text->leaves = tree.leaves;
    text->ranks = tree.node_count ? allocate(RANK_COUNT, sizeof *text->ranks) : nullptr;
    for (u32 i = 0; i < tree.node_count; i++) {
        if (i + 2 * AHEAD < tree.node_count) {
            __builtin_prefetch(&tree.leaves[tree.nodes[i + 2 * AHEAD].first_leaf]);
            __builtin_prefetch(&milestones[tree.leaves[tree.nodes[i + AHEAD].first_leaf]]);
        }
        if (tree.nodes[i].parent_depth < LONGEST_REPEAT)
            enqueue(text, milestones, &tree.nodes[i]);
    }
    free(milestones);
    free(tree.nodes);
}

/* Occurrences lie all over memory, so we ask for those of the next repeats early. */
static void prefetch_before(const struct text *text, const struct suffix_node *queue, u32 count)
{
    enum { FOR_LEAVES = 8, FOR_POSITIONS = 3, MOST_LEAVES = 8 };
    if (count < FOR_LEAVES)
        return;
    __builtin_prefetch(&text->leaves[queue[count - FOR_LEAVES].first_leaf]);
    const struct suffix_node *node = &queue[count - FOR_POSITIONS];
    for (u32 i = 0; i < MIN(node->leaf_count, MOST_LEAVES); i++) {
        u32 start = text->leaves[node->first_leaf + i];
        if (!test_bit(text->taken, start)) {
            __builtin_prefetch(&text->symbols.at[start]);
            __builtin_prefetch(&text->positions[start]);
            __builtin_prefetch(&text->positions[start + node->parent_depth + 1]);
        }
    }
}

void outline_repeats(struct text *text)
{
    struct scales *scales = new_scales(text);
    for (u32 rank = RANK_COUNT; rank--; free(text->ranks[rank].at))
        while (text->ranks[rank].count && text->round->run->changes_left) {
            struct suffix_node node = pop(&text->ranks[rank]);
            prefetch_before(text, text->ranks[rank].at, text->ranks[rank].count);
            const struct choice *choice = weigh_repeat(scales, &node);
            if (!choice)
                continue;
            u32 deserved = rank_of(choice->benefit, choice->size, choice->sites.count + (choice->host != NO_HOST));
            if (deserved >= rank)
                outline_choice(text, choice);
            push(&text->ranks[MIN(deserved, rank)], node);
        }
    free_scales(scales);
}
