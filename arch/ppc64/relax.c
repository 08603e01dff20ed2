/* A global entry sets r2 for callers from other files. It goes if nothing can reach it. */
#include "passes/relax/relax.h"
#include "ppc64/words.h"
#include "support/bitset.h"

static u64 *find_targets(const struct program *prog)
{
    u64 *targets = new_bitset(prog->blocks.count);
    for_each_function(function, prog) {
        if (function->falls_through)
            set_bit(targets, function->next->first->id);
        for_each_block(block, function)
            for_each_insn(insn, block)
                if (kind_of(insn->target) == TARGET_BLOCK)
                    set_bit(targets, insn->target);
    }
    return targets;
}

/* Calls then go to the function's first block, so that it has one entry. */
static void delete_global_entries(struct pass_run *run)
{
    struct program *prog = run->prog;
    u64 *targets = find_targets(prog), *emptied = new_bitset(prog->function_count);
    for_each_function(function, prog) {
        struct block *first = function->first;
        if (!function->rigid && first->count == 1 && first->next && is_global_entry(form_of(prog, first->insns)) &&
            !first->escapes && !test_bit(targets, first->id) && may_change(run, "global entry")) {
            first->count = 0;
            set_bit(emptied, function->id);
        }
    }
    for_each_function(function, prog)
        for_each_block(block, function)
            for_each_insn(insn, block) {
                const struct block *to = target_block(prog, insn->target);
                if (to && test_bit(emptied, to->function->id) && to == to->function->first->next && !to->alignment)
                    insn->target = to->function->first->id;
            }
    free(targets);
    free(emptied);
}

void ppc64_relax(struct pass_run *run)
{
    if (is_unlinked(&run->prog->elf))
        return;
    for_each_function(function, run->prog)
        if (!function->rigid)
            keep_loops_aligned(run->prog, function, &(struct loop_habits){ .least = 4, .usual = 5, .after_call = 4 });
    delete_global_entries(run);
    ppc64_settle_toc(run);
    ppc64_narrow_tables(run);
    drop_liveness(run);
}

void ppc64_adjust_symbol(const struct program *prog, Elf64_Sym *symbol, const struct block *block)
{
    while (!block->count && fall_through(prog, block))
        block = fall_through(prog, block);
    bool has_entry = block->count && is_global_entry(form_of(prog, block->insns));
    if (PPC64_LOCAL_ENTRY_OFFSET(symbol->st_other) && !has_entry && !block->function->rigid)
        symbol->st_other &= ~STO_PPC64_LOCAL_MASK;
}
