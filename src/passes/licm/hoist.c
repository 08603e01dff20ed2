/* Goes forwards through a loop, and picks the instructions for its preheader. */
#include "ir/rename.h"
#include "passes/licm/licm.h"

struct hoister {
    struct mover *m;
    u32 id;
    struct loop_state *loop;
    regset live;    /* At the header. */
    regset varying; /* Written by what is still in the loop. */
    regset usable;  /* Can keep a value for the whole loop, if nothing else needs them. */

    /* The sources of back edges that are first and last in the dominator tree. */
    u32 first_latch, last_latch;
};

/* Of an invariant. A load is safe if the high part of its address is the right one. */
static bool cannot_trap(const struct mover *m, const struct site *site)
{
    u8 high;
    if (!loads_constant(m->prog, site->insn, &high))
        return true;
    if (high == NO_REG || site->use_count != 1)
        return high == NO_REG;
    const struct definition *base = &m->form.definitions.at[m->form.uses.at[site->uses].definition];
    return base->insn && base->insn->target == site->insn->target;
}

/* The definition of its result, if something reads that, and nothing reads what else it writes. */
static struct definition *only_result(const struct mover *m, const struct site *site)
{
    struct definition *result = nullptr, *first = &m->form.definitions.at[site->definitions];
    for (struct definition *definition = first; definition < first + site->definition_count; definition++) {
        bool is_read = definition->last_use || definition->is_exposed;
        if (is_read != has_reg(m->prog->arch->semantics->general, definition->reg) || (is_read && result))
            return nullptr;
        result = is_read ? definition : result;
    }
    return result;
}

static bool may_replace(const struct mover *m, const struct insn *insn, u32 form)
{
    return form && (!m->run->smallest || m->prog->forms.at[form].size <= form_of(m->prog, insn)->size);
}

static bool can_rename_uses(const struct hoister *h, const struct definition *result, unsigned from, unsigned to)
{
    struct mover *m = h->m;
    for (u32 id = result->last_use; id && !result->is_exposed; id = m->form.uses.at[id].previous) {
        const struct site *user = &m->form.sites.at[m->form.uses.at[id].site];
        if (user->insn->form &&
            !(is_in_loop(&m->flow, user->node, h->id) && !(form_of(m->prog, user->insn)->flags & FORM_PINNED) &&
              may_replace(m, user->insn, rename_read(m->prog, user->insn->form, from, to))))
            return false;
    }
    return !result->is_exposed;
}

static void rename_uses(struct mover *m, const struct definition *result, unsigned from, unsigned to)
{
    for (u32 id = result->last_use; id; id = m->form.uses.at[id].previous) {
        struct insn *insn = m->form.sites.at[m->form.uses.at[id].site].insn;
        if (insn->form)
            insn->form = rename_read(m->prog, insn->form, from, to);
    }
    m->function->disturbed |= reg_bit(from) | reg_bit(to);
}

static bool merge_with_copy(struct hoister *h, const struct site *site, const struct definition *result)
{
    struct mover *m = h->m;
    unsigned from = form_of(m->prog, site->insn)->dest;
    for (u32 other = h->loop->first_hoisted; other; other = m->sites.at[other].next) {
        const struct insn *copy = insn_at_site(m, other);
        unsigned to = form_of(m->prog, copy)->dest;
        if (copy->target != site->insn->target ||
            !same_regs(form_of(m->prog, copy)->reads, form_of(m->prog, site->insn)->reads) ||
            copy->form != rename_written(m->prog, site->insn->form, from, to) ||
            !can_rename_uses(h, result, from, to) || !may_change(m->run, "merged"))
            continue;
        rename_uses(m, result, from, to);
        site->insn->form = 0;

        /* Its list of uses is no longer whole. */
        only_result(m, &m->form.sites.at[other - 1])->is_exposed = true;
        return true;
    }
    return false;
}

/* Gives the result a register that is free for the whole loop, unless its own is. */
static bool find_register(struct hoister *h, const struct site *site, const struct definition *result)
{
    struct mover *m = h->m;
    unsigned from = form_of(m->prog, site->insn)->dest;
    if (has_reg(h->usable & ~h->loop->rewritten, from)) {
        if (!may_change(m->run, "hoisted"))
            return false;
        h->varying &= ~reg_bit(from);
        m->function->disturbed |= reg_bit(from);
        return true;
    }

    unsigned to = first_reg(h->usable & ~h->loop->written);
    if (to == NO_REG || !can_rename_uses(h, result, from, to))
        return false;
    u32 form = rename_written(m->prog, site->insn->form, from, to);
    if (!may_replace(m, site->insn, form) || !may_change(m->run, "hoisted"))
        return false;
    rename_uses(m, result, from, to);
    site->insn->form = form;
    h->loop->written |= reg_bit(to);
    return true;
}

