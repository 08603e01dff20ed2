/* Goes backwards through a loop. Deletes what is dead, and moves to an exit what only that exit needs. */
#include "passes/licm/licm.h"

enum { MOST_NODES = 4 }; /* How far back from an exit we look. */

struct walk {
    u32 exit;         /* 0 if there is none. */
    regset live;      /* Leaving out the way to the exit. */
    regset exit_live; /* What that way needs, at this point. */
    regset written;   /* Between this point and the exit. */
};

/* The first successor outside the loop that has no other way in. */
static u32 find_exit(const struct mover *m, u32 loop, u32 node)
{
    for_each_successor(to, &m->flow, node) {
        const struct block *block = block_at(m, *to);
        if (!is_in_loop(&m->flow, *to, loop) && m->flow.nodes.at[*to].predecessor_count == 1 && block->count &&
            !block->is_pad && !(form_of(m->prog, block->insns)->flags & FORM_PINNED))
            return *to;
    }
    return 0;
}

static regset live_elsewhere(const struct mover *m, u32 node, u32 except)
{
    const struct block *block = block_at(m, node);
    bool leaves = m->flow.nodes.at[node].leaves || jumps_to_unknown(m->prog, block) ||
                  (block->count && form_of(m->prog, last_insn(block))->kind == INSN_RETURN);
    regset live = leaves ? live_out(m->liveness, block) : NO_REGS;
    for_each_successor(to, &m->flow, node)
        live |= *to == except ? NO_REGS : m->nodes.at[*to].live;
    return live;
}

static bool take_out(struct mover *m, struct walk *walk, struct insn *insn, u32 site)
{
    const struct form *form = form_of(m->prog, insn);
    if (any_reg(form->writes & walk->live) || !is_pure(m->prog->arch, form) || is_zeroing(m->prog->arch, form))
        return false;

    struct node_state *exit = &m->nodes.at[walk->exit];
    if (!any_reg(form->writes & walk->exit_live)) {
        if (!may_move(m, "dead"))
            return false;
        insn->form = 0;
    } else {
        if (any_reg(walk->written & (form->reads | (form->writes & exit->live))) || !may_move(m, "sunk"))
            return false;
        m->sites.at[site] = (struct site_state){ .next = exit->first_sunk, .has_moved = true };
        exit->first_sunk = site;
        exit->live |= form->reads;
        walk->exit_live = (walk->exit_live & ~form->writes) | form->reads;
    }
    m->function->disturbed |= form->writes;
    return true;
}

static void walk_node(struct mover *m, struct walk *walk, u32 node)
{
    for (u32 i = block_at(m, node)->count; i-- > 0;) {
        u32 site = site_in(m, node, i);
        struct insn *insn = &block_at(m, node)->insns[i];
        if (!insn->form || m->sites.at[site].has_moved || take_out(m, walk, insn, site))
            continue;
        const struct form *form = form_of(m->prog, insn);
        if (is_call(form))
            walk->live |= walk->exit_live;
        /* What stays in the loop needs its inputs there, even if only the exit needs its result. */
        walk->live = live_before(m->liveness, insn, walk->live | (form->writes & walk->exit_live));
        walk->exit_live = is_call(form) ? NO_REGS : walk->exit_live & ~form->writes;
        walk->written |= form->writes;
    }
    m->nodes.at[node].live |= walk->live | walk->exit_live;
}

void sink_to_exits(struct mover *m, u32 loop)
{
    const struct node *nodes = m->flow.nodes.at;
    for (u32 last = m->loops.at[loop].last_node; last; last = m->nodes.at[last].previous) {
        struct walk walk = { .exit = find_exit(m, loop, last) };
        walk.exit_live = m->nodes.at[walk.exit].live;
        for (u32 node = last, next = walk.exit, count = 1;; next = node, node = nodes[node].dominator, count++) {
            walk.live |= live_elsewhere(m, node, next);
            walk_node(m, &walk, node);
            if (!walk.exit || count == MOST_NODES || nodes[node].predecessor_count > 1 || nodes[node].block->is_pad ||
                nodes[nodes[node].dominator].loop != loop)
                break;
        }
    }
}
