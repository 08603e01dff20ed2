/* Copies a function into its callers where that takes fewer bytes than the calls and the function together.
 *
 *         bl   f                   mov  x1, #0
 *         ...                      bl   g
 *     f:  mov  x1, #0              ...
 *         b    g
 *
 * Only a function that has no frame and makes no call, except as a closing jump, is copied. So every return address
 * stays in the function where it was, and the unwind row of the call describes the whole copy. A function with a frame
 * would lose more than it gained: it could no longer end by jumping to an epilogue that others share. */
#include "analysis/graph.h"
#include "analysis/reachable.h"
#include "arch.h"
#include "ir/slices.h"
#include "ir/unwind.h"
#include "passes/prune/prune.h"
#include "support/bitset.h"

/* What a function costs in an FDE that it shares. */
enum { UNWIND_BYTES = 1 };

struct callee {
    struct block *entry; /* Null unless the blocks from here on can be copied. */
    i64 call_growth, jump_growth;
    i64 gain; /* If every site takes a copy. */
    bool must_stay;
};

struct inliner {
    struct pass_run *run;
    struct program *prog;
    struct callee *callees; /* By function. */
    u32 *copies;            /* By block. */
    u64 *is_in_callee;      /* By block. */
    u32 call, jump, entry_row;
};

static i64 size_of(const struct inliner *in, u32 form)
{
    return in->prog->forms.at[form].size;
}

static bool is_entry_landing(const struct program *prog, const struct block *block, const struct insn *insn)
{
    return insn == block->function->first->insns && is_landing(form_of(prog, insn));
}

/* Direct calls may skip an instruction that serves only calls through a pointer. */
static struct block *entry_of(const struct program *prog, const struct function *function)
{
    struct block *first = function->first;
    return first->count == 1 && first->next && (form_of(prog, first->insns)->flags & FORM_PINNED) &&
                   !is_entry_landing(prog, first, first->insns)
               ? first->next
               : first;
}

static bool leaves(const struct program *prog, const struct block *block, const struct insn *insn)
{
    u8 kind = form_of(prog, insn)->kind;
    return kind == INSN_RETURN || (kind == INSN_JUMP && branch_target(prog, insn)->function != block->function);
}

static bool can_copy(const struct inliner *in, const struct block *entry, const struct block *block,
                     const struct insn *insn)
{
    const struct program *prog = in->prog;
    const struct arch *arch = prog->arch;
    const struct form *form = form_of(prog, insn);
    const struct block *to = block_holding(prog, insn->target);
    if ((insn->row && insn->row != in->entry_row) || !passes_through(prog, insn->region))
        return false;
    if (form->kind == INSN_RETURN)
        return insn->form == arch->make(in->prog, INSN_RETURN);
    if ((form->flags & (FORM_PINNED | FORM_SYSCALL)) ||
        any_reg((form->reads | form->writes) & (reg_bit(arch->stack_pointer) | reg_bit(arch->link_register))))
        return is_entry_landing(prog, block, insn);
    if (form->kind != INSN_JUMP)
        return form->kind <= INSN_NOP && (!to || to->function != block->function);
    if (!branch_target(prog, insn))
        return false;
    if (to->function == block->function)
        return to != block->function->first || to == entry;
    return is_terminator(form) && (to->function->kind == FUNCTION_PLT || to == entry_of(prog, to->function));
}

static void consider(struct inliner *in, const struct function *function)
{
    const struct program *prog = in->prog;
    struct callee callee = { .entry = entry_of(prog, function) };
    if (function->rigid || function->falls_through || is_generated(function) || !callee.entry->count)
        return;
    for_each_block(block, function)
        if (block->is_data || block->is_pad || block->is_label || block->is_dead_end)
            return;
    for (const struct block *block = callee.entry; block; block = block->next)
        for_each_insn(insn, block) {
            const struct form *form = form_of(prog, insn);
            if (!can_copy(in, callee.entry, block, insn))
                return;
            i64 size = is_entry_landing(prog, block, insn) ? 0 : form->size;
            callee.jump_growth += size;
            if (leaves(prog, block, insn))
                size =
                    (form->kind == INSN_JUMP ? size_of(in, in->call) : 0) + (block->next ? size_of(in, in->jump) : 0);
            callee.call_growth += size;
        }
    callee.call_growth -= size_of(in, in->call);
    callee.jump_growth -= size_of(in, in->jump);
    callee.gain = (i64)function_size(prog, function) + UNWIND_BYTES;
    in->callees[function->id] = callee;
    for_each_block(block, function)
        set_bit(in->is_in_callee, block->id);
}

static i64 growth_at(const struct inliner *in, const struct callee *callee, const struct insn *site)
{
    return site->form == in->call ? callee->call_growth : callee->jump_growth;
}

