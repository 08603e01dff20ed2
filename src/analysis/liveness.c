/* Each block gets a transfer from its start to the return of its function, which also serves as the summary of a call
 * to it. Each function gets the registers that are live once it has returned. Together they give what is live anywhere.
 */
#include "analysis/liveness.h"

#include "analysis/backward.h"
#include "analysis/effects.h"
#include "arch.h"
#include "support/bitset.h"
#include "unwind/unwind.h"

struct liveness {
    const struct program *prog;
    bool only_named; /* See compute_named_uses(). */
    bool is_strong;  /* See compute_strong_liveness(). */
    u32 block_count, function_count;
    struct transfer *blocks;
    struct summary {
        regset returned, writes;
    } *functions;
    struct transfer unknown;
    block_vec exits;
};

static struct transfer either(struct transfer a, struct transfer b)
{
    return (struct transfer){ a.reads | b.reads, a.keeps | b.keeps };
}

static struct transfer transfer_of(const struct liveness *lv, const struct block *block)
{
    return block->id < lv->block_count ? lv->blocks[block->id] : (struct transfer){ ALL_REGS, ALL_REGS };
}

static struct transfer callee_of(const struct liveness *lv, const struct insn *call)
{
    const struct block *callee = branch_target(lv->prog, call);
    if (!callee)
        return lv->unknown;
    struct transfer transfer = transfer_of(lv, callee);

    /* Saving a register is no use of what it holds. Fragments of functions are one block, and save nothing. */
    if (lv->only_named && callee->next && !is_generated(callee->function)) {
        transfer.reads &= ~lv->prog->arch->preserved;
        transfer.keeps |= lv->prog->arch->preserved;
    }
    return transfer;
}

static struct transfer step(const struct liveness *lv, const struct insn *insn, struct transfer after)
{
    const struct program *prog = lv->prog;
    const struct form *form = form_of(prog, insn);
    struct transfer t = after;
    if (lv->is_strong && !any_reg(form->writes & (t.reads | t.keeps)) && is_pure(prog->arch, form))
        return (struct transfer){ t.reads | unwinder_needs(prog, insn), t.keeps };
    if (is_call(form)) {
        struct transfer callee = callee_of(lv, insn);
        t = (struct transfer){ callee.reads | (after.reads & callee.keeps), after.keeps & callee.keeps };
        t = form->flags & FORM_CONDITIONAL ? either(t, after) : t;
    }
    t.reads = (t.reads & ~form->writes) | form->reads | (lv->only_named ? NO_REGS : unwinder_needs(prog, insn));
    t.keeps &= ~form->writes;

    const struct block *pad = landing_pad(prog, insn);
    if (pad && may_throw(prog, form)) {
        struct transfer thrown = transfer_of(lv, pad);
        t = either(t, (struct transfer){ thrown.reads & prog->arch->preserved, thrown.keeps & prog->arch->preserved });
    }
    return t;
}

static struct transfer at_end(const struct liveness *lv, const struct block *block, block_vec *exits)
{
    const struct program *prog = lv->prog;
    struct transfer t = { NO_REGS, NO_REGS };
    if (block->count && form_of(prog, last_insn(block))->kind == INSN_RETURN)
        t = (struct transfer){ lv->only_named ? NO_REGS : prog->arch->preserved, ALL_REGS };
    if (jumps_to_unknown(prog, block))
        t = block->function->rigid ? (struct transfer){ ALL_REGS, ALL_REGS } : lv->unknown;
    find_exits(prog, block, exits);
    for_each(exit, exits)
        t = either(t, transfer_of(lv, *exit));
    return t;
}

static bool update_block(void *context, const struct block *block)
{
    struct liveness *lv = context;
    struct transfer t = { ALL_REGS, ALL_REGS }, old = lv->blocks[block->id];
    if (block->function->kind == FUNCTION_PLT) {
        t = lv->unknown;
    } else if (!block->is_data && (lv->only_named || !block->function->rigid)) {
        t = at_end(lv, block, &lv->exits);
        for (u32 i = block->count; i--;)
            t = step(lv, &block->insns[i], t);
    }
    lv->blocks[block->id] = t;
    return !same_regs(t.reads, old.reads) || !same_regs(t.keeps, old.keeps);
}

