/* The suffix tree against brute force on random strings, and against known answers on strings too long for that. */
#include "support/suffix_tree.h"

#include "support/memory.h"
#include "unit.h"

enum { MAX_LENGTH = 160, MILLION = 1000000 };

/* Fresh symbols mixed with copies of earlier stretches, as in code. */
static void fill_randomly(u32 *text, u32 length, u32 alphabet_size, unsigned *seed)
{
    u32 unique_percent = random_below(seed, 3) * 8, copy_percent = random_below(seed, 3) * 10;
    for (u32 i = 0; i < length;) {
        if (i > 0 && random_below(seed, 100) < copy_percent) {
            for (u32 from = random_below(seed, i), left = random_below(seed, 20); left > 0 && i < length; left--)
                text[i++] = text[from++];
        } else {
            text[i++] = random_below(seed, 100) < unique_percent ? UNIQUE_SYMBOL : random_below(seed, alphabet_size);
        }
    }
    text[length - 1] = UNIQUE_SYMBOL;
}

static u32 common_length(const u32 *text, u32 a, u32 b)
{
    u32 length = 0;
    while (text[a + length] == text[b + length] && text[a + length] != UNIQUE_SYMBOL)
        length++;
    return length;
}

static void expect_each_position_once(const struct suffix_tree *tree, u32 length)
{
    bool *seen = allocate(length, sizeof *seen);
    for (u32 i = 0; i < length; i++) {
        expect(tree->leaves[i] < length && !seen[tree->leaves[i]]);
        seen[tree->leaves[i]] = true;
    }
    free(seen);
}

/* A string needs a node exactly when it is all that two suffixes have in common. It is named here by its first
   occurrence and its length. */
static void compare_with_brute_force(const u32 *text, u32 length, u32 alphabet_size)
{
    u8 common[MAX_LENGTH][MAX_LENGTH];
    bool wanted[MAX_LENGTH][MAX_LENGTH] = {};
    u32 wanted_count = 0;
    for (u32 a = 0; a < length; a++) {
        u32 seen_earlier = 0;
        for (u32 b = 0; b < length; b++) {
            u32 depth = common[a][b] = common_length(text, a, b);
            if (b < a) {
                seen_earlier = MAX(seen_earlier, depth);
            } else if (b > a && depth > seen_earlier && !wanted[a][depth]) {
                wanted[a][depth] = true;
                wanted_count++;
            }
        }
    }

    struct suffix_tree tree = build_suffix_tree(text, length, alphabet_size);
    expect_each_position_once(&tree, length);
    expect(tree.node_count == wanted_count);
    for (u32 i = 0; i < tree.node_count; i++) {
        struct suffix_node node = tree.nodes[i];
        expect(i == 0 || tree.nodes[i - 1].depth <= node.depth);
        expect(node.leaf_count >= 2 && node.first_leaf + node.leaf_count <= length);

        const u32 *leaves = tree.leaves + node.first_leaf;
        u32 first = leaves[0];
        for (u32 j = 0; j < node.leaf_count; j++) {
            expect(common[leaves[0]][leaves[j]] >= node.depth);
            first = MIN(first, leaves[j]);
        }
        expect(wanted[first][node.depth]);
        wanted[first][node.depth] = false;

        u32 occurrences = 0, parent_depth = 0;
        for (u32 other = 0; other < length; other++) {
            if (common[first][other] >= node.depth)
                occurrences++;
            else
                parent_depth = MAX(parent_depth, common[first][other]);
        }
        expect(node.leaf_count == occurrences);
        expect(node.parent_depth == parent_depth);
    }
    free_suffix_tree(&tree);
}

START_TEST(random_strings)
{
    unsigned seed = _i;
    for (int round = 0; round < 200; round++) {
        u32 text[MAX_LENGTH];
        u32 length = 1 + random_below(&seed, MAX_LENGTH), alphabet_size = 1 + random_below(&seed, 12);
        fill_randomly(text, length, alphabet_size, &seed);
        compare_with_brute_force(text, length, alphabet_size);
    }
}
END_TEST

