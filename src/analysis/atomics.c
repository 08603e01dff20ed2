#include "analysis/atomics.h"

#include "analysis/graph.h"
#include "ir/slices.h"
#include "support/bitset.h"

/* A comparison that fails leaves the reservation open for good, but no pair lies farther apart than this. */
enum { MOST_BLOCKS = 16 };

static bool ends_reserved(const struct program *prog, const struct block *block, bool is_reserved)
{
    for_each_insn(insn, block)
        is_reserved = stays_reserved(gist_of(prog, insn), is_reserved);
    return is_reserved;
}

static bool opens_reservation(const void *prog, const struct block *block)
{
    for_each_insn(insn, block)
        if (gist_of(prog, insn).flags & FORM_RESERVES)
            return ends_reserved(prog, block, false);
    return false;
}

u64 *find_reservations(const struct program *prog)
{
    u64 *reserved = new_bitset(prog->blocks.count);
    block_vec openers = blocks_where(prog, opens_reservation, prog), work = {}, exits = {};
    for_each(opener, &openers) {
        work.count = 0;
        push(&work, *opener);
        for (u32 i = 0; i < MIN(work.count, MOST_BLOCKS); i++) {
            if (i && !ends_reserved(prog, work.at[i], true))
                continue;
            find_exits(prog, work.at[i], &exits);
            for_each(exit, &exits)
                if (claim_bit(reserved, (*exit)->id))
                    push(&work, *exit);
        }
    }
    free(openers.at);
    free(work.at);
    free(exits.at);
    return reserved;
}
