#include "passes/tidy.h"

#include "analysis/reachable.h"
#include "ir/slices.h"
#include "support/bitset.h"

static void join_next(struct program *prog, struct block *block)
{
    struct block *next = block->next;
    if (!block->count) {
        block->insns = next->insns;
    } else if (next->count && block->insns + block->count != next->insns) {
        struct insn *insns = arena_allocate(&prog->arena, (block->count + next->count) * sizeof *insns);
        memcpy(mempcpy(insns, block->insns, block->count * sizeof *insns), next->insns, next->count * sizeof *insns);
        block->insns = insns;
    }
    block->count += next->count;
    block->heat = MAX(block->heat, next->heat);
    block->is_dead_end = next->is_dead_end;
    block->next = next->next;
}

static bool can_join(const struct program *prog, const struct block *block, const u64 *labels)
{
    enum { LONGEST_COPY = 1024 }; /* Keeps a long row of blocks from taking quadratic time. */
    const struct block *next = block->next;
    return next && !test_bit(labels, next->id) && fall_through(prog, block) && !next->is_data && !next->alignment &&
           !(block->count && ends_block(form_of(prog, last_insn(block)))) && block->count < LONGEST_COPY;
}

struct joiner {
    const struct program *prog;
    u64 *labels;
};

static bool may_join(const void *context, const struct block *block)
{
    const struct joiner *j = context;
    return !block->function->rigid && can_join(j->prog, block, j->labels);
}

void join_blocks(struct program *prog)
{
    struct joiner j = { prog, find_labels(prog) };
    block_vec blocks = blocks_where(prog, may_join, &j);
    u64 *is_gone = new_bitset(prog->blocks.count);
    for_each(block, &blocks)
        while (!test_bit(is_gone, (*block)->id) && may_join(&j, *block)) {
            set_bit(is_gone, (*block)->next->id);
            join_next(prog, *block);
        }
    free(blocks.at);
    free(is_gone);
    free(j.labels);
}

void remove_blocks(struct program *prog, const u64 *kept)
{
    struct function *previous = nullptr;
    for (struct function **link = &prog->functions, *function; (function = *link);) {
        for (struct block **at = &function->first; *at;)
            if (test_bit(kept, (*at)->id))
                at = &(*at)->next;
            else
                *at = (*at)->next;
        if (!function->first) {
            *link = function->next;
            if (previous)
                previous->falls_through = false;
            continue;
        }
        function->falls_through = function->falls_through && fall_through(prog, last_block(function));
        previous = function;
        link = &function->next;
    }
}

void remove_if_unused(struct program *prog, const u64 *suspects)
{
    u64 *roots = new_bitset(prog->blocks.count);
    for (u32 id = 1; id < prog->blocks.count; id++)
        if (!test_bit(suspects, id))
            set_bit(roots, id);
    u64 *kept = find_reachable(prog, roots);
    remove_blocks(prog, kept);
    free(roots);
    free(kept);
}

void remove_unreachable(struct pass_run *run, const u64 *reachable, const char *kind)
{
    u64 count = 0;
    for_each_function(function, run->prog)
        for_each_block(block, function)
            count += !test_bit(reachable, block->id);
    if (count && may_change(run, kind)) {
        count_detail(run, kind, count - 1);
        remove_blocks(run->prog, reachable);
    }
}
