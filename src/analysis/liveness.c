/* Each block gets a transfer from its start to the return of its function, which also serves as the summary of a call
 * to it. Each function gets the registers that are live once it has returned. Together they give what is live anywhere.
 */
#include "analysis/liveness.h"

#include "analysis/backward.h"
#include "analysis/effects.h"
#include "analysis/private_code.h"
#include "arch.h"
#include "ir/history.h"
#include "ir/slices.h"
#include "ir/unwind.h"
#include "support/bitset.h"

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
    regset *saves; /* By block, for named uses: what its function saves. */
};

static struct transfer either(struct transfer a, struct transfer b)
{
    return (struct transfer){ a.reads | b.reads, a.keeps | b.keeps };
}

static struct transfer transfer_of(const struct liveness *lv, u32 block)
{
    return block < lv->block_count ? lv->blocks[block] : (struct transfer){ ALL_REGS, ALL_REGS };
}

void prefetch_liveness(const struct liveness *lv, const struct block *block)
{
    for_each_insn(insn, block) {
        __builtin_prefetch(form_of(lv->prog, insn));
        __builtin_prefetch(&lv->blocks[insn->target < lv->block_count ? insn->target : 0]);
    }
}

/* For a call or a jump whose target is no block. */
static struct transfer unknown_at(const struct liveness *lv, const struct insn *insn)
{
    return reaches_private_code(lv->prog, insn) && !lv->only_named ? (struct transfer){ ALL_REGS, ALL_REGS }
                                                                   : lv->unknown;
}

static regset unknown_writes(const struct program *prog, const struct insn *insn)
{
    return ~(reaches_private_code(prog, insn) ? prog->arch->reserved | reg_bit(prog->arch->stack_pointer)
                                              : prog->arch->preserved);
}

static struct transfer callee_of(const struct liveness *lv, const struct insn *call)
{
    u32 id = branch_target_id(lv->prog, call);
    if (!id)
        return unknown_at(lv, call);
    struct transfer transfer = transfer_of(lv, id);

    /* Saving a register is no use of what it holds. */
    if (lv->only_named && id < lv->block_count) {
        transfer.reads &= ~lv->saves[id];
        transfer.keeps |= lv->saves[id];
    }
    return transfer;
}

[[gnu::always_inline]] static inline struct transfer step(const struct liveness *lv, const struct insn *insn,
                                                          struct transfer after)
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

    u32 pad = landing_pad_id(prog, insn);
    if (pad && may_throw(prog, form)) {
        struct transfer thrown = transfer_of(lv, pad);
        t = either(t, (struct transfer){ thrown.reads & prog->arch->preserved, thrown.keeps & prog->arch->preserved });
    }
    return t;
}

static struct transfer at_end(const struct liveness *lv, const struct block *block)
{
    const struct program *prog = lv->prog;
    struct transfer t = { NO_REGS, NO_REGS };
    if (block->count && gist_of(prog, last_insn(block)).kind == INSN_RETURN)
        t = (struct transfer){ lv->only_named ? NO_REGS : prog->arch->preserved, ALL_REGS };
    /* A computed goto may go to a cold part, and no convention holds on the way. */
    if (jumps_to_unknown(prog, block))
        t = block->function->rigid || table_of(prog, block) ? (struct transfer){ ALL_REGS, ALL_REGS }
                                                            : unknown_at(lv, last_insn(block));
    struct exits exits = exits_of(prog, block);
    for (u32 exit; (exit = next_exit(&exits));)
        t = either(t, transfer_of(lv, exit));
    return t;
}

static bool update_block(void *context, const struct block *block)
{
    struct liveness *lv = context;
    struct transfer t = { ALL_REGS, ALL_REGS }, old = lv->blocks[block->id];
    if (block->function->kind == FUNCTION_PLT) {
        t = lv->unknown;
    } else if (!block->is_data && (lv->only_named || !block->function->rigid)) {
        t = at_end(lv, block);
        for (u32 i = block->count; i--;)
            t = step(lv, &block->insns[i], t);
    }
    lv->blocks[block->id] = t;
    return !same_regs(t.reads, old.reads) || !same_regs(t.keeps, old.keeps);
}

