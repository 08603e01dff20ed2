#include "analysis/graph.h"

#include "support/bitset.h"
#include "unwind/unwind.h"

static void add_successor(block_vec *out, struct block *block)
{
    if (block && (!out->count || last_of(out) != block))
        push(out, block);
}

void find_exits(const struct program *prog, const struct block *block, block_vec *out)
{
    struct exits exits = exits_of(prog, block);
    out->count = 0;
    for (u32 exit; (exit = next_exit(&exits));)
        add_successor(out, prog->blocks.at[exit]);
}

void find_successors(const struct program *prog, const struct block *block, block_vec *out)
{
    find_exits(prog, block, out);
    for_each_insn(insn, block)
        if (landing_pad_id(prog, insn) && may_throw(prog, form_of(prog, insn)))
            add_successor(out, landing_pad(prog, insn));
}

u64 *find_entries(const struct program *prog)
{
    u64 *entries = new_bitset(prog->blocks.count);
    block_vec successors = { 0 };
    for_each_function(function, prog)
        for_each_block(block, function) {
            if (block->escapes || block->is_label || function->rigid)
                set_bit(entries, block->id);
            for_each_insn(insn, block)
                if (kind_of(insn->target) == TARGET_BLOCK && insn->target && form_of(prog, insn)->kind == INSN_CALL)
                    set_bit(entries, insn->target);
            find_successors(prog, block, &successors);
            for_each(successor, &successors)
                if ((*successor)->function != function)
                    set_bit(entries, (*successor)->id);
        }
    free(successors.at);
    return entries;
}
