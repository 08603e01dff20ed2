/* Removes the code that nothing can reach. Its unwind rows and exception regions go with it. */
#include "passes/prune/prune.h"

#include "analysis/reachable.h"
#include "passes/tidy.h"

static void remove_dead_code(struct pass_run *run)
{
    u64 *reachable = find_reachable(run->prog, nullptr);
    remove_unreachable(run, reachable, "block");
    free(reachable);
}

void prune(struct pass_run *run)
{
    remove_dead_code(run);
    if (remove_unused_slots(run))
        remove_dead_code(run);
    if (inline_functions(run)) {
        remove_dead_code(run);
        join_blocks(run->prog);
    }
}
