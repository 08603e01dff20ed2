/* Where a short jump is much shorter than a long one, code borrows an equal ending from close by.
 *
 *         jne  far                     jne  1f
 *         ...                          ...
 *         mov  %rbx, %rdi              jmp  2f
 *         jmp  far                     ...
 *         ...
 *         mov  %rbx, %rdi          2:  mov  %rbx, %rdi
 *         jmp  far                 1:  jmp  far
 *
 * This depends on the final distances, so it comes last. A wrong guess at one costs only the saving. */
#include "analysis/graph.h"
#include "arch.h"
#include "ir/slices.h"
#include "ir/unwind.h"
#include "layout/layout.h"
#include "passes/pass.h"
#include "passes/relax/relax.h"
#include "support/parallel.h"

enum { MOST_ROUNDS = 4, LONGEST_CHAIN = 16, ENDINGS_EACH = 2048, NOWHERE = UINT32_MAX };

struct ending {
    struct block *block;
    u64 end;
    u64 way;    /* Where it goes, or else its last instruction. Only an ending with the same can lend to it. */
    u32 via;    /* The ending that this one borrows, or NOWHERE. */
    u32 length; /* How many instructions before its last go too. */
    u8 hops;    /* The most borrowed jumps in a row that lead here. */
    bool is_host, may_borrow;
    bool starts_afresh; /* Its distance from the one before may yet change. */
};

typedef vec(struct ending) ending_vec;

struct loan {
    u32 host, length;
    float gain;
};

struct lender {
    struct pass_run *run;
    struct program *prog;
    struct jump_forms *forms;
    ending_vec endings, *by_slice;
    vec(u8) hops; /* By block, from earlier rounds. */
    u32 short_jump, short_size;
    u64 reach;
};

static bool can_stand_for(const struct lender *l, const struct insn *host, const struct insn *insn)
{
    const struct form *form = form_of(l->prog, insn);
    bool same_region = host->region == insn->region || !may_throw(l->prog, form) ||
                       (passes_through(l->prog, host->region) && passes_through(l->prog, insn->region));
    return host->form == insn->form && host->target == insn->target && host->row == insn->row && same_region &&
           !(form->flags & FORM_PINNED) && form->kind != INSN_TRAP && (l->run->smallest || !is_call(form));
}

/* Whether the host's last instruction is sure to go where this one does. A jump leaves the flags as they are. */
static bool ends_alike(const struct lender *l, const struct insn *host, const struct insn *last)
{
    const struct program *prog = l->prog;
    if (!is_plain_jump(prog, last) || !is_plain_jump(prog, host))
        return can_stand_for(l, host, last);
    return host->target == last->target && host->row == last->row &&
           (is_terminator(form_of(prog, host)) || l->forms[host->form].near == l->forms[last->form].near);
}

static bool can_host(const struct lender *l, u32 host, u32 guest)
{
    if (l->endings.at[host].length)
        return false;
    for (u32 hops = l->endings.at[guest].hops; hops < LONGEST_CHAIN && host != guest; hops++)
        if ((host = l->endings.at[host].via) == NOWHERE)
            return true;
    return false;
}

/* How hot the jump is that a loan adds. */
static float heat_of(const struct lender *l, const struct block *block)
{
    const struct block *to = branch_target(l->prog, last_insn(block));
    return to && (form_of(l->prog, last_insn(block))->flags & FORM_CONDITIONAL) ? MIN(block->heat, to->heat)
                                                                                : block->heat;
}

static void offer(const struct lender *l, u32 guest, u32 host, struct loan *best)
{
    const struct program *prog = l->prog;
    const struct ending *g = &l->endings.at[guest], *h = &l->endings.at[host];
    const struct insn *ours = last_insn(g->block), *theirs = last_insn(h->block);
    bool leaves = !(form_of(prog, ours)->flags & FORM_CONDITIONAL);
    bool falls_in = leaves && is_plain_jump(prog, ours) && !ends_block(form_of(prog, theirs)) &&
                    fall_through(prog, h->block) == branch_target(prog, ours);
    if (!falls_in && !(ends_alike(l, theirs, ours) && h->block->is_dead_end == g->block->is_dead_end))
        return;
    if (!can_host(l, host, guest))
        return;

    u64 size = form_of(prog, ours)->size, to = h->end - (falls_in ? 0 : form_of(prog, theirs)->size);
    theirs += falls_in;
    for (u32 length = 0;; length++) {
        u64 from = host > guest ? g->end : g->end - size + l->short_size;
        float gain = (float)size - (float)l->short_size - (falls_in ? 0 : heat_of(l, g->block));

        /* Of two that gain the same, the later may serve more. */
        if (gain > 0 && gain >= best->gain && (length || !falls_in) && jump_reaches(prog, l->short_jump, from, to))
            *best = (struct loan){ host, length, gain };
        if (!leaves || g->is_host || ours == g->block->insns || theirs == h->block->insns ||
            !can_stand_for(l, --theirs, --ours))
            return;
        size += form_of(prog, ours)->size;
        to -= form_of(prog, ours)->size;
    }
}

static struct loan best_loan(const struct lender *l, u32 guest)
{
    const struct ending *endings = l->endings.at, *g = &endings[guest];
    u32 first = guest;
    while (first && g->end - endings[first - 1].end < 2 * l->reach && !endings[first].starts_afresh)
        first--;
    struct loan best = { .host = NOWHERE };
    for (u32 host = first; host < l->endings.count; host++) {
        if (host > guest && (endings[host].end - g->end > 2 * l->reach || endings[host].starts_afresh))
            break;
        if (host != guest && endings[host].way == g->way)
            offer(l, guest, host, &best);
    }
    return best;
}

