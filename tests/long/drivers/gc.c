/* A conservative collector must find the pointers that live only in registers, in frames and in static data. */
#include "sums.h"

#include <gc.h>

struct tree {
    struct tree *left, *right;
    unsigned value;
};

static struct tree *kept;

static struct tree *grow(int depth, unsigned value)
{
    if (!depth)
        return NULL;
    struct tree *left = grow(depth - 1, 3 * value), *right = grow(depth - 1, value + 7);
    if (value % 101 == 0)
        GC_gcollect();
    struct tree *tree = GC_malloc(sizeof *tree);
    *tree = (struct tree){ left, right, value };
    return tree;
}

static unsigned weigh(const struct tree *tree)
{
    return tree ? tree->value + 3 * weigh(tree->left) + 5 * weigh(tree->right) : 1;
}

int main(void)
{
    GC_INIT();
    kept = grow(8, 1);
    for (int depth = 5; depth < 13; depth++) {
        sum = weigh(grow(depth, depth)) + weigh(kept);
        print_sum("tree");
    }
    return 0;
}
