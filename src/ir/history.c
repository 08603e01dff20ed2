#include "ir/history.h"

const struct replaced *replaced_by(const struct program *prog, u32 origin)
{
    u32 id = find_interned(&prog->replacers, &origin, sizeof origin);
    return id ? &prog->replaced.at[id - 1] : NULL;
}

static void add_replaced(struct replaced *sum, const struct replaced *more)
{
    sum->first = MIN(sum->first, more->first);
    sum->last = MAX(sum->last, more->last);
    sum->calls += more->calls;
    sum->call = MAX(sum->call, more->call);
    sum->writes |= more->writes;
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

void note_replaced(const struct emitter *replacement, const struct block *block, const struct insn *insns, u32 count)
{
    struct program *prog = replacement->prog;
    u32 by = common_origin(&replacement->insns);
    if (!by || is_shared(block->function) || !count || (count == 1 && insns->origin == by))
        return;
    const struct replaced *opening = replaced_by(prog, insns->origin);
    u32 start = opening ? opening->start : insns->origin;
    struct replaced sum = { .start = start ? start : by, .first = by, .last = by };
    for (const struct insn *insn = insns; insn < insns + count; insn++) {
        const struct form *form = form_of(prog, insn);
        const struct replaced *earlier = replaced_by(prog, insn->origin);
        u32 origin = insn->origin ? insn->origin : by;
        bool calls = is_call(form) && !earlier;
        add_replaced(&sum, &(struct replaced){ origin, origin, origin, calls, calls ? origin : 0,
                                               is_call(form) ? NO_REGS : form->writes, form->flags & FORM_STORES });
        if (earlier && (insn == insns || insn[-1].origin != insn->origin))
            add_replaced(&sum, earlier);
    }
    u32 id = intern(&prog->replacers, &by, sizeof by);
    extend(&prog->replaced, id);
    prog->replaced.at[id - 1] = sum;
}
