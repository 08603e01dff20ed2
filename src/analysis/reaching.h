/* Which definition of each register reaches each point of a function: the walk on which its def-use form is built.
 *
 * The client visits the nodes in reverse postorder. It numbers definitions as it likes, from 1, and may leave out those
 * that are of no use to it. Where paths bring different ones, it can define a merge, as SSA form has a phi. Nothing
 * comes along a back edge without a merge, so no node is visited twice. */
#pragma once

#include "analysis/flow.h"

/* Use one for many functions, and it keeps its memory. */
struct reaching {
    const struct flow *flow;
    regset defined; /* At this point. The client may take any away. */
    u32 current[MAX_REGS];

    vec(struct ending) endings; /* By node. */
    u32_vec ends;
    u32 last_node;
};

struct ending {
    regset defined;
    u32 first; /* Their definitions are listed in `ends` from here on. */
};

void start_reaching(struct reaching *r, const struct flow *flow);
void free_reaching(struct reaching *r);

/* Takes over the definitions on which all predecessors agree. Returns the other registers that any has one for. */
regset enter_node(struct reaching *r, u32 node);
void leave_node(struct reaching *r, u32 node);

static inline void set_definition(struct reaching *r, unsigned reg, u32 definition)
{
    assert(reg < MAX_REGS);
    r->defined |= reg_bit(reg);
    r->current[reg] = definition;
}

/* These return 0 if there is none. */
static inline u32 definition_of(const struct reaching *r, unsigned reg)
{
    return has_reg(r->defined, reg) ? r->current[reg] : 0;
}

static inline u32 definition_at_end(const struct reaching *r, u32 node, unsigned reg)
{
    const struct ending *ending = &r->endings.at[node];
    return has_reg(ending->defined, reg) ? r->ends.at[ending->first + regs_below(ending->defined, reg)] : 0;
}