/* Each loan only narrows the choice for the others, so threads can find the few that have any. */
static void find_borrowers(void *context, u32 task)
{
    const struct lender *l = context;
    for (u32 i = task * ENDINGS_EACH; i < MIN((task + 1) * ENDINGS_EACH, l->endings.count); i++)
        l->endings.at[i].may_borrow = l->endings.at[i].may_borrow && best_loan(l, i).host != NOWHERE;
}

static void find_loan(struct lender *l, u32 guest)
{
    struct ending *endings = l->endings.at, *g = &endings[guest];
    struct loan best = best_loan(l, guest);
    if (best.host == NOWHERE || !may_change(l->run, best.length ? "nearby tail" : "nearby jump"))
        return;
    g->via = best.host;
    g->length = best.length;
    endings[best.host].is_host = true;
    for (; g->via != NOWHERE; g = &endings[g->via])
        endings[g->via].hops = MAX(endings[g->via].hops, g->hops + 1);
}

/* One change, noted before any block is split. */
struct edit {
    struct block *block, *host;
    struct insn *first, *entry;
    u32 length;
    u8 hops;
};

static struct edit plan_edit(const struct lender *l, const struct ending *g)
{
    struct block *host = l->endings.at[g->via].block;
    struct insn *last = last_insn(g->block);
    bool falls_in = fall_through(l->prog, host) && !ends_block(form_of(l->prog, last_insn(host)));
    return (struct edit){ g->block,         host,
                          last - g->length, last_insn(host) + falls_in - g->length,
                          g->length,        l->endings.at[g->via].hops };
}

static void apply_edit(struct lender *l, const struct edit *edit)
{
    struct program *prog = l->prog;
    struct block *entry = block_starting_at(prog, edit->host, edit->entry), *block = edit->block;
    extend(&l->hops, prog->blocks.count);
    l->hops.at[entry->id] = edit->hops;
    entry->heat += block->heat;
    if (entry->function != block->function)
        entry->is_shared = true;
    for (u32 i = 0; edit->length && i <= edit->length && i < entry->count; i++)
        entry->insns[i].origin = is_generated(entry->function) ? entry->insns[i].origin : 0;

    while (edit->first >= block->insns + block->count)
        block = block->next;
    block->count -= edit->length;
    if (!(form_of(prog, edit->first)->flags & FORM_CONDITIONAL)) {
        edit->first->form = l->short_jump;
        block->is_dead_end = false;
    }
    edit->first->target = entry->id;
}

static struct ending ending_of(const struct program *prog, struct block *block)
{
    const struct insn *last = last_insn(block);
    struct ending ending = { block, block->address + block_size(prog, block), .via = NOWHERE, .may_borrow = true };
    const struct block *next = fall_through(prog, block);
    if (is_plain_jump(prog, last)) {
        ending.way = last->target;
    } else {
        ending.way = next ? next->id : (u64)last->form << 32 | last->target;
        ending.may_borrow = gist_of(prog, last).is_terminator || block->is_dead_end;
    }
    return ending;
}

/* Layout is free to move a function that has an alignment to keep. */
static bool starts_afresh(const struct function *function, const struct function *before)
{
    return function != before && (function->section != before->section || function->first->alignment);
}

static void list_endings(void *context, const struct slice *slice)
{
    const struct lender *l = context;
    ending_vec endings = {};
    for_each_function_in(function, slice)
        for (struct block *block = function->first; block && !function->rigid; block = block->next) {
            if (!block->count || block->is_data)
                continue;
            struct ending ending = ending_of(l->prog, block);
            ending.hops = block->id < l->hops.count ? l->hops.at[block->id] : 0;
            ending.starts_afresh = endings.count && starts_afresh(function, last_of(&endings).block->function);
            push(&endings, ending);
        }
    l->by_slice[slice->index] = endings;
}

static void find_endings(struct lender *l)
{
    l->endings.count = 0;
    l->by_slice = allocate(slice_limit(l->prog), sizeof *l->by_slice);
    for_each_slice(l->prog, list_endings, l);
    for (ending_vec *more = l->by_slice; more < l->by_slice + slice_limit(l->prog); more++) {
        if (more->count && l->endings.count)
            more->at->starts_afresh = starts_afresh(more->at->block->function, last_of(&l->endings).block->function);
        push_all(&l->endings, more);
        free(more->at);
    }
    free(l->by_slice);
}

static bool run_round(struct lender *l)
{
    find_endings(l);
    parallel_for(l->endings.count / ENDINGS_EACH + 1, find_borrowers, l);
    for (u32 i = 0; i < l->endings.count; i++)
        if (l->endings.at[i].may_borrow)
            find_loan(l, i);

    vec(struct edit) edits = {};
    for_each(ending, &l->endings)
        if (ending->via != NOWHERE)
            push(&edits, plan_edit(l, ending));
    for_each(edit, &edits)
        apply_edit(l, edit);
    free(edits.at);
    return edits.count > l->endings.count / 1000;
}

void borrow_nearby_endings(struct pass_run *run)
{
    struct program *prog = run->prog;
    u32 jump = prog->arch->make(prog, INSN_JUMP);
    struct lender l = { run, prog, .forms = find_jump_forms(prog) };
    l.short_jump = l.forms[jump].near;
    l.short_size = prog->forms.at[l.short_jump].size;
    l.reach = (u64)1 << field_of(prog->arch, prog->forms.at[l.short_jump].field)->reach;
    bool is_worth_more = true;
    for (u32 round = 0; round < MOST_ROUNDS && is_worth_more; round++) {
        is_worth_more = run_round(&l);
        size_jumps(prog);
    }
    free(l.forms);
    free(l.hops.at);
    free(l.endings.at);
}
