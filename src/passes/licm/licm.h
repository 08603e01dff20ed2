/* What the parts of `licm` share. Instructions are named by their site in the def-use form, plus one. */
#pragma once

#include "analysis/defuse.h"
#include "analysis/effects.h"
#include "passes/pass.h"

struct loop_state {
    regset written, rewritten; /* At least once, and more than once, inner loops included. */
    bool has_calls;
    u32 first_node, last_node;       /* A list of its own nodes, each after its dominator. */
    u32 first_hoisted, last_hoisted; /* A list of the instructions for its preheader. */
    u32 entrance; /* The node at whose end they go; the header for a new block before it; or 0 if there is no place. */
};

struct node_state {
    regset live;
    u32 next, previous;
    u32 first_sunk; /* A list of the instructions that go to its start. */
};

struct site_state {
    u32 next;
    bool has_moved;
    struct insn moved;
};

struct mover {
    struct pass_run *run;
    struct program *prog;
    struct liveness *liveness;

    /* A trial changes nothing, so a thread can run it. It has no def-use form, and all its sites are 0. */
    bool is_trial, has_chance;

    struct function *function;
    regset function_writes;
    struct flow flow;
    struct defuse form;
    vec(struct loop_state) loops;
    vec(struct node_state) nodes;
    vec(struct site_state) sites;
    u32_vec work;
};

static inline struct block *block_at(const struct mover *m, u32 node)
{
    return m->flow.nodes.at[node].block;
}

static inline struct insn *insn_at_site(const struct mover *m, u32 site)
{
    return m->form.sites.at[site - 1].insn;
}

static inline u32 site_in(const struct mover *m, u32 node, u32 index)
{
    return m->is_trial ? 0 : m->form.spans.at[node].sites + index + 1;
}

/* As may_change(). A trial only notes that it was asked. */
static inline bool may_move(struct mover *m, const char *kind)
{
    m->has_chance = true;
    return !m->is_trial && may_change(m->run, kind);
}

void hoist_invariants(struct mover *m, u32 loop);
void sink_to_exits(struct mover *m, u32 loop);
