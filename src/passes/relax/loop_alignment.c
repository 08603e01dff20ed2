/* A short loop runs faster when it lies in few of the blocks that the CPU fetches. Where the compiler padded for that,
 * a hot one keeps its alignment, and layout pads again. */
#include "analysis/graph.h"
#include "passes/relax/relax.h"

enum { LEAST_UNPADDED = 4, MOST_ALIGNMENT = 6, LONGEST_LOOP = 256 };

static u32 padding_in(const struct program *prog, const struct block *block, const struct loop_habits *habits)
{
    u32 padding = 0, i = block->count;
    for (; i && gist_of(prog, &block->insns[i - 1]).kind == INSN_NOP; i--)
        padding += gist_of(prog, &block->insns[i - 1]).size;
    return padding && i && gist_of(prog, &block->insns[i - 1]).is_call ? padding - habits->after_call : padding;
}

static bool heads_short_loop(const struct program *prog, const struct block *head)
{
    for (const struct block *block = head; block && block->address - head->address < LONGEST_LOOP; block = block->next)
        if (block->count && branch_target(prog, last_insn(block)) == head)
            return true;
    return false;
}

/* Only the length of the padding can show that a compiler was told to ask for more than usual. */
static u8 asked_alignment(const struct block *head, u32 padding, const struct loop_habits *habits)
{
    int shown = 32 - __builtin_clz(padding | 1U << (habits->usual - 1));
    return MIN(__builtin_ctzll(head->address), MIN(shown, MOST_ALIGNMENT));
}

void keep_loops_aligned(const struct program *prog, struct function *function, const struct loop_habits *habits)
{
    bool is_padded = false;
    for_each_block(block, function)
        is_padded |= padding_in(prog, block, habits) != 0;
    for (struct block *before = function->first; is_padded && before->next; before = before->next) {
        struct block *head = before->next;
        u32 padding = padding_in(prog, before, habits);
        u8 alignment = asked_alignment(head, padding, habits);

        /* A loop out of place loses about as much as by one more instruction. */
        if (alignment >= (padding ? habits->least : LEAST_UNPADDED) && head->heat * 2 >= (float)(1 << alignment) &&
            heads_short_loop(prog, head))
            head->alignment = MAX(head->alignment, alignment);
    }
}