/* One function calls or jumps to another. */
struct link {
    u32 from, to;
    regset keeps;      /* What is live after `from` returns is live after `to` does. */
    regset unrestored; /* What `to` writes, `from` does. */
};

typedef vec(struct link) link_vec;

/* What a function may write here and not put back. */
static regset unrestored_at(const struct program *prog, const struct insn *insn)
{
    return insn->row ? unwinder_needs(prog, insn) | ~prog->arch->preserved : ALL_REGS;
}

static void add_link(struct liveness *lv, link_vec *links, struct link link, regset reads)
{
    lv->functions[link.to].returned |= reads;
    struct link *last = links->count ? &last_of(links) : NULL;
    if (last && last->from == link.from && last->to == link.to) {
        last->keeps |= link.keeps;
        last->unrestored |= link.unrestored;
    } else if (link.from != link.to || any_reg(link.keeps)) {
        push(links, link);
    }
}

static void link_block(struct liveness *lv, const struct block *block, link_vec *links)
{
    const struct program *prog = lv->prog;
    const struct function *function = block->function;
    struct summary *own = &lv->functions[function->id];
    regset all_if_rigid = function->rigid && function->kind != FUNCTION_PLT ? ALL_REGS : NO_REGS;
    struct transfer t = at_end(lv, block, &lv->exits);
    if (jumps_to_unknown(prog, block) || block->is_data)
        own->writes |= ~prog->arch->preserved;

    find_successors(prog, block, &lv->exits);
    for_each(exit, &lv->exits)
        if ((*exit)->function != function)
            add_link(lv, links, (struct link){ function->id, (*exit)->function->id, ALL_REGS, ALL_REGS }, all_if_rigid);
    for (u32 i = block->count; i--;) {
        const struct insn *insn = &block->insns[i];
        const struct form *form = form_of(prog, insn);
        const struct block *callee = is_call(form) ? branch_target(prog, insn) : NULL;
        own->writes |=
            (form->writes & unrestored_at(prog, insn)) | (is_call(form) && !callee ? ~prog->arch->preserved : NO_REGS);
        if (callee)
            add_link(lv, links, (struct link){ function->id, callee->function->id, t.keeps, unrestored_at(prog, insn) },
                     t.reads | all_if_rigid);
        t = step(lv, insn, t);
    }
}

/* The unwind rows of a function prove that it puts the stack pointer back. A fragment's say nothing of it. */
static bool tracks_stack(const struct program *prog, const struct function *function)
{
    for_each_block(block, function)
        for_each_insn(insn, block)
            if (insn->row && !is_frameless(prog, insn->row))
                return !is_generated(function);
    return function->kind == FUNCTION_PLT;
}

static bool grow(regset *set, regset more)
{
    bool grows = any_reg(more & ~*set);
    *set |= more;
    return grows;
}

/* Spreads `writes` from callees to callers, or else `returned` from callers to callees. */
static void spread(struct liveness *lv, const link_vec *links, const u64 *restores_stack, bool is_upwards)
{
    u32 *last = allocate(lv->function_count, sizeof *last), *earlier = allocate(links->count, sizeof *earlier);
    u32_vec work = { 0 };
    for (u32 i = 0; i < links->count; i++) {
        u32 source = is_upwards ? links->at[i].to : links->at[i].from;
        if (!last[source])
            push(&work, source);
        earlier[i] = last[source];
        last[source] = i + 1;
    }
    regset stack = reg_bit(lv->prog->arch->stack_pointer);
    while (work.count)
        for (u32 i = last[pop(&work)]; i; i = earlier[i - 1]) {
            const struct link *link = &links->at[i - 1];
            struct summary *from = &lv->functions[link->from], *to = &lv->functions[link->to];
            regset hidden = is_upwards && test_bit(restores_stack, link->from) ? stack : NO_REGS;
            if (is_upwards ? grow(&from->writes, to->writes & link->unrestored & ~hidden)
                           : grow(&to->returned, from->returned & link->keeps))
                push(&work, is_upwards ? link->from : link->to);
        }
    free(last);
    free(earlier);
    free(work.at);
}

