/* Sends whatever names a block to its twin. */
#include "ir/unwind.h"
#include "passes/fold/fold.h"
#include "support/bitset.h"

struct redirection {
    struct program *prog;
    const u32 *twins;
    u32 count;
    u64 *is_placed;
};

/* A branch to a lead-in comes with that address in a register, so it must still go there. */
static void move_block(const struct redirection *r, u32 *id, bool is_branch)
{
    if (*id >= r->count || !r->twins[*id])
        return;
    if (!test_bit(r->is_placed, *id) || (is_branch && !starts_with_lead_in(r->prog, r->prog->blocks.at[*id])))
        *id = r->twins[*id];
}

static void move_target(const struct redirection *r, target *to, bool is_branch)
{
    if (kind_of(*to) == TARGET_BLOCK) {
        move_block(r, to, is_branch);
    } else if (kind_of(*to) == TARGET_PLACE && target_place(r->prog, *to)->block) {
        struct place place = *target_place(r->prog, *to);
        move_block(r, &place.block, false);
        *to = place_target(r->prog, place);
    }
}

static void move_outside_code(const struct redirection *r)
{
    struct program *prog = r->prog;
    for_each(table, &prog->tables)
        for_each(to, &table->targets)
            move_target(r, to, false);
    for_each(region, &prog->regions)
        move_target(r, &region->pad, false);
    for_each(ref, &prog->data_refs)
        move_target(r, &ref->target, false);
    for (struct symbol_place *symbol = prog->symtab; symbol < prog->symtab + prog->elf.symtab.count; symbol++) {
        move_block(r, &symbol->at.block, false);
        move_block(r, &symbol->end_block, false);
    }
}

void redirect_to_twins(struct program *prog, const u32 *twins, u32 count)
{
    struct redirection r = { prog, twins, count, find_placed_blocks(prog) };
    for_each_function(function, prog)
        for_each_block(block, function)
            for_each_insn(insn, block)
                if (insn->target) {
                    u8 kind = gist_of(prog, insn).kind;
                    move_target(&r, &insn->target, (kind == INSN_CALL || kind == INSN_JUMP) && !function->rigid);
                }
    move_outside_code(&r);
    free(r.is_placed);
}
