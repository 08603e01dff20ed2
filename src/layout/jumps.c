/* On a CPU with two lengths of jump, all start short, and those that do not reach grow until none has to. */
#include "analysis/graph.h"
#include "arch.h"
#include "layout/plan.h"

struct sized_block {
    struct block *block;
    u32 size;
    bool may_grow;
};

typedef vec(struct sized_block) sized_vec;

bool jump_reaches(const struct program *prog, u32 form, u64 end, u64 to)
{
    return fits_signed((i64)(to - end), field_of(prog->arch, prog->forms.at[form].field)->reach + 1);
}

static bool start_short(struct program *prog, const struct block *block)
{
    struct insn *jump = last_insn(block);
    if (!jump || block->function->rigid || form_of(prog, jump)->kind != INSN_JUMP)
        return false;
    const struct block *to = branch_target(prog, jump);
    bool may_be_short = to && to->function->section == block->function->section;
    u32 form = prog->arch->resize_jump(prog, jump->form, may_be_short);
    jump->form = form ? form : jump->form;
    return form && may_be_short;
}

static void place_blocks(const struct program *prog, const sized_vec *blocks)
{
    const struct section *section = nullptr;
    u64 cursor = 0;
    for_each(sized, blocks) {
        struct block *block = sized->block;
        if (block->function->section != section)
            cursor = (section = block->function->section)->address;
        block->address = start_of(prog, block, cursor);
        block->function->end = cursor = block->address + sized->size;
    }
}

static bool grow_jumps(struct program *prog, sized_vec *blocks)
{
    bool has_grown = false;
    for_each(sized, blocks) {
        struct insn *jump = sized->may_grow ? last_insn(sized->block) : nullptr;
        if (!jump ||
            jump_reaches(prog, jump->form, sized->block->address + sized->size, address_of(prog, jump->target)))
            continue;
        sized->size -= form_of(prog, jump)->size;
        jump->form = prog->arch->resize_jump(prog, jump->form, false);
        sized->size += form_of(prog, jump)->size;
        sized->may_grow = false;
        has_grown = true;
    }
    return has_grown;
}

void size_jumps(struct program *prog)
{
    /* Each round of a long cascade would cost a walk over the program. Layout mends what is left. */
    enum { MOST_ROUNDS = 16 };
    sized_vec blocks = {};
    if (!prog->arch->resize_jump)
        return;
    for_each_function(function, prog)
        for_each_block(block, function) {
            bool may_grow = start_short(prog, block);
            push(&blocks, (struct sized_block){ block, block_size(prog, block), may_grow });
        }
    place_blocks(prog, &blocks);
    for (int round = 0; round < MOST_ROUNDS && grow_jumps(prog, &blocks); round++)
        place_blocks(prog, &blocks);
    free(blocks.at);
}