static void append(struct mover *m, struct loop_state *loop, u32 site)
{
    *(loop->last_hoisted ? &m->sites.at[loop->last_hoisted].next : &loop->first_hoisted) = site;
    loop->last_hoisted = site;
    m->sites.at[site] = (struct site_state){ .has_moved = true };
}

static bool is_invariant(const struct hoister *h, const struct insn *insn)
{
    const struct program *prog = h->m->prog;
    const struct form *form = form_of(prog, insn);
    u8 high;
    return !any_reg(form->reads & h->varying) && has_reg(prog->arch->semantics->general, form->dest) &&
           !any_reg(form->writes & ~reg_bit(form->dest) & h->live) &&
           (is_pure(prog->arch, form) || loads_constant(prog, insn, &high));
}

/* A loop's first change needs a register, since there is no copy yet to merge with. */
static bool may_be_first(const struct hoister *h, const struct insn *insn, bool runs_every_turn)
{
    regset own = reg_bit(form_of(h->m->prog, insn)->dest) & ~h->loop->rewritten;
    return runs_every_turn && any_reg(h->usable & (own | ~h->loop->written)) && is_invariant(h, insn);
}

/* Returns whether the instruction has left its place. */
static bool hoist(struct hoister *h, u32 id, bool runs_every_turn)
{
    struct mover *m = h->m;
    const struct site *site = &m->form.sites.at[id - 1];
    if (!is_invariant(h, site->insn) || !cannot_trap(m, site))
        return false;
    const struct definition *result = only_result(m, site);
    if (!result)
        return false;
    if (merge_with_copy(h, site, result))
        return true;
    if (!runs_every_turn || !find_register(h, site, result))
        return false;
    append(m, h->loop, id);
    return true;
}

static void hoist_from_preheader(struct hoister *h, struct loop_state *inner, bool runs_every_turn)
{
    u32 site = inner->first_hoisted;
    inner->first_hoisted = inner->last_hoisted = 0;
    for (u32 next; site; site = next) {
        next = h->m->sites.at[site].next;
        if (!hoist(h, site, runs_every_turn))
            append(h->m, inner, site);
    }
}

static void hoist_from(struct hoister *h, u32 node)
{
    struct mover *m = h->m;
    const struct node *nodes = m->flow.nodes.at;
    bool runs_every_turn = dominates(&m->flow, node, h->first_latch) && dominates(&m->flow, node, h->last_latch);
    for (u32 i = 0; i < nodes[node].block->count; i++)
        if (m->is_trial)
            m->has_chance |= may_be_first(h, &nodes[node].block->insns[i], runs_every_turn);
        else
            hoist(h, site_in(m, node, i), runs_every_turn);
    for (u32 child = nodes[node].child; child; child = nodes[child].sibling) {
        const struct loop *inner = &m->flow.loops.at[nodes[child].loop];
        if (nodes[child].loop && inner->parent == h->id)
            hoist_from_preheader(h, &m->loops.at[nodes[child].loop],
                                 dominates(&m->flow, child, h->first_latch) &&
                                     dominates(&m->flow, child, h->last_latch));
    }
}

/* Other functions change under the same liveness. So a value is kept across a call only in a register that callees
 * preserve, and no function begins to write such a register. */
static regset usable_registers(const struct mover *m, const struct loop_state *loop)
{
    const struct arch *arch = m->prog->arch;
    regset kept = arch->preserved & m->function_writes & ~reg_bit(arch->semantics->frame_pointer);
    return arch->semantics->general & (loop->has_calls ? kept : kept | ~arch->preserved);
}

void hoist_invariants(struct mover *m, u32 loop)
{
    const struct node *nodes = m->flow.nodes.at;
    u32 header = m->flow.loops.at[loop].header;
    struct hoister h = { m, loop, &m->loops.at[loop], m->nodes.at[header].live, .varying = m->loops.at[loop].written };
    h.usable = usable_registers(m, h.loop) & ~h.live;
    for_each_predecessor(from, &m->flow, header) {
        if (!dominates(&m->flow, header, *from))
            continue;
        if (!h.first_latch || nodes[*from].tree_start < nodes[h.first_latch].tree_start)
            h.first_latch = *from;
        if (!h.last_latch || nodes[*from].tree_start > nodes[h.last_latch].tree_start)
            h.last_latch = *from;
    }
    for (u32 node = h.loop->first_node; node && any_reg(h.usable); node = m->nodes.at[node].next)
        hoist_from(&h, node);
}
