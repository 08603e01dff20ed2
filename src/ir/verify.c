/* The rules of the IR. */
#include "ir/ir.h"
#include "ir/unwind.h"
#include "support/bitset.h"
#include "support/diag.h"

struct verifier {
    const struct program *prog;
    const char *after;
    u64 *is_linked;
    const struct block *block;
};

static void require(const struct verifier *v, bool holds, const char *rule)
{
    if (holds)
        return;
    const char *name = v->block ? v->block->function->name : nullptr;
    warn("internal error after %s, in block %u of %s: %s", v->after, v->block ? v->block->id : 0,
         name ? name : "(no name)", rule);
    abort();
}

static void verify_target(const struct verifier *v, target to)
{
    require(v, kind_of(to) != TARGET_ORIGIN, "a target is still an address");
    const struct block *block = block_holding(v->prog, to);
    require(v, !block || test_bit(v->is_linked, block->id), "a target has been removed");
}

static void verify_insn(const struct verifier *v, const struct insn *insn)
{
    const struct program *prog = v->prog;
    require(v, insn->form && insn->form < prog->forms.count, "an instruction has no form");
    require(v, insn->row <= prog->rows.entries.count && insn->region < prog->regions.count, "an id is out of range");
    const struct form *form = form_of(prog, insn);
    require(v, (form->kind == INSN_DATA) == v->block->is_data || v->block->function->rigid, "code and data are mixed");
    require(v, !ends_block(form) || insn == last_insn(v->block), "a branch is not last");

    const struct jump_table *table = target_table(prog, insn->target);
    require(v, table ? form->kind == INSN_JUMP_INDIRECT : !form->field == !insn->target, "field and target disagree");
    verify_target(v, insn->target);
    verify_target(v, prog->regions.at[insn->region].pad);
    if (table) {
        verify_target(v, table->base);
        for_each(to, &table->targets)
            verify_target(v, *to);
    }
}

static void verify_function(struct verifier *v, const struct function *function)
{
    for_each_block(block, function) {
        v->block = block;
        require(v, block->function == function && v->prog->blocks.at[block->id] == block, "a block is misfiled");
        for_each_insn(insn, block)
            verify_insn(v, insn);
    }
    const struct block *last = v->block;
    const struct function *next = function->next;
    bool stops =
        last->is_dead_end || last->is_data || (last->count && is_terminator(form_of(v->prog, last_insn(last))));
    require(v, stops || function->falls_through, "control runs off the end");
    require(v, !function->falls_through || (next && next->section == function->section), "nothing to fall into");
    require(v, !next || next->section->in.sh_addr >= function->section->in.sh_addr, "sections are out of order");
}

void verify_program(const struct program *prog, const char *after)
{
    struct verifier v = { prog, after, .is_linked = new_bitset(prog->blocks.count) };
    for_each_function(function, prog) {
        require(&v, function->first, "a function has no blocks");
        for_each_block(block, function)
            require(&v, claim_bit(v.is_linked, block->id), "a block is listed twice");
    }
    for_each_function(function, prog)
        verify_function(&v, function);
    v.block = nullptr;
    for_each(ref, &prog->data_refs)
        verify_target(&v, ref->target);
    verify_target(&v, prog->entry);
    free(v.is_linked);
}
