#include "passes/barriers.h"

#include "analysis/reachable.h"
#include "arch.h"
#include "ir/slices.h"
#include "support/bitset.h"

/* Where a narrow table measures distances, blocks keep their order, and there may be no room for more. */
static bool ends_in_guarded_kind(const void *prog, const struct block *block)
{
    if (!block->count || block->is_data || block->function->rigid || block->function->has_tables)
        return false;
    struct gist gist = gist_of(prog, last_insn(block));
    return gist.is_terminator && gist.kind != INSN_JUMP;
}

static bool returns(const struct program *prog, const struct block *block)
{
    return gist_of(prog, last_insn(block)).kind == INSN_RETURN;
}

/* By function: the offset in the file at which its symbol ends. After that, a linker may pad with traps. */
static u32 *find_symbol_ends(const struct program *prog)
{
    u32 *ends = allocate(prog->function_count, sizeof *ends);
    for (u32 i = 1; i < prog->elf.symtab.count; i++) {
        const struct block *block = prog->blocks.at[prog->symtab[i].at.block];
        u64 size = prog->elf.symtab.at[i].st_size;
        if (block && block == block->function->first && !prog->symtab[i].at.offset && size &&
            size <= block->function->input_size)
            ends[block->function->id] = block->origin + size;
    }
    return ends;
}

/* The lifter has dropped a trap that nothing reaches, as it does padding. A barrier is one byte long, unlike the trap
 * that starts a traceback table or stands for unreachable code. */
static struct barrier dropped_trap(struct program *prog, const struct block *block, u32 end)
{
    u32 origin = last_insn(block)->origin + gist_of(prog, last_insn(block)).size;
    if (origin >= end || (block->next && block->next->origin == origin))
        return (struct barrier){};
    u8 field = FIELD_NONE;
    const u8 *bytes = prog->elf.image + origin;
    u32 form = intern_form(prog, bytes, prog->arch->measure(bytes, end - origin, &field), FIELD_NONE);
    return (struct barrier){ { form }, prog->gists.at[form].kind == INSN_TRAP && prog->gists.at[form].size == 1 };
}

static struct barrier leading_barrier(const struct program *prog, const struct block *block)
{
    struct barrier barrier = {};
    for (; block && barrier.count < MIN(block->count, COUNT_OF(barrier.forms)); barrier.count++) {
        const struct insn *insn = &block->insns[barrier.count];
        const struct form *form = form_of(prog, insn);
        if (form->flags != (FORM_PINNED | FORM_EFFECT) || any_reg(form->reads | form->writes))
            break;
        barrier.forms[barrier.count] = insn->form;
    }
    return barrier;
}

struct barriers take_barriers(struct program *prog)
{
    struct barriers barriers = {};
    block_vec blocks = blocks_where(prog, ends_in_guarded_kind, prog);
    u32 *ends = find_symbol_ends(prog);
    u64 *labels = nullptr;
    for_each(block, &blocks) {
        struct block *next = (*block)->next;
        struct barrier found = leading_barrier(prog, next);
        if (found.count) {
            labels = labels ? labels : find_labels(prog);
            if (test_bit(labels, next->id))
                continue;
            next->insns += found.count;
            next->count -= found.count;
        } else {
            found = dropped_trap(prog, *block, ends[(*block)->function->id]);
        }
        if (found.count)
            *(returns(prog, *block) ? &barriers.after_return : &barriers.after_jump) = found;
    }
    free(blocks.at);
    free(ends);
    free(labels);
    return barriers;
}

void put_barriers(struct program *prog, const struct barriers *barriers)
{
    if (!barriers->after_return.count && !barriers->after_jump.count)
        return;
    block_vec blocks = blocks_where(prog, ends_in_guarded_kind, prog);
    struct emitter out = { .prog = prog };
    for_each(block, &blocks) {
        const struct barrier *barrier = returns(prog, *block) ? &barriers->after_return : &barriers->after_jump;
        if (!barrier->count)
            continue;
        out.model = *last_insn(*block);
        for (u32 i = 0; i < barrier->count; i++)
            emit(&out, barrier->forms[i], 0);
        struct block *guard = new_block(prog, (*block)->function, *block);
        guard->origin = out.model.origin;
        guard->address = (*block)->address + block_size(prog, *block);
        guard->is_dead_end = true;
        splice(guard, 0, 0, &out);
    }
    free(out.insns.at);
    free(blocks.at);
}
