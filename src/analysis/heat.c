#include "analysis/heat.h"

#include "analysis/flow.h"

void estimate_heat(struct program *prog)
{
    enum { PROHIBITIVE = 1 << 20 };
    u64 *entries = find_entries(prog);
    struct flow flow = { 0 };
    for_each_function(function, prog) {
        build_flow(&flow, prog, function, entries);
        find_loops(&flow);
        for_each_block(block, function)
            block->heat = is_in_innermost_loop(&flow, block) ? PROHIBITIVE : 0;
    }
    free_flow(&flow);
    free(entries);
}
