/* Records at each position of the text what decides whether a repeat can be cut out there. */
#include "analysis/graph.h"
#include "analysis/reachable.h"
#include "analysis/red_zone.h"
#include "analysis/stack_alignment.h"
#include "analysis/stack_arguments.h"
#include "ir/unwind.h"
#include "passes/outline/outline.h"
#include "support/bitset.h"
#include "support/parallel.h"

enum { PASSAGES_EACH = 4096, AHEAD = 4 };

void count_references(struct round *round)
{
    struct program *prog = round->prog;
    round->references = allocate(prog->blocks.count, 1);
    round->is_pinned_label = find_labels_besides_jumps(prog);
    for_each_function(function, prog) {
        set_bit(round->is_pinned_label, function->first->id);
        for_each_block(block, function) {
            const struct insn *last = last_insn(block);
            if (!is_direct_jump(prog, last))
                continue;
            round->references[last->target] += round->references[last->target] < MANY_REFERENCES - 1;
            if (function->rigid)
                set_bit(round->is_pinned_label, last->target);
        }
    }
}

static struct position describe(const struct round *round, const struct block *block, struct insn *insn, regset before,
                                regset after)
{
    const struct program *prog = round->prog;
    const struct form *form = form_of(prog, insn);
    u64 spares = (prog->arch->temporaries & ~before)[0];
    return (struct position){
        insn,
        block->id,
        insn->row,
        block->heat,
        .spare = spares ? 63 - __builtin_clzll(spares) : NO_REG,
        .flags = (has_reg(before, prog->arch->link_register) ? 0 : LINK_IS_DEAD) |
                 (!insn->row || is_frameless(prog, insn->row) ? IS_FRAMELESS : 0) |
                 (form->kind == INSN_JUMP && is_terminator(form) ? IS_JUMP : 0) |
                 (insn->region && may_throw(prog, form) ? HAS_HANDLING : 0) |
                 (may_push_at(prog, round->red_zone, block, insn) ? 0 : IN_RED_ZONE) |
                 (any_reg((before | after) & prog->arch->link_scratch) ? NEEDS_SCRATCH : 0),
    };
}

static void mark_shiftable_calls(const struct text *text, const struct passage *passage, struct position *position)
{
    const struct round *round = text->round;
    const struct block *block = passage->block;
    preparation prepared = prepared_at(round->stack_arguments, block);
    for (u32 i = 0; i < block->count; i++) {
        bool is_shiftable = passes_nothing_on_stack(round->stack_arguments, block, &block->insns[i], &prepared);
        if (!test_bit(text->has_position, passage->spelled + i))
            continue;
        is_shiftable = is_shiftable && !may_misalign(block->function, branch_target(round->prog, &block->insns[i]));
        if (is_shiftable && !(round->prog->arch->linkage_size && (position->flags & IS_FRAMELESS)))
            position->flags |= IS_SHIFTABLE;
        position++;
    }
}

static void describe_passage(const struct text *text, const struct passage *passage)
{
    const struct round *round = text->round;
    const struct block *block = passage->block;
    struct position *position = text->positions + passage->end;
    regset after = live_out(round->liveness, block);
    for (u32 i = block->count; i--;) {
        regset before = live_before(round->liveness, &block->insns[i], after);
        if (test_bit(text->has_position, passage->spelled + i))
            *--position = describe(round, block, &block->insns[i], before, after);
        after = before;
    }
    if (test_bit(text->has_position, passage->spelled)) {
        bool is_pinned = test_bit(round->is_pinned_label, block->id);
        position->references = is_pinned || block->alignment ? MANY_REFERENCES : round->references[block->id];
        position->flags |= passage->is_entered_by_long_branches && !is_pinned ? IS_BYPASSABLE : 0;
    }
    if (round->stack_arguments)
        mark_shiftable_calls(text, passage, position);
}

static void describe_passages(void *context, u32 index)
{
    const struct text *text = context;
    for (u32 i = index * PASSAGES_EACH; i < MIN((index + 1) * PASSAGES_EACH, text->passages.count); i++) {
        if (i + AHEAD < text->passages.count)
            prefetch_liveness(text->round->liveness, text->passages.at[i + AHEAD].block);
        describe_passage(text, &text->passages.at[i]);
    }
}

void describe_positions(struct text *text)
{
    text->positions = allocate_lines(text->symbols.count, sizeof *text->positions);
    parallel_for(text->passages.count / PASSAGES_EACH + 1, describe_passages, text);
    text->taken = new_bitset(text->symbols.count);
    for (u32 i = 0; i < text->symbols.count; i++)
        text->taken[i / 64] |= (u64)(text->symbols.at[i] == UNIQUE_SYMBOL) << i % 64;
}
