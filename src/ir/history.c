#include "ir/history.h"

#include "arch.h"

const struct replaced *replaced_by(const struct program *prog, u32 origin)
{
    u32 id = prog->history ? find_interned(&prog->history->replacers, &origin, sizeof origin) : 0;
    return id ? &prog->history->replaced.at[id - 1] : nullptr;
}

struct past_insn past_insn(const struct program *prog, const struct insn *insn)
{
    return (struct past_insn){ insn->form, insn->origin,
                               find_interned(&prog->history->lenders, &insn->origin, sizeof insn->origin) };
}

struct past_insns shared_by(const struct program *prog, const struct insn *call)
{
    u32 key[] = { call->origin, call->target };
    u32 id = is_call(form_of(prog, call)) ? find_interned(&prog->history->sites, key, sizeof key) : 0;
    return id ? prog->history->shared.at[id - 1] : (struct past_insns){};
}

static bool is_emitted_again(const struct emitter *replacement, const struct insn *old)
{
    for_each(insn, &replacement->insns)
        if (insn->origin == replacement->model.origin ? insn->form == old->form && insn->target == old->target
                                                      : insn->origin == old->origin)
            return true;
    return false;
}

static void note_shared(const struct emitter *replacement, const struct insn *call, const struct insn *insns, u32 count)
{
    struct program *prog = replacement->prog;
    vec(struct past_insn) list = {};
    for (const struct insn *insn = insns; insn < insns + count; insn++) {
        if (is_emitted_again(replacement, insn))
            continue;
        struct past_insns inner = shared_by(prog, insn);
        for_each(past, &inner)
            push(&list, *past);
        if (!inner.count)
            push(&list, past_insn(prog, insn));
    }
    u32 key[] = { call->origin, call->target };
    u32 id = intern(&prog->history->sites, key, sizeof key);
    extend(&prog->history->shared, id);
    prog->history->shared.at[id - 1] =
        (struct past_insns){ list.count ? arena_copy(&prog->arena, list.at, list.count * sizeof *list.at) : nullptr,
                             list.count };
    free(list.at);
}

static void add_replaced(struct replaced *sum, const struct replaced *more)
{
    sum->first = MIN(sum->first, more->first);
    sum->last = MAX(sum->last, more->last);
    sum->calls += more->calls;
    sum->call = MAX(sum->call, more->call);
    sum->stores |= more->stores;
}

/* 0 if there is none. */
static u32 common_origin(const insn_vec *insns)
{
    for_each(insn, insns)
        if (insn->origin != insns->at->origin)
            return 0;
    return insns->count ? insns->at->origin : 0;
}

static void note_extent(struct program *prog, u32 by, const struct insn *insns, u32 count)
{
    const struct replaced *opening = replaced_by(prog, insns->origin);
    u32 start = opening ? opening->start : insns->origin;
    struct replaced sum = { .start = start ? start : by, .first = by, .last = by };
    for (const struct insn *insn = insns; insn < insns + count; insn++) {
        const struct form *form = form_of(prog, insn);
        const struct replaced *earlier = replaced_by(prog, insn->origin);
        u32 origin = insn->origin ? insn->origin : by;
        bool calls = is_call(form) && !earlier;
        add_replaced(
            &sum, &(struct replaced){ origin, origin, origin, calls, calls ? origin : 0, form->flags & FORM_STORES });
        if (earlier && (insn == insns || insn[-1].origin != insn->origin))
            add_replaced(&sum, earlier);
    }
    u32 id = intern(&prog->history->replacers, &by, sizeof by);
    extend(&prog->history->replaced, id);
    prog->history->replaced.at[id - 1] = sum;
}

void note_replaced(const struct emitter *replacement, const struct block *block, const struct insn *insns, u32 count)
{
    struct program *prog = replacement->prog;
    if (is_shared(block->function) || !replacement->insns.count)
        return;
    for_each(insn, &replacement->insns) {
        const struct block *callee = is_call(form_of(prog, insn)) ? target_block(prog, insn->target) : nullptr;
        if (count && callee && (callee->is_shared || is_generated(callee->function)))
            note_shared(replacement, insn, insns, count);
    }
    u32 by = common_origin(&replacement->insns);
    bool is_same = count == 1 && insns->origin == by;
    if (!is_same || replacement->insns.count > 1)
        intern(&prog->history->lenders, &replacement->model.origin, sizeof replacement->model.origin);
    if (by && count && !is_same)
        note_extent(prog, by, insns, count);
}

void note_expansion(const struct program *prog, const struct insn *insns, u32 count)
{
    struct history *history = prog->history;
    for (const struct insn *insn = insns; history && insn < insns + count; insn++) {
        u32 id = intern(&history->expansions, &insn->origin, sizeof insn->origin);
        extend(&history->expanded_writes, id);
        regset *written = &history->expanded_writes.at[id - 1];
        const struct form *form = form_of(prog, insn);
        *written = is_call(form) ? *written & ~prog->arch->results : *written | form->writes;
    }
}

regset written_by_expansion(const struct program *prog, u32 origin)
{
    u32 id = find_interned(&prog->history->expansions, &origin, sizeof origin);
    return id ? prog->history->expanded_writes.at[id - 1] : NO_REGS;
}
