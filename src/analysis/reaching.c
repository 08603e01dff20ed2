#include "analysis/reaching.h"

void start_reaching(struct reaching *r, const struct flow *flow)
{
    r->flow = flow;
    r->endings.count = r->ends.count = 0;
    r->last_node = ROOT;
    extend(&r->endings, flow->nodes.count);
    reserve(&r->ends, MAX_REGS);
}

void free_reaching(struct reaching *r)
{
    free(r->endings.at);
    free(r->ends.at);
}

/* Returns the registers whose current definition it changes. */
static regset take_over(struct reaching *r, const struct ending *ending)
{
    const u32 *end = r->ends.at + ending->first;
    regset changed = NO_REGS;
    for (size_t half = 0; half < 2; half++) {
        u32 *current = r->current + 64 * half;
        u64 differ = 0;
        for (u64 rest = ending->defined[half]; rest; rest &= rest - 1) {
            differ |= current[__builtin_ctzll(rest)] != *end ? rest & -rest : 0;
            current[__builtin_ctzll(rest)] = *end++;
        }
        changed[half] = differ;
    }
    return changed;
}

regset enter_node(struct reaching *r, u32 node)
{
    const struct node *nodes = r->flow->nodes.at;
    regset some = NO_REGS, agreed = ALL_REGS;
    bool is_first = true;

    /* An exception may leave a block half way through. */
    r->defined = NO_REGS;
    if (nodes[node].block->is_pad)
        return NO_REGS;
    for_each_predecessor(from, r->flow, node) {
        if (*from == ROOT || !is_forward(r->flow, *from, node)) {
            agreed = NO_REGS;
            continue;
        }
        const struct ending *ending = &r->endings.at[*from];
        some |= ending->defined;
        agreed &= ending->defined;
        if (!is_first)
            agreed &= any_reg(agreed) ? ~take_over(r, ending) : NO_REGS;
        else if (*from != r->last_node)
            take_over(r, ending);
        is_first = false;
    }
    r->defined = some & agreed;
    return some & ~agreed;
}

void leave_node(struct reaching *r, u32 node)
{
    r->endings.at[node] = (struct ending){ r->defined, r->ends.count };
    r->last_node = node;
    reserve(&r->ends, (size_t)r->ends.count + MAX_REGS);
    u32 *end = r->ends.at + r->ends.count;
    for (size_t half = 0; half < 2; half++)
        for (u64 rest = r->defined[half]; rest; rest &= rest - 1)
            *end++ = r->current[64 * half + __builtin_ctzll(rest)];
    r->ends.count = end - r->ends.at;
}
