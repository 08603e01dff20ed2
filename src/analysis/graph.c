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
    const struct insn *last = last_insn(block);
    const struct jump_table *table = last ? target_table(prog, last->target) : NULL;
    out->count = 0;
    add_successor(out, fall_through(prog, block));
    if (last && form_of(prog, last)->kind == INSN_JUMP)
        add_successor(out, target_block(prog, last->target));
    for (u32 i = 0; table && i < table->targets.count; i++)
        add_successor(out, target_block(prog, table->targets.at[i]));
}

void find_successors(const struct program *prog, const struct block *block, block_vec *out)
{
    find_exits(prog, block, out);
    for_each_insn(insn, block)
        if (insn->region && may_throw(prog, form_of(prog, insn)))
            add_successor(out, landing_pad(prog, insn));
}

bool jumps_to_unknown(const struct program *prog, const struct block *block)
{
    const struct insn *last = last_insn(block);
    u8 kind = last ? form_of(prog, last)->kind : INSN_PLAIN;
    if (kind == INSN_JUMP_INDIRECT)
        return !target_table(prog, last->target) || !target_table(prog, last->target)->width;
    return kind == INSN_JUMP && !target_block(prog, last->target);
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
