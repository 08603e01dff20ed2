/* Two faults of the Cortex-A53, which compilers and linkers work around, and which moving code could bring back.
 *
 * 843419: an `adrp` in the last two words of a page, then a load or store, perhaps one more instruction, and a load or
 * store from the page that the `adrp` made. 835769: a load or store directly before a 64-bit multiply-accumulate.
 * The cure for both is to run the last instruction somewhere else. */
#include "aarch64/aarch64.h"
#include "layout/layout.h"

struct cursor {
    struct block *block;
    u32 index;
};

/* Moves to the next instruction in memory that control can run on into, and returns its word. 0 if there is none. */
static u32 advance(const struct program *prog, struct cursor *at)
{
    for (at->index++; at->block && at->index >= at->block->count; at->index = 0)
        at->block = fall_through(prog, at->block);
    return at->block && !at->block->is_data ? a64_word(form_of(prog, &at->block->insns[at->index])->bytes) : 0;
}

static bool is_access(u32 word)
{
    return (word & 0x0a000000) == 0x08000000;
}

static bool is_multiply_accumulate(u32 word)
{
    unsigned kind = bits(word, 23, 21);
    return (word & 0xff000000) == 0x9b000000 && (kind == 0 || kind == 1 || kind == 5) && bits(word, 14, 10) != 31;
}

/* The general registers that a plain load fills. */
static regset loaded_by(const struct form *form)
{
    u32 word = a64_word(form->bytes);
    bool is_pair = (word & 0x38000000) == 0x28000000;
    if ((form->flags & ~FORM_INDEXED) != FORM_LOADS || bits(word, 26, 26))
        return NO_REGS;
    return form->writes & (reg_bit(a64_rd(word)) | reg_bit(is_pair ? bits(word, 14, 10) : NO_REG));
}

/* A multiply that waits for the value loaded is safe. */
bool aarch64_must_separate(const struct form *first, const struct form *second)
{
    return is_access(a64_word(first->bytes)) && is_multiply_accumulate(a64_word(second->bytes)) &&
           !any_reg(loaded_by(first) & second->reads);
}

static bool finds_page_fault(const struct program *prog, struct cursor *at, unsigned reg)
{
    if (!is_access(advance(prog, at)))
        return false;
    for (int i = 0; i < 2; i++) {
        u32 word = advance(prog, at);
        if (is_scaled_access(word) && a64_rn(word) == reg)
            return true;
    }
    return false;
}

/* A pair that was already there is as its author wanted it. */
static bool finds_new_pair(const struct program *prog, struct cursor *at)
{
    const struct insn *access = &at->block->insns[at->index];
    if (!advance(prog, at))
        return false;
    const struct insn *next = &at->block->insns[at->index];
    return next->origin != access->origin + 4 && aarch64_must_separate(form_of(prog, access), form_of(prog, next));
}

bool aarch64_avoid_errata(struct program *prog, struct function *function)
{
    for_each_block(block, function)
        for (u32 i = 0; i < block->count && !block->is_data; i++) {
            bool ends_page = !is_unlinked(&prog->elf) && (block->address + 4 * (u64)i) % 4096 >= 0xff8;
            if (!ends_page && i + 1 < block->count && block->insns[i + 1].origin == block->insns[i].origin + 4)
                continue;
            u32 word = a64_word(form_of(prog, &block->insns[i])->bytes);
            struct cursor at = { block, i };
            if (is_access(word) ? finds_new_pair(prog, &at)
                                : ends_page && is_adrp(word) && finds_page_fault(prog, &at, a64_rd(word))) {
                move_out_of_line(prog, at.block, at.index);
                return true;
            }
        }
    return false;
}

/* A branch in the third place breaks the sequence. */
bool aarch64_meets_erratum(const struct spot *spot, u64 available)
{
    if (spot->address % 4096 < 0xff8 || available < 12 || !is_adrp(a64_word(spot->bytes)) ||
        !is_access(a64_word(spot->bytes + 4)))
        return false;
    for (u64 offset = 8; offset < MIN(available, 16); offset += 4) {
        u32 word = a64_word(spot->bytes + offset);
        if (is_scaled_access(word) && a64_rn(word) == a64_rd(a64_word(spot->bytes)))
            return true;
        if (bits(word, 28, 26) == 5)
            break;
    }
    return false;
}
