/* Follows values forwards through one version of a function.
 *
 * Where definitions meet, the value is only called "several". Both versions then have the same one, as long as each
 * of them is made in both, in the same block: one that is not is lost, and stays lost through any meeting. */
#include "arch.h"
#include "dwarf/whereabouts/parts.h"
#include "semantics.h"
#include "support/bitset.h"

static void forget(struct holdings *h, unsigned reg)
{
    if (!has_reg(h->known, reg))
        return;
    h->known &= ~reg_bit(reg);
    h->used &= ~reg_bit(h->where[reg]);
}

static void spoil(struct holdings *h, regset regs)
{
    regs &= h->used;
    for_each_reg(reg, regs)
        forget(h, h->holds[reg]);
}

static i32 *offset_of(const struct arch *arch, struct holdings *h, unsigned reg)
{
    return reg == arch->stack_pointer              ? &h->stack_offset
           : reg == arch->semantics->frame_pointer ? &h->frame_offset
                                                   : nullptr;
}

static void define(const struct arch *arch, struct holdings *h, unsigned reg, unsigned to, u32 name)
{
    forget(h, reg);
    spoil(h, reg_bit(to));
    h->known |= reg_bit(reg);
    h->used |= reg_bit(to);
    h->where[reg] = to;
    h->holds[to] = reg;
    h->names[reg] = name;
    i32 *offset = offset_of(arch, h, reg);
    if (offset)
        *offset = 0;
}

static bool is_in(const struct holdings *h, unsigned reg, unsigned place)
{
    return has_reg(h->known, reg) && h->where[reg] == place;
}

static void apply(const struct arch *arch, struct holdings *h, const struct effect *effect)
{
    unsigned reg = effect->reg, to = effect->to;
    if (effect->kind == EFFECT_SPOIL) {
        spoil(h, effect->regs);
    } else if (effect->kind == EFFECT_DEFINE) {
        define(arch, h, reg, to, effect->origin);
    } else if (effect->kind == EFFECT_MAY_DEFINE && is_in(h, reg, to)) {
        define(arch, h, reg, to, NAME_SEVERAL);
    } else if (effect->kind == EFFECT_ADD && is_in(h, reg, reg)) {
        i32 sum = (i32)((u32)*offset_of(arch, h, reg) + (u32)effect->offset);
        define(arch, h, to, to, h->names[reg]);
        *offset_of(arch, h, to) = sum;
    } else if (effect->kind == EFFECT_MAY_DEFINE || effect->kind == EFFECT_ADD) {
        spoil(h, reg_bit(to));
        forget(h, effect->kind == EFFECT_ADD ? to : reg);
    }
}

regset may_differ(const struct holdings *a, const struct holdings *b)
{
    enum { GROUP = 8 };
    regset regs = NO_REGS;
    for (unsigned reg = 0; reg < MAX_REGS; reg += GROUP)
        if (memcmp(a->where + reg, b->where + reg, GROUP) != 0 ||
            memcmp(a->names + reg, b->names + reg, GROUP * sizeof *a->names) != 0)
            regs[reg / 64] |= (((u64)1 << GROUP) - 1) << reg % 64;
    return regs;
}

/* Returns whether `into` has changed. */
static bool meet(const struct arch *arch, struct holdings *into, const struct holdings *from)
{
    if (!into->is_reached) {
        *into = *from;
        return true;
    }
    regset shifted = reg_bit(into->stack_offset != from->stack_offset ? arch->stack_pointer : NO_REG) |
                     reg_bit(into->frame_offset != from->frame_offset ? arch->semantics->frame_pointer : NO_REG);
    regset doubtful = into->known & (may_differ(into, from) | ~from->known | shifted);
    bool has_changed = false;
    for_each_reg(reg, doubtful) {
        if (!is_in(from, reg, into->where[reg])) {
            forget(into, reg);
            has_changed = true;
        } else if (into->names[reg] != NAME_SEVERAL &&
                   (into->names[reg] != from->names[reg] || has_reg(shifted, reg))) {
            define(arch, into, reg, into->where[reg], NAME_SEVERAL);
            has_changed = true;
        }
    }
    return has_changed;
}

static void arrive(const struct arch *arch, struct version *v, u32 node, const struct holdings *h)
{
    if (meet(arch, &v->starts.at[node], h))
        set_bit(v->is_queued, node);
}

static void enter(const struct arch *arch, struct version *v, u32 node, regset regs)
{
    struct holdings h = { .known = regs, .used = regs, .is_reached = true };
    for (unsigned reg = 0; reg < MAX_REGS; reg++) {
        h.where[reg] = h.holds[reg] = reg;
        h.names[reg] = NAME_ON_ENTRY;
    }
    define(arch, &h, arch->stack_pointer, arch->stack_pointer, NAME_STACK);
    arrive(arch, v, node, &h);
}

static void follow(const struct arch *arch, struct version *v, u32 node)
{
    clear_bit(v->is_queued, node);
    struct holdings h = v->starts.at[node];
    for (u32 i = v->nodes.at[node]; i < v->nodes.at[node + 1]; i++)
        if (v->effects.at[i].kind == EFFECT_EDGE)
            arrive(arch, v, v->effects.at[i].node, &h);
        else
            apply(arch, &h, &v->effects.at[i]);
}

void solve_holdings(const struct arch *arch, struct version *v)
{
    u32 count = v->nodes.count - 1;
    v->starts.count = 0;
    v->is_queued = new_bitset(count);
    extend(&v->starts, count);
    for (u32 node = 0; node < count; node++) {
        u32 first = v->nodes.at[node];
        if (first < v->nodes.at[node + 1] && v->effects.at[first].kind == EFFECT_ENTER)
            enter(arch, v, node, v->effects.at[first].regs);
    }
    while (next_bit(v->is_queued, 0, count) < count)
        for_each_bit(node, v->is_queued, count)
            follow(arch, v, node);
    free(v->is_queued);
}

void move_cursor(struct cursor *c, u32 node, u32 effect)
{
    if (!c->is_placed || c->node != node || c->effect > effect) {
        c->now = c->version->starts.at[node];
        c->node = node;
        c->effect = c->version->nodes.at[node];
        c->is_placed = true;
    }
    for (; c->effect < effect; c->effect++)
        apply(c->arch, &c->now, &c->version->effects.at[c->effect]);
}