static void summarize_functions(struct liveness *lv)
{
    const struct program *prog = lv->prog;
    link_vec links = { 0 };
    u64 *restores_stack = new_bitset(lv->function_count), *escapes = new_bitset(lv->function_count);
    for_each_function(function, prog) {
        for_each_block(block, function) {
            link_block(lv, block, &links);
            if (block->escapes || block->is_label)
                set_bit(escapes, function->id);
        }
        if (tracks_stack(prog, function)) {
            set_bit(restores_stack, function->id);
            lv->functions[function->id].writes &= ~reg_bit(prog->arch->stack_pointer);
        }
    }
    spread(lv, &links, restores_stack, true);

    /* An unknown caller may count on any register, except one that carries nothing and that the function spoils. */
    for (u32 id = 0; id < lv->function_count && !lv->only_named; id++)
        if (test_bit(escapes, id))
            lv->functions[id].returned |=
                ~(prog->arch->never_passed & lv->functions[id].writes) & ~prog->arch->never_kept;
    spread(lv, &links, restores_stack, false);
    free(links.at);
    free(restores_stack);
    free(escapes);
}

static struct liveness *compute(const struct program *prog, bool only_named, bool is_strong)
{
    struct liveness *lv = allocate(1, sizeof *lv);
    const struct arch *arch = prog->arch;
    struct transfer unknown = only_named ? (struct transfer){ NO_REGS, ~reg_bit(first_reg(arch->results)) }
                                         : (struct transfer){ ~arch->never_passed, ~arch->never_kept };
    *lv =
        (struct liveness){ prog, only_named, is_strong, prog->blocks.count, prog->function_count, .unknown = unknown };
    lv->blocks = allocate(lv->block_count, sizeof *lv->blocks);
    lv->functions = allocate(lv->function_count, sizeof *lv->functions);
    solve_backward(prog, update_block, lv);
    summarize_functions(lv);
    return lv;
}

struct liveness *compute_liveness(const struct program *prog)
{
    return compute(prog, false, false);
}

struct liveness *compute_strong_liveness(const struct program *prog)
{
    return compute(prog, false, true);
}

struct liveness *compute_named_uses(const struct program *prog)
{
    return compute(prog, true, false);
}

void free_liveness(struct liveness *lv)
{
    free(lv->blocks);
    free(lv->functions);
    free(lv->exits.at);
    free(lv);
}

void forget_block(struct liveness *lv, const struct block *block)
{
    if (block->id < lv->block_count)
        lv->blocks[block->id] = (struct transfer){ ALL_REGS, ALL_REGS };
}

static regset live_at(const struct liveness *lv, struct transfer t, const struct function *function)
{
    return t.reads | (t.keeps & (function->id < lv->function_count ? lv->functions[function->id].returned : ALL_REGS));
}

regset live_in(const struct liveness *lv, const struct block *block)
{
    return live_at(lv, transfer_of(lv, block), block->function);
}

regset live_out(const struct liveness *lv, const struct block *block)
{
    static _Thread_local block_vec exits;
    return live_at(lv, at_end(lv, block, &exits), block->function);
}

regset live_before(const struct liveness *lv, const struct insn *insn, regset after)
{
    struct transfer t = step(lv, insn, (struct transfer){ after, NO_REGS });
    return t.reads | t.keeps;
}

regset may_write(const struct liveness *lv, const struct insn *insn)
{
    const struct form *form = form_of(lv->prog, insn);
    if (!is_call(form))
        return form->writes;
    const struct block *callee = branch_target(lv->prog, insn);
    if (callee && (callee->function->id >= lv->function_count || callee->function->frame_size))
        return ALL_REGS;
    return form->writes | (callee ? lv->functions[callee->function->id].writes : ~lv->prog->arch->preserved);
}
