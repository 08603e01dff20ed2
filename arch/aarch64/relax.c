/* Addresses that the final link brought near.
 *
 *     adrp x0, name                   adrp x1, :got:count             adrp x2, count
 *     add  x0, x0, :lo12:name         ldr  x1, [x1, :got_lo12:count]  ldr  w0, [x2, :lo12:count]
 *
 *     adr  x0, name                   adr  x1, count                  ldr  w0, count
 *
 * Each user of a page is rewritten by itself; the shared part of the pass then deletes the `adrp` that none needs. */
#include "aarch64/aarch64.h"
#include "ir/slices.h"
#include "layout/layout.h"
#include "passes/pass.h"

/* The load that takes its address from the pc, or 0. */
static u32 literal_load(u32 word)
{
    static const u32 loads[][2] = {
        { 0xb9400000, 0x18000000 }, /* ldr w */
        { 0xf9400000, 0x58000000 }, /* ldr x */
        { 0xb9800000, 0x98000000 }, /* ldrsw */
        { 0xbd400000, 0x1c000000 }, /* ldr s */
        { 0xfd400000, 0x5c000000 }, /* ldr d */
        { 0x3dc00000, 0x9c000000 }, /* ldr q */
    };
    for (size_t i = 0; i < COUNT_OF(loads); i++)
        if ((word & 0xffc00000) == loads[i][0])
            return loads[i][1] | a64_rd(word);
    return 0;
}

static bool is_word_aligned(const struct program *prog, target to)
{
    const struct place *place = target_place(prog, to);
    return address_of(prog, to) % 4 == 0 &&
           (!place || place->block || prog->elf.sections.at[place->section].in.sh_addralign >= 4);
}

static void relax_user(struct pass_run *run, const struct block *block, struct insn *insn)
{
    struct program *prog = run->prog;
    const struct form *form = form_of(prog, insn);
    u32 word = a64_word(form->bytes), literal = literal_load(word);
    unsigned reach = aarch64_fields[A64_ADR].reach;
    target held = (word & 0xffc00000) == 0xf9400000 ? slot_contents(prog, insn->target) : 0;
    target address = (word & 0xffc00000) == 0x91000000 ? insn->target : held;

    /* Layout can undo a guess only in a general register, and only where the code may grow. */
    bool may_guess = (form->dest != NO_REG && !block->function->has_tables) ||
                     is_near_section(prog, block, address ? address : insn->target, reach);
    if (!may_guess || a64_rd(word) == 31)
        return;
    if (address && is_near(prog, block, address, reach)) {
        if (may_change(run, held ? "got" : "adr")) {
            insn->form = a64_form(prog, 0x10000000 | a64_rd(word), A64_ADR);
            insn->target = address;
        }
    } else if (literal && is_word_aligned(prog, insn->target) && is_near(prog, block, insn->target, reach) &&
               may_change(run, "literal")) {
        insn->form = a64_form(prog, literal, A64_BRANCH19);
    }
}

static bool is_user(const struct program *prog, const struct insn *insn)
{
    return insn->target && gist_of(prog, insn).field >= A64_LO12 && gist_of(prog, insn).field <= A64_GOT_OFFSET;
}

static bool has_near_user(const void *prog, const struct block *block)
{
    unsigned reach = aarch64_fields[A64_ADR].reach;
    for_each_insn(insn, block) {
        target held = is_user(prog, insn) ? slot_contents(prog, insn->target) : 0;
        if ((held && is_near(prog, block, held, reach)) ||
            (is_user(prog, insn) && is_near(prog, block, insn->target, reach)))
            return !block->function->rigid;
    }
    return false;
}

void aarch64_relax(struct pass_run *run)
{
    block_vec blocks = blocks_where(run->prog, has_near_user, run->prog);
    for_each(block, &blocks)
        for_each_insn(insn, *block)
            if (is_user(run->prog, insn))
                relax_user(run, *block, insn);
    free(blocks.at);
}

/* `adrp x16; add x16; br x16`, or what the above makes of that. No caller may count on x16. */
target aarch64_veneer_target(const struct program *prog, const struct block *block)
{
    if (block->count < 2 || block->count > 3 || block != block->function->first || block->next ||
        a64_word(form_of(prog, last_insn(block))->bytes) != 0xd61f0200)
        return 0;
    for (u32 i = 0; i + 1 < block->count; i++) {
        const struct form *form = form_of(prog, &block->insns[i]);
        if (form->dest != 16 || (form->flags & FORM_LOADS) || block->insns[i].target != block->insns->target)
            return 0;
    }
    return gist_of(prog, last_insn(block) - 1).field == A64_PAGE ? 0 : block->insns->target;
}