/* One function calls or jumps to another. */
struct link {
    u32 from, to;      /* Until all links are known, `to` is a block. */
    regset reads;      /* What is live after `to` returns. */
    regset keeps;      /* What is live after `from` returns is live after `to` does. */
    regset unrestored; /* What `to` writes, `from` does. */
};

typedef vec(struct link) link_vec;

struct linker {
    struct liveness *lv;
    link_vec *by_slice;
    u32 *owners;                    /* By block: one more than the id of its function. */
    bool *restores_stack, *escapes; /* By function. */
};

/* What a function may write here and not put back. */
static regset unrestored_at(const struct program *prog, const struct insn *insn)
{
    return insn->row ? unwinder_needs(prog, insn) | ~prog->arch->preserved : ALL_REGS;
}

static void add_link(link_vec *links, struct link link)
{
    enum { MOST_TRIES = 16 };
    for (u32 i = links->count; i-- && i + MOST_TRIES >= links->count && links->at[i].from == link.from;)
        if (links->at[i].to == link.to) {
            links->at[i].reads |= link.reads;
            links->at[i].keeps |= link.keeps;
            links->at[i].unrestored |= link.unrestored;
            return;
        }
    push(links, link);
}

/* The owner of another function's block may not be known yet, but then neither is it ours. */
static void link_exit(const struct linker *linker, link_vec *links, struct link link)
{
    if (__atomic_load_n(&linker->owners[link.to], __ATOMIC_RELAXED) != link.from + 1)
        add_link(links, link);
}

