/* Shortens chains of branches, and clears away what that leaves. */
#include "analysis/graph.h"
#include "analysis/reachable.h"
#include "arch.h"
#include "ir/slices.h"
#include "layout/layout.h"
#include "passes/tidy.h"
#include "semantics.h"
#include "support/bitset.h"

enum { MOST_HOPS = 16 };

static struct block *skip_empty(const struct program *prog, struct block *block)
{
    for (int hops = 0; block && !block->count && hops < MOST_HOPS && fall_through(prog, block); hops++)
        block = fall_through(prog, block);
    return block;
}

/* Where the block leads, if it does nothing else. */
static struct block *passes_on_to(const struct program *prog, const struct block *block)
{
    if (block->function->rigid || !block->count)
        return nullptr;
    if (gist_of(prog, block->insns).kind == INSN_JUMP && gist_of(prog, block->insns).is_terminator)
        return branch_target(prog, block->insns);
    return prog->arch->veneer_target ? target_block(prog, prog->arch->veneer_target(prog, block)) : nullptr;
}

static bool can_branch_to(const struct program *prog, const struct block *from, const struct insn *insn,
                          const struct block *to)
{
    unsigned reach = field_of(prog->arch, gist_of(prog, insn).field)->reach;
    if (prog->arch->resize_jump)
        return true;
    return is_near(prog, from, to->id, reach) || (to->function == from->function && !to->function->has_tables);
}

static void thread_branch(struct pass_run *run, const struct block *block, struct insn *insn)
{
    struct program *prog = run->prog;
    struct block *to = branch_target(prog, insn), *best = nullptr;
    for (int hops = 0; to && hops < MOST_HOPS; hops++) {
        to = passes_on_to(prog, skip_empty(prog, to));
        if (to && can_branch_to(prog, block, insn, to))
            best = to;
    }
    if (best && best->id != insn->target && may_change(run, "branch to branch"))
        insn->target = best->id;
}

/* The first instruction after the block, if nothing but that block's last lies between. */
static const struct block *next_in_memory(const struct program *prog, const struct block *block)
{
    return block->next && !block->next->is_data ? skip_empty(prog, block->next) : nullptr;
}

static void shorten_branch(struct pass_run *run, struct block *block, const u64 *labels)
{
    struct program *prog = run->prog;
    struct insn *jump = last_insn(block);
    if (!is_plain_jump(prog, jump))
        return;
    const struct block *to = skip_empty(prog, branch_target(prog, jump));
    if (to == next_in_memory(prog, block)) {
        block->count -= may_change(run, "branch to next");
        return;
    }

    /* The check of paths finds where calls to a shared block have gone by the jump that it holds. */
    struct block *over = block->next;
    if (!over || over->is_shared || test_bit(labels, over->id) || over->count != 1 ||
        !is_plain_jump(prog, over->insns) || !gist_of(prog, over->insns).is_terminator ||
        to != next_in_memory(prog, over) || !can_branch_to(prog, block, jump, branch_target(prog, over->insns)))
        return;
    u32 inverse = prog->arch->semantics->invert(prog, jump->form);
    if (inverse && may_change(run, "branch over branch")) {
        jump->form = inverse;
        jump->target = over->insns->target;
        over->count = 0;
    }
}

/* For a block that only passes on. A function that does nothing but jump is ours, or with no unwind data the linker's.
 */
static bool is_leftover(const struct block *block)
{
    return block != block->function->first || is_shared(block->function) ||
           (!block->next && block->count && !block->insns->row);
}

struct survey {
    const struct program *prog;
    u64 *passes_on, *stays; /* By block. */
};

static void survey_slice(void *context, const struct slice *slice)
{
    const struct survey *s = context;
    for_each_function_in(function, slice)
        for_each_block(block, function) {
            bool passes_on = !block->count || passes_on_to(s->prog, block);
            if (passes_on)
                set_shared_bit(s->passes_on, block->id);
            if (!passes_on || !is_leftover(block))
                set_shared_bit(s->stays, block->id);
        }
}

static bool can_thread(const struct survey *s, const struct insn *insn)
{
    return kind_of(insn->target) == TARGET_BLOCK && test_bit(s->passes_on, insn->target);
}

static bool may_thread(const void *survey, const struct block *block)
{
    for_each_insn(insn, block)
        if (can_thread(survey, insn))
            return !block->function->rigid;
    return false;
}

/* A jump can go only if little lies between it and its target. */
static bool may_shorten(const void *context, const struct block *block)
{
    const struct survey *s = context;
    const struct insn *last = last_insn(block);
    if (!last || !last->target || !block->next || block->function->rigid)
        return false;
    return last->target == block->next->id || !block->next->count ||
           (block->next->count == 1 && block->next->insns->target) || can_thread(s, last);
}

void shorten_branches(struct pass_run *run)
{
    struct program *prog = run->prog;
    struct survey s = { prog, new_bitset(prog->blocks.count), new_bitset(prog->blocks.count) };
    for_each_slice(prog, survey_slice, &s);
    block_vec blocks = blocks_where(prog, may_thread, &s);
    for_each(block, &blocks)
        for_each_insn(insn, *block)
            if (can_thread(&s, insn))
                thread_branch(run, *block, insn);
    free(blocks.at);

    /* Other dead code is for `prune`, so whatever it names must stay. */
    u64 *kept = find_reachable(prog, s.stays);
    remove_unreachable(run, kept, "leftover");
    free(kept);

    u64 *labels = find_labels(prog);
    blocks = blocks_where(prog, may_shorten, &s);
    for_each(block, &blocks)
        shorten_branch(run, *block, labels);
    free(blocks.at);
    free(labels);
    free(s.passes_on);
    free(s.stays);
    join_blocks(prog);
}

void tidy_branches(struct program *prog)
{
    struct tally uncounted = {};
    shorten_branches(&(struct pass_run){ .prog = prog, .changes_left = UINT64_MAX, .tally = &uncounted });
}
