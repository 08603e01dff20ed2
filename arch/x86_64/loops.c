/* A short loop runs faster when it lies in few of the blocks that the CPU fetches. Where the compiler padded for that,
 * a hot one keeps its alignment, and layout pads again. */
#include "analysis/graph.h"
#include "x86_64/encode.h"

enum { LEAST_ALIGNMENT = 3, MOST_ALIGNMENT = 6, LONGEST_LOOP = 256 };

static bool ends_in_padding(const struct program *prog, const struct block *block)
{
    return block->count && form_of(prog, last_insn(block))->kind == INSN_NOP;
}

static bool heads_short_loop(const struct program *prog, const struct block *head)
{
    for (const struct block *block = head; block && block->address - head->address < LONGEST_LOOP; block = block->next)
        if (block->count && branch_target(prog, last_insn(block)) == head)
            return true;
    return false;
}

/* Compilers ask for 16 bytes unless told otherwise, and only the length of the padding can show that they were. */
static u8 asked_alignment(const struct program *prog, const struct block *before)
{
    u64 padding = 0;
    for (u32 i = before->count; i-- && form_of(prog, &before->insns[i])->kind == INSN_NOP;)
        padding += form_of(prog, &before->insns[i])->size;
    return MIN(__builtin_ctzll(before->next->address), MIN(64 - __builtin_clzll(padding | 8), MOST_ALIGNMENT));
}

void x86_keep_loops_aligned(const struct program *prog, struct function *function)
{
    bool is_padded = false;
    for_each_block(block, function)
        is_padded |= ends_in_padding(prog, block);
    for (struct block *before = function->first; is_padded && before->next; before = before->next) {
        struct block *head = before->next;
        u8 alignment = asked_alignment(prog, before);

        /* A loop out of place loses about as much as by one more instruction. */
        if (alignment >= LEAST_ALIGNMENT + !ends_in_padding(prog, before) &&
            head->heat * 2 >= (float)(1 << alignment) && heads_short_loop(prog, head))
            head->alignment = MAX(head->alignment, alignment);
    }
}