static void link_block(const struct linker *linker, const struct block *block, link_vec *links)
{
    struct liveness *lv = linker->lv;
    const struct program *prog = lv->prog;
    const struct function *function = block->function;
    regset writes = NO_REGS, all_if_rigid = function->rigid && function->kind != FUNCTION_PLT ? ALL_REGS : NO_REGS;
    struct transfer t = at_end(lv, block);
    if (jumps_to_unknown(prog, block) || block->is_data || function->rigid)
        writes |= ~prog->arch->preserved;

    struct exits exits = exits_of(prog, block);
    for (u32 exit; (exit = next_exit(&exits));)
        link_exit(linker, links, (struct link){ function->id, exit, all_if_rigid, ALL_REGS, ALL_REGS });
    for (u32 i = block->count; i--;) {
        const struct insn *insn = &block->insns[i];
        const struct form *form = form_of(prog, insn);
        u32 callee = is_call(form) ? branch_target_id(prog, insn) : 0;
        bool is_unknown = is_call(form) ? !callee : form->kind == INSN_JUMP && !branch_target_id(prog, insn);
        writes |= (form->writes | (is_unknown ? unknown_writes(prog, insn) : NO_REGS)) & unrestored_at(prog, insn);
        if (landing_pad_id(prog, insn) && may_throw(prog, form))
            link_exit(linker, links,
                      (struct link){ function->id, landing_pad_id(prog, insn), all_if_rigid, ALL_REGS, ALL_REGS });
        if (callee)
            add_link(links,
                     (struct link){ function->id, callee, t.reads | all_if_rigid, t.keeps, unrestored_at(prog, insn) });
        t = step(lv, insn, t);
    }
    lv->functions[function->id].writes |= writes;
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

static void link_slice(void *context, const struct slice *slice)
{
    const struct linker *linker = context;
    struct liveness *lv = linker->lv;
    link_vec links = {};
    for_each_function_in(function, slice) {
        for_each_block(block, function) {
            prefetch_liveness(lv, block);
            __atomic_store_n(&linker->owners[block->id], function->id + 1, __ATOMIC_RELAXED);
        }
        for_each_block(block, function) {
            link_block(linker, block, &links);
            linker->escapes[function->id] |= block->escapes || block->is_label;
        }
        linker->restores_stack[function->id] = tracks_stack(lv->prog, function);
        if (linker->restores_stack[function->id])
            lv->functions[function->id].writes &= ~reg_bit(lv->prog->arch->stack_pointer);
    }
    linker->by_slice[slice->index] = links;
}

/* Those of `passes` that are in one function's set join another's. */
struct channel {
    regset passes;
    u32 to;
};

/* The channels out of function f are at[first[f]] up to at[first[f + 1]]. */
struct channels {
    u32 *first;
    struct channel *at;
};

static struct channels make_channels(const struct linker *linker, bool is_upwards)
{
    const struct program *prog = linker->lv->prog;
    const link_vec *end = linker->by_slice + slice_limit(prog);
    u32 *first = allocate(prog->function_count + 2, sizeof *first);
    for (const link_vec *links = linker->by_slice; links < end; links++)
        for_each(link, links)
            first[(is_upwards ? link->to : link->from) + 2]++;
    for (u32 i = 2; i < prog->function_count + 2; i++)
        first[i] += first[i - 1];

    struct channel *at = allocate(first[prog->function_count + 1], sizeof *at);
    for (const link_vec *links = linker->by_slice; links < end; links++)
        for_each(link, links) {
            regset hidden = linker->restores_stack[link->from] ? reg_bit(prog->arch->stack_pointer) : NO_REGS;
            if (is_upwards)
                at[first[link->to + 1]++] = (struct channel){ link->unrestored & ~hidden, link->from };
            else
                at[first[link->from + 1]++] = (struct channel){ link->keeps, link->to };
        }
    return (struct channels){ first, at };
}

static regset *spreading_set(struct liveness *lv, u32 function, bool is_upwards)
{
    return is_upwards ? &lv->functions[function].writes : &lv->functions[function].returned;
}

/* Spreads `writes` from callees to callers, or else `returned` from callers to callees. */
static void spread(const struct linker *linker, bool is_upwards)
{
    struct liveness *lv = linker->lv;
    struct channels channels = make_channels(linker, is_upwards);
    u64 *is_waiting = new_bitset(lv->function_count);
    u32_vec queue = {};
    for (u32 id = 0; id < lv->function_count; id++) {
        set_bit(is_waiting, id);
        push(&queue, id);
    }
    for (u32 next = 0; next < queue.count; next++) {
        u32 from = queue.at[next];
        regset source = *spreading_set(lv, from, is_upwards);
        clear_bit(is_waiting, from);
        for (const struct channel *c = channels.at + channels.first[from]; c < channels.at + channels.first[from + 1];
             c++) {
            regset *set = spreading_set(lv, c->to, is_upwards), more = source & c->passes & ~*set;
            *set |= more;
            if (any_reg(more) && claim_bit(is_waiting, c->to))
                push(&queue, c->to);
        }
    }
    free(channels.first);
    free(channels.at);
    free(is_waiting);
    free(queue.at);
}

/* An unknown caller may count on any register, except one that carries nothing and that the function spoils. */
static regset counted_on(const struct liveness *lv, const struct function *function)
{
    const struct program *prog = lv->prog;
    bool is_object = is_unlinked(&prog->elf);

    /* A compiler's fragment, which is one block, may return its results anywhere. */
    if (is_object && !function->first->next)
        return ALL_REGS;
    regset spoiled = is_object ? known_to_spoil(prog, function) : lv->functions[function->id].writes;
    return ~(prog->arch->never_passed & spoiled) & ~prog->arch->never_kept;
}

static void summarize_functions(struct liveness *lv)
{
    const struct program *prog = lv->prog;
    struct linker linker = { lv, allocate(slice_limit(prog), sizeof(link_vec)), allocate(lv->block_count, sizeof(u32)),
                             allocate(lv->function_count, sizeof(bool)), allocate(lv->function_count, sizeof(bool)) };
    const link_vec *end = linker.by_slice + slice_limit(prog);
    for_each_slice(prog, link_slice, &linker);
    for (const link_vec *links = linker.by_slice; links < end; links++)
        for_each(link, links) {
            assert(linker.owners[link->to]);
            link->to = linker.owners[link->to] - 1;
            lv->functions[link->to].returned |= link->reads;
        }
    spread(&linker, true);

    for_each_function(function, prog)
        if (linker.escapes[function->id] && !lv->only_named)
            lv->functions[function->id].returned |= counted_on(lv, function);
    spread(&linker, false);
    for (const link_vec *links = linker.by_slice; links < end; links++)
        free(links->at);
    free(linker.by_slice);
    free(linker.owners);
    free(linker.restores_stack);
    free(linker.escapes);
}

/* A fragment of a function saves nothing, and nothing else need show that it is one. */
static regset saved_in(const struct program *prog, const struct function *function)
{
    regset described = NO_REGS, stored = NO_REGS, written = NO_REGS;
    for_each_block(block, function)
        for_each_insn(insn, block) {
            if (insn->row) {
                described |= ~unwinder_needs(prog, insn);
                continue;
            }
            const struct form *form = form_of(prog, insn);
            stored |= (form->flags & FORM_STORES) && form->base == prog->arch->stack_pointer ? form->reads : NO_REGS;
            written |= form->writes;
        }
    return is_generated(function) ? NO_REGS : prog->arch->preserved & (described | (stored & written));
}

static regset *find_saves(const struct program *prog)
{
    regset *saves = allocate(prog->blocks.count, sizeof *saves);
    for_each_function(function, prog) {
        regset saved = saved_in(prog, function);
        for_each_block(block, function)
            saves[block->id] = saved;
    }
    return saves;
}

/* A pass may spoil whatever it finds dead, and a later analysis may no longer see that it is. */
static void remember_dead(const struct liveness *lv, struct history *history)
{
    extend(&history->dead_at_start, lv->block_count);
    extend(&history->dead_on_return, lv->function_count);
    for_each_function(function, lv->prog) {
        history->dead_on_return.at[function->id] |= ~lv->functions[function->id].returned;
        for_each_block(block, function)
            history->dead_at_start.at[block->id] |= ~live_in(lv, block);
    }
}

static struct liveness *compute(const struct program *prog, bool only_named, bool is_strong)
{
    struct liveness *lv = allocate(1, sizeof *lv);
    const struct arch *arch = prog->arch;
    struct transfer unknown = only_named ? (struct transfer){ NO_REGS, ~reg_bit(first_reg(arch->results)) }
                                         : (struct transfer){ ~arch->never_passed, ~arch->never_kept };
    *lv =
        (struct liveness){ prog, only_named, is_strong, prog->blocks.count, prog->function_count, .unknown = unknown };
    lv->blocks = memset(allocate_lines(lv->block_count, sizeof *lv->blocks), 0, lv->block_count * sizeof *lv->blocks);
    lv->functions = allocate(lv->function_count, sizeof *lv->functions);
    lv->saves = only_named ? find_saves(prog) : nullptr;
    solve_backward(prog, (struct backward_problem){ update_block, lv, lv->blocks, sizeof *lv->blocks });
    summarize_functions(lv);
    if (prog->history && prog->history->input && !only_named)
        remember_dead(lv, prog->history);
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
    free(lv->saves);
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
    return live_at(lv, transfer_of(lv, block->id), block->function);
}

regset live_out(const struct liveness *lv, const struct block *block)
{
    return live_at(lv, at_end(lv, block), block->function);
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
    return form->writes | (callee ? lv->functions[callee->function->id].writes : unknown_writes(lv->prog, insn));
}
