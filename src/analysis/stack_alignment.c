/* Code may be built to keep the stack more aligned than the ABI asks, as x264 is, and then counts on that without
 * saying so. All its calls are made at depths that are multiples of 32. So a function that calls at any other depth is
 * no such code, and nor is what it calls, down to one that aligns the stack anew. */
#include "analysis/stack_alignment.h"

#include "analysis/graph.h"
#include "arch.h"
#include "elf/unlinked.h"
#include "ir/slices.h"
#include "ir/unwind.h"
#include "semantics.h"
#include "support/bitset.h"

enum { USUAL_ALIGNMENT = 16, NO_CALL = 0, REALIGNED = -1 };

struct search {
    const struct program *prog;
    u64 *realigns; /* By function. */
};

/* Where no row gives the depth, a block starts as deep as any before it has ended. */
static i64 depth_of_first_call(const struct program *prog, const struct function *function)
{
    const struct arch *arch = prog->arch;
    i64 deepest = arch->call_depth;
    for_each_block(block, function) {
        i64 depth = deepest;
        for_each_insn(insn, block) {
            struct gist gist = gist_of(prog, insn);
            if (!gist.is_call && !gist.moves_stack)
                continue;
            const struct form *form = form_of(prog, insn);
            const struct row *row = insn->row ? row_of(prog, insn->row) : nullptr;
            if (row && !row->cfa_expression && row->cfa_column == arch->entry_row->cfa_column)
                depth = row->cfa_offset;
            if (gist.is_call && depth % USUAL_ALIGNMENT == 0)
                return depth;
            if (gist.moves_stack && !form->step && !has_reg(form->reads, arch->semantics->frame_pointer))
                return REALIGNED;
            depth -= form->step;
        }
        deepest = MAX(deepest, depth);
    }
    return NO_CALL;
}

static void judge_slice(void *context, const struct slice *slice)
{
    const struct search *s = context;
    for_each_function_in(function, slice) {
        i64 depth = depth_of_first_call(s->prog, function);
        function->may_need_alignment = depth == REALIGNED || depth / USUAL_ALIGNMENT % 2 == 0;
        if (depth == REALIGNED)
            set_shared_bit(s->realigns, function->id);
    }
}

/* Such code is entered through a function that aligns the stack. The program's entry does that only for the ABI. */
static bool has_realigner(const struct search *s)
{
    const struct block *entry = block_holding(s->prog, s->prog->entry);
    for_each_bit(id, s->realigns, s->prog->function_count)
        if (!entry || id != entry->function->id)
            return true;
    return false;
}

void find_alignment_needs(struct program *prog)
{
    struct search s = { prog, new_bitset(prog->function_count) };
    vec(const struct function *) work = {};
    for_each_slice(prog, judge_slice, &s);
    bool is_possible = is_unlinked(&prog->elf) || has_realigner(&s);
    for_each_function(function, prog)
        if (!is_possible)
            function->may_need_alignment = false;
        else if (!function->may_need_alignment)
            push(&work, function);
    while (work.count) {
        const struct function *caller = pop(&work);
        for_each_block(block, caller)
            for_each_insn(insn, block) {
                const struct block *to = gist_of(prog, insn).is_call ? branch_target(prog, insn) : nullptr;
                if (to && to->function->may_need_alignment && !test_bit(s.realigns, to->function->id)) {
                    to->function->may_need_alignment = false;
                    push(&work, to->function);
                }
            }
    }
    free(work.at);
    free(s.realigns);
}

bool may_misalign(const struct function *caller, const struct block *callee)
{
    return caller->may_need_alignment &&
           (!callee || is_generated(callee->function) || callee->function->may_need_alignment);
}
