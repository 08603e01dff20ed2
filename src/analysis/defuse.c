#include "analysis/defuse.h"

#include "analysis/effects.h"

static void define(struct defuse *form, unsigned reg, const struct insn *insn)
{
    set_definition(&form->reaching, reg, form->definitions.count);
    push(&form->definitions, (struct definition){ insn, .reg = reg });
}

/* A merge needs no definition until something reads it. */
static void use(struct defuse *form, unsigned reg)
{
    if (!definition_of(&form->reaching, reg))
        define(form, reg, nullptr);
    u32 id = definition_of(&form->reaching, reg);
    push(&form->uses, (struct use){ id, form->sites.count, form->definitions.at[id].last_use });
    form->definitions.at[id].last_use = form->uses.count - 1;
}

static void add_site(struct defuse *form, u32 node, struct insn *insn)
{
    const struct program *prog = form->prog;
    const struct form *does = form_of(prog, insn);
    regset reads = does->reads & traced_registers(prog->arch);
    regset writes = is_call(does) ? NO_REGS : does->writes & traced_registers(prog->arch);
    regset lost = is_call(does) ? may_spoil(prog, form->liveness, nullptr, insn) : NO_REGS;

    struct site site = { .insn = insn, .node = node, .uses = form->uses.count, .use_count = count_regs(reads) };
    for_each_reg(reg, reads)
        use(form, reg);
    regset exposed = (hidden_reads(prog, form->liveness, insn) | lost) & form->reaching.defined;
    for_each_reg(reg, exposed)
        form->definitions.at[definition_of(&form->reaching, reg)].is_exposed = true;

    form->reaching.defined &= ~lost;
    site.definitions = form->definitions.count;
    site.definition_count = count_regs(writes);
    for_each_reg(reg, writes)
        define(form, reg, insn);
    push(&form->sites, site);
}

static void add_node(struct defuse *form, u32 node)
{
    enter_node(&form->reaching, node);
    form->spans.at[node] = (struct span){ form->reaching.defined, form->sites.count };
    for_each_insn(insn, form->flow->nodes.at[node].block)
        add_site(form, node, insn);
    leave_node(&form->reaching, node);
}

static void expose_at_end(struct defuse *form, u32 node)
{
    const struct node *nodes = form->flow->nodes.at;
    regset exposed = NO_REGS, defined = form->reaching.endings.at[node].defined;
    if (!any_reg(defined))
        return;
    const struct insn *last = last_insn(nodes[node].block);
    if (nodes[node].leaves || (last && ends_block(form_of(form->prog, last)) && !branch_target(form->prog, last)))
        exposed = live_out(form->liveness, nodes[node].block);
    for_each_successor(to, form->flow, node)
        exposed |= live_in(form->liveness, nodes[*to].block) & ~form->spans.at[*to].kept;
    exposed &= defined;
    for_each_reg(reg, exposed)
        form->definitions.at[definition_at_end(&form->reaching, node, reg)].is_exposed = true;
}

void build_defuse(struct defuse *form)
{
    const struct flow *flow = form->flow;
    form->definitions.count = form->uses.count = form->sites.count = form->spans.count = 0;
    push(&form->definitions, (struct definition){});
    push(&form->uses, (struct use){});
    extend(&form->spans, flow->nodes.count);
    start_reaching(&form->reaching, flow);
    for_each(node, &flow->order)
        if (flow->nodes.at[*node].loop)
            add_node(form, *node);
    for_each(node, &flow->order)
        expose_at_end(form, *node);
}

void free_defuse(struct defuse *form)
{
    free(form->definitions.at);
    free(form->uses.at);
    free(form->sites.at);
    free(form->spans.at);
    free_reaching(&form->reaching);
}
