/* Runs a cheap arm of a branch before the branch, where that does the other way no harm and saves a jump.
 *
 *         cbz  x8, 1f                  mov  w1, #0
 *         ldr  x1, [x8]                cbz  x8, 2f
 *         b    2f                      ldr  x1, [x8]
 *     1:  mov  w1, #0              2:  ...
 *     2:  ...
 *
 * An arm is a block to which only the branch leads. It moves if it cannot trap, and writes nothing that the branch or
 * the other way reads. */
#include "passes/sink/speculate.h"
#include "analysis/effects.h"
#include "analysis/graph.h"
#include "analysis/reachable.h"
#include "support/bitset.h"

enum { LONGEST_ARM = 3, MANY_WAYS = 2 };

struct speculator {
    struct pass_run *run;
    struct program *prog;
    struct liveness *liveness;
    u64 *is_pinned;
    u8 *ways_in;             /* By block, up to MANY_WAYS. */
    struct block **previous; /* By block. */
    struct emitter out;
};

static void count_way(const struct speculator *s, u32 id)
{
    s->ways_in[id] += s->ways_in[id] < MANY_WAYS;
}

static void count_ways_in(struct speculator *s)
{
    for_each_function(function, s->prog) {
        s->ways_in[function->first->id] = MANY_WAYS;
        for_each_block(block, function) {
            struct exits exits = exits_of(s->prog, block);
            for (u32 id; (id = next_exit(&exits));)
                count_way(s, id);
            if (block->next)
                s->previous[block->next->id] = block;
        }
    }
}

/* Where the block's last instruction always goes, or null. */
static const struct block *jumps_to(const struct program *prog, const struct block *block)
{
    const struct insn *last = last_insn(block);
    return is_plain_jump(prog, last) && gist_of(prog, last).is_terminator ? branch_target(prog, last) : nullptr;
}

/* Whether a jump falls away once the arm does nothing. */
static bool saves_jump(const struct speculator *s, const struct block *branch, const struct block *arm)
{
    const struct program *prog = s->prog;
    if (arm != branch->next)
        return jumps_to(prog, arm) || (arm->next && jumps_to(prog, s->previous[arm->id]) == arm->next);
    return jumps_to(prog, arm) && arm->next == branch_target(prog, last_insn(branch)) &&
           prog->arch->semantics->invert(s->prog, last_insn(branch)->form);
}

static bool try_arm(struct speculator *s, struct block *block, struct block *arm, const struct block *other)
{
    struct program *prog = s->prog;
    bool may_stretch_table = block->function->has_tables && arm != block->next;
    if (arm->function != block->function || may_stretch_table || s->ways_in[arm->id] != 1 ||
        test_bit(s->is_pinned, arm->id) || arm->alignment || arm->is_dead_end)
        return false;
    u32 count = arm->count - (jumps_to(prog, arm) != nullptr);
    if (!count || count > LONGEST_ARM || !saves_jump(s, block, arm))
        return false;
    struct insn branch = *last_insn(block);
    regset writes = NO_REGS;
    for (u32 i = 0; i < count; i++) {
        if (!is_pure(prog->arch, form_of(prog, &arm->insns[i])) || arm->insns[i].row != branch.row)
            return false;
        writes |= form_of(prog, &arm->insns[i])->writes;
    }
    if (any_reg(writes & live_before(s->liveness, &branch, live_in(s->liveness, other))) ||
        block->heat * (float)count >= (float)gist_of(prog, &branch).size || !may_change(s->run, "speculated"))
        return false;

    for (u32 i = 0; i < count; i++) {
        push(&s->out.insns, arm->insns[i]);
        last_of(&s->out.insns).region = branch.region;
    }
    splice(block, block->count - 1, 0, &s->out);
    arm->insns += count;
    arm->count -= count;
    block->function->disturbed |= writes;
    forget_block(s->liveness, arm);
    return true;
}

static bool ends_in_branch(const void *prog, const struct block *block)
{
    return !block->function->rigid && block->next && is_plain_jump(prog, last_insn(block)) &&
           !gist_of(prog, last_insn(block)).is_terminator;
}

void speculate(struct pass_run *run)
{
    struct program *prog = run->prog;
    struct speculator s = { run,
                            prog,
                            run->liveness,
                            find_labels_besides_jumps(prog),
                            allocate(prog->blocks.count, 1),
                            allocate(prog->blocks.count, sizeof(struct block *)),
                            .out.prog = prog };
    count_ways_in(&s);
    block_vec blocks = blocks_where(prog, ends_in_branch, prog);
    for_each(block, &blocks) {
        struct block *taken = branch_target(prog, last_insn(*block)), *next = (*block)->next;
        if (!try_arm(&s, *block, next, taken))
            try_arm(&s, *block, taken, next);
    }
    free(blocks.at);
    free(s.is_pinned);
    free(s.ways_in);
    free(s.previous);
    free(s.out.insns.at);
}