START_TEST(all_short_strings)
{
    enum { LENGTH = 8, STRINGS = 3 * 3 * 3 * 3 * 3 * 3 * 3 * 3 };
    for (u32 number = 0; number < STRINGS; number++) {
        u32 text[LENGTH + 1] = { [LENGTH] = UNIQUE_SYMBOL };
        for (u32 i = 0, digits = number; i < LENGTH; i++, digits /= 3)
            text[i] = digits % 3 == 2 ? UNIQUE_SYMBOL : digits % 3;
        compare_with_brute_force(text, LENGTH + 1, 2);
    }
}
END_TEST

START_TEST(empty_string)
{
    struct suffix_tree tree = build_suffix_tree(nullptr, 0, 0);
    ck_assert_uint_eq(tree.node_count, 0);
    free_suffix_tree(&tree);
}
END_TEST

static struct suffix_tree build_long_tree(u32 (*symbol_at)(u32), u32 alphabet_size)
{
    u32 *text = allocate(MILLION + 1, sizeof *text);
    for (u32 i = 0; i < MILLION; i++)
        text[i] = symbol_at(i);
    text[MILLION] = UNIQUE_SYMBOL;
    struct suffix_tree tree = build_suffix_tree(text, MILLION + 1, alphabet_size);
    free(text);
    expect_each_position_once(&tree, MILLION + 1);
    return tree;
}

static u32 always_zero(u32 position)
{
    return 0 * position;
}

/* The deepest tree there is: recursion would overflow the stack. */
START_TEST(one_symbol)
{
    struct suffix_tree tree = build_long_tree(always_zero, 1);
    ck_assert_uint_eq(tree.node_count, MILLION - 1);
    for (u32 i = 0; i < tree.node_count; i++)
        expect(tree.nodes[i].depth == i + 1 && tree.nodes[i].parent_depth == i &&
               tree.nodes[i].leaf_count == MILLION - i);
    free_suffix_tree(&tree);
}
END_TEST

static u32 zero_then_another(u32 position)
{
    return position % 2 ? position : 0;
}

/* The widest: one node with half a million edges. */
START_TEST(one_symbol_before_all_others)
{
    struct suffix_tree tree = build_long_tree(zero_then_another, MILLION);
    ck_assert_uint_eq(tree.node_count, 1);
    ck_assert_uint_eq(tree.nodes[0].depth, 1);
    ck_assert_uint_eq(tree.nodes[0].leaf_count, MILLION / 2);
    free_suffix_tree(&tree);
}
END_TEST

static u32 always_unique(u32 position)
{
    return UNIQUE_SYMBOL | position;
}

START_TEST(only_unique_symbols)
{
    struct suffix_tree tree = build_long_tree(always_unique, 0);
    ck_assert_uint_eq(tree.node_count, 0);
    free_suffix_tree(&tree);
}
END_TEST

static u32 count_twice(u32 position)
{
    return position % (MILLION / 2);
}

START_TEST(one_long_repeat)
{
    struct suffix_tree tree = build_long_tree(count_twice, MILLION / 2);
    ck_assert_uint_eq(tree.node_count, MILLION / 2);
    for (u32 i = 0; i < tree.node_count; i++)
        expect(tree.nodes[i].depth == i + 1 && tree.nodes[i].parent_depth == 0 && tree.nodes[i].leaf_count == 2);
    free_suffix_tree(&tree);
}
END_TEST

int main()
{
    TCase *tests = tcase_create("suffix tree");
    tcase_add_loop_test(tests, random_strings, 0, 20);
    tcase_add_test(tests, all_short_strings);
    tcase_add_test(tests, empty_string);
    tcase_add_test(tests, one_symbol);
    tcase_add_test(tests, one_symbol_before_all_others);
    tcase_add_test(tests, only_unique_symbols);
    tcase_add_test(tests, one_long_repeat);
    return run_tests(tests);
}