/* The function of which this instruction could take a copy, or null. One that may be copied takes none itself. */
static struct callee *callee_at(const struct inliner *in, const struct function *caller, const struct insn *insn)
{
    const struct block *to = insn->form == in->call || insn->form == in->jump ? branch_target(in->prog, insn) : nullptr;
    struct callee *callee = to ? &in->callees[to->function->id] : nullptr;
    if (!callee || callee->entry != to || caller->rigid || in->callees[caller->id].entry ||
        (caller->has_tables && growth_at(in, callee, insn) > 0))
        return nullptr;

    /* Once a jump is taken, the caller's handlers and frame no longer count. */
    bool is_clean = passes_through(in->prog, insn->region) && insn->row == to->insns->row;
    return insn->form == in->call || is_clean ? callee : nullptr;
}

static void note_other_use(struct inliner *in, const struct function *user, target to)
{
    const struct block *block = block_holding(in->prog, to);
    if (block && block->function != user)
        in->callees[block->function->id].must_stay = true;
}

static bool concerns_callee(const void *context, const struct block *block)
{
    const struct inliner *in = context;
    for_each_insn(insn, block)
        if (test_bit(in->is_in_callee, id_holding(in->prog, insn->target)))
            return true;
    return test_bit(in->is_in_callee, block->id);
}

static void count_uses(struct inliner *in, const block_vec *blocks)
{
    const struct program *prog = in->prog;
    for_each_function(function, prog)
        if (function->falls_through)
            note_other_use(in, function, function->next->first->id);
    for_each(block, blocks) {
        const struct function *function = (*block)->function;
        if ((*block)->escapes || is_root(function))
            note_other_use(in, nullptr, (*block)->id);
        for_each_insn(insn, *block) {
            struct callee *callee = callee_at(in, function, insn);
            if (callee)
                callee->gain -= growth_at(in, callee, insn);
            else if (insn->target)
                note_other_use(in, function, insn->target);
        }
    }
    for_each(table, &prog->tables)
        for_each(to, &table->targets)
            note_other_use(in, nullptr, *to);
}

/* `rest` is where a return goes; null if the copy replaces a jump, and so returns as the original does. */
static void copy_insns(struct inliner *in, struct emitter *out, const struct block *block, const struct block *rest)
{
    const struct program *prog = in->prog;
    for_each_insn(insn, block) {
        u8 kind = form_of(prog, insn)->kind;
        if (!leaves(prog, block, insn)) {
            if (!is_entry_landing(prog, block, insn))
                emit(out, insn->form, kind == INSN_JUMP ? in->copies[insn->target] : insn->target);
        } else if (!rest) {
            emit(out, insn->form, insn->target);
        } else if (kind == INSN_JUMP) {
            emit(out, in->call, insn->target);
        }
        if (rest && block->next && leaves(prog, block, insn))
            emit(out, in->jump, rest->id);
    }
}

/* Returns the last block of the copy. */
static struct block *copy_into(struct inliner *in, struct block *block, u32 index, const struct block *entry)
{
    struct program *prog = in->prog;
    struct emitter out = { prog, .model = block->insns[index] };
    bool is_call = out.model.form == in->call;
    struct block *rest = is_call ? split_block(prog, block, index + 1) : nullptr, *last = block;
    block->count--;
    for (const struct block *original = entry; original; original = original->next) {
        last = new_block(prog, block->function, last);
        last->address = block->address;
        last->origin = out.model.origin;
        last->heat = MAX(original->heat, block->heat);
        in->copies[original->id] = last->id;
    }
    for (const struct block *original = entry; original; original = original->next) {
        copy_insns(in, &out, original, rest);
        splice(prog->blocks.at[in->copies[original->id]], 0, 0, &out);
    }
    free(out.insns.at);
    return last;
}

static bool pays(const struct inliner *in, const struct callee *callee, const struct insn *site)
{
    return growth_at(in, callee, site) <= 0 || (!callee->must_stay && callee->gain > 0);
}

/* Returns the block after which to go on. */
static struct block *inline_first_site(struct inliner *in, struct block *block)
{
    for_each_insn(insn, block) {
        const struct callee *callee = callee_at(in, block->function, insn);
        if (callee && pays(in, callee, insn) && may_change(in->run, "inlined"))
            return copy_into(in, block, insn - block->insns, callee->entry);
    }
    return block;
}

bool inline_functions(struct pass_run *run)
{
    struct program *prog = run->prog;
    struct inliner in = { run,
                          prog,
                          allocate(prog->function_count, sizeof *in.callees),
                          allocate(prog->blocks.count, sizeof *in.copies),
                          new_bitset(prog->blocks.count),
                          prog->arch->make(prog, INSN_CALL),
                          prog->arch->make(prog, INSN_JUMP),
                          entry_row(prog) };
    u64 changes = run->tally->changes;
    for_each_function(function, prog)
        consider(&in, function);
    block_vec blocks = blocks_where(prog, concerns_callee, &in);
    count_uses(&in, &blocks);
    for_each(first, &blocks)
        for (struct block *block = *first, *end = block->next; block != end;)
            block = inline_first_site(&in, block)->next;
    free(blocks.at);
    free(in.is_in_callee);
    free(in.callees);
    free(in.copies);
    return changes != run->tally->changes;
}
