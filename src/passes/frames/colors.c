/* Where some registers make an instruction longer than others, each web gets the one that suits it best. Webs trade
 * registers along chains, so no two that meet ever have the same. */
#include "passes/frames/webs.h"

enum { SWEEPS = 2, LONGEST_CHAIN = 24 };

/* Bytes. A routine makes the copy of an argument that is at home, and a change may spoil a repeat. */
enum { HOME_GAIN = 3, CHANGE_COST = 1 };

struct palette {
    struct webs *webs;
    regset pool;
    u32 count;
    u8 ranks[MAX_REGS]; /* By register. */
    i32 *costs;         /* By web, and then by rank in the pool. */
};

static i32 *cost_of(const struct palette *p, u32 web, unsigned reg)
{
    return &p->costs[web * p->count + p->ranks[reg]];
}

static void add_mention(const struct palette *p, const struct web_insn *mention)
{
    const struct program *prog = p->webs->prog;
    for (u32 i = 0; i < MAX_OPERANDS; i++) {
        u32 web = mention->webs[i];
        if (web && !(i && mention->webs[i - 1] == web))
            for_each_reg(reg, p->pool)
                *cost_of(p, web, reg) += (i32)prog->arch->frames->register_cost(form_of(prog, mention->insn),
                                                                                p->webs->webs.at[web].reg, reg);
    }
}

/* The registers that leave the pool pair off with those that join it. */
static void enter_pool(const struct palette *p)
{
    u8 to[MOST_COLORS];
    regset joining = p->pool & ~p->webs->pool;
    for_each_reg(reg, p->webs->pool) {
        to[reg] = has_reg(p->pool, reg) ? reg : first_reg(joining);
        joining &= ~reg_bit(to[reg]);
    }
    for (u32 id = 1; id < p->webs->webs.count; id++)
        p->webs->webs.at[id].reg = to[p->webs->webs.at[id].reg];
}

static bool improve(const struct palette *p, u32 id, unsigned reg)
{
    struct webs *webs = p->webs;
    unsigned own = webs->webs.at[id].reg;
    if (*cost_of(p, id, reg) >= *cost_of(p, id, own) || !find_chain(webs, id, reg, LONGEST_CHAIN))
        return false;
    i32 gain = -CHANGE_COST;
    for_each(web, &webs->chain) {
        unsigned now = webs->webs.at[*web].reg;
        gain += *cost_of(p, *web, now) - *cost_of(p, *web, now ^ own ^ reg);
    }
    if (gain > 0)
        swap_chain(webs, own, reg);
    return gain > 0;
}

/* A routine copies whole registers. */
static u32 movable_copy(const struct webs *webs, const struct insn *copy)
{
    u32 id = web_written_by(webs, copy);
    return (form_of(webs->prog, copy)->flags & FORM_ADDS) || !webs->webs.at[id].needs_high_half ? id : NO_WEB;
}

void choose_colors(struct webs *webs, const struct frame *frame, regset pool, u32 hoisted)
{
    struct program *prog = frame->prog;
    struct palette p = { webs, pool, .count = count_regs(pool) };
    for_each_reg(reg, pool)
        p.ranks[reg] = regs_below(pool, reg);
    p.costs = allocate((size_t)webs->webs.count * p.count, sizeof *p.costs);
    for_each(mention, &webs->insns)
        add_mention(&p, mention);
    struct insn *copy = &frame->prologue.block->insns[frame->prologue.first + frame->prologue.count];
    for (u32 rest = hoisted; rest; rest &= rest - 1)
        *cost_of(&p, movable_copy(webs, copy++), frame->homes[__builtin_ctz(rest)]) -= HOME_GAIN;
    enter_pool(&p);

    bool has_improved = true;
    for (int sweep = 0; sweep < SWEEPS && has_improved; sweep++) {
        has_improved = false;
        for (u32 id = 1; id < webs->webs.count; id++)
            for_each_reg(reg, pool)
                has_improved |= improve(&p, id, reg);
    }

    copy -= __builtin_popcount(hoisted);
    for (; hoisted; hoisted &= hoisted - 1, copy++) {
        unsigned argument = __builtin_ctz(hoisted);
        if (webs->webs.at[movable_copy(webs, copy)].reg == frame->homes[argument])
            copy->form = prog->arch->semantics->move(prog, form_of(prog, copy)->dest,
                                                     prog->arch->semantics->arguments[argument]);
    }
    free(p.costs);
}
