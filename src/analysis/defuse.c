/* One walk in reverse postorder. A node with a back edge gets a merge for each live register, so nothing is revisited.
 */
#include "analysis/defuse.h"

#include "analysis/effects.h"
#include "support/bitset.h"

struct builder {
    struct defuse *form;
    regset followed, arguments, result;
    regset defined;
    u32 current[MAX_REGS];
};

u32 definition_at_end(const struct defuse *form, u32 node, unsigned reg)
{
    const struct span *span = &form->spans.at[node];
    return has_reg(span->defined, reg) ? form->ends.at[span->ends + regs_below(span->defined, reg)] : 0;
}

u32 definition_used(const struct defuse *form, const struct site *site, unsigned reg)
{
    for (const struct use *use = form->uses.at + site->uses; use < form->uses.at + site->uses + site->use_count; use++)
        if (form->definitions.at[use->definition].reg == reg)
            return use->definition;
    return 0;
}

static void define(struct builder *b, unsigned reg, enum definition_kind kind)
{
    struct defuse *form = b->form;
    assert(reg < MAX_REGS);
    u32 replaces = has_reg(b->defined, reg) ? b->current[reg] : 0;
    b->current[reg] = form->definitions.count;
    b->defined |= reg_bit(reg);
    push(&form->definitions,
         (struct definition){ .site = form->sites.count, .replaces = replaces, .reg = reg, .kind = kind });
}

static void use(struct builder *b, unsigned reg)
{
    struct defuse *form = b->form;
    if (!has_reg(b->defined, reg))
        define(b, reg, DEFINED_ELSEWHERE);
    struct definition *definition = &form->definitions.at[b->current[reg]];
    push(&form->uses, (struct use){ b->current[reg], form->sites.count, definition->last_use });
    definition->last_use = form->uses.count - 1;
}

static void expose(struct builder *b, regset regs)
{
    regs &= b->defined;
    for_each_reg(reg, regs)
        b->form->definitions.at[b->current[reg]].is_exposed = true;
}

static void add_site(struct builder *b, u32 node, struct insn *insn)
{
    struct defuse *form = b->form;
    const struct form *does = form_of(form->prog, insn);
    regset reads = does->reads & b->followed, writes = does->writes & b->followed, lost = NO_REGS;
    if (is_call(does)) {
        const struct block *callee = branch_target(form->prog, insn);
        if (callee && !callee->function->rigid)
            reads |= live_in(form->liveness, callee) & b->arguments & b->defined;
        lost = may_spoil(form->prog, form->liveness, form->wild_functions, insn);
        writes = lost & b->result;
    }
    if (form->finds_exposed)
        expose(b, hidden_reads(form->prog, form->liveness, insn) | lost);

    struct site site = { .insn = insn, .node = node, .uses = form->uses.count };
    for_each_reg(reg, reads)
        use(b, reg);
    b->defined &= ~lost;
    site.use_count = form->uses.count - site.uses;
    site.definitions = form->definitions.count;
    for_each_reg(reg, writes)
        define(b, reg, DEFINED_BY_INSN);
    site.definition_count = form->definitions.count - site.definitions;
    push(&form->sites, site);
}

/* Takes over the definitions that all predecessors agree on. Returns the registers that each defines in some way. */
static regset inherit(struct builder *b, u32 node)
{
    const struct defuse *form = b->form;
    const struct node *nodes = form->flow->nodes.at;
    regset common = ALL_REGS, agreed = ALL_REGS;
    bool is_first = true;
    for_each_predecessor(from, form->flow, node) {
        if (*from == ROOT || nodes[*from].rank >= nodes[node].rank) {
            agreed = NO_REGS;
            common &= *from == ROOT ? b->arguments : ALL_REGS;
            continue;
        }
        const struct span *span = &form->spans.at[*from];
        const u32 *end = form->ends.at + span->ends;
        common &= span->defined;
        for_each_reg(reg, span->defined) {
            if (!is_first && b->current[reg] != *end)
                agreed &= ~reg_bit(reg);
            b->current[reg] = *end++;
        }
        is_first = false;
    }
    b->defined = common & agreed;
    return common;
}

static void add_node(struct builder *b, u32 node)
{
    struct defuse *form = b->form;
    struct block *block = form->flow->nodes.at[node].block;
    struct span span = { .merges = form->definitions.count, .sites = form->sites.count };

    /* An exception may leave a block half way through. */
    b->defined = NO_REGS;
    regset merged = block->is_pad ? NO_REGS : inherit(b, node);
    span.kept = b->defined;
    merged &= ~b->defined & live_in(form->liveness, block);
    for_each_reg(reg, merged)
        define(b, reg, DEFINED_BY_MERGE);
    span.merge_count = form->definitions.count - span.merges;

    for_each_insn(insn, block)
        add_site(b, node, insn);

    span.defined = b->defined;
    span.ends = form->ends.count;
    for_each_reg(reg, b->defined)
        push(&form->ends, b->current[reg]);
    form->spans.at[node] = span;
}

static void expose_at_end(struct defuse *form, u32 node)
{
    const struct node *nodes = form->flow->nodes.at;
    regset exposed = NO_REGS;
    if (!any_reg(form->spans.at[node].defined))
        return;
    const struct insn *last = last_insn(nodes[node].block);
    if (nodes[node].leaves || (last && ends_block(form_of(form->prog, last)) && !branch_target(form->prog, last)))
        exposed = live_out(form->liveness, nodes[node].block);
    for_each_successor(to, form->flow, node)
        exposed |= live_in(form->liveness, nodes[*to].block) & ~form->spans.at[*to].kept;
    exposed &= form->spans.at[node].defined;
    for_each_reg(reg, exposed)
        form->definitions.at[definition_at_end(form, node, reg)].is_exposed = true;
}

void build_defuse(struct defuse *form)
{
    const struct flow *flow = form->flow;
    const struct arch *arch = form->prog->arch;
    struct builder b = { .form = form,
                         .followed = followed_registers(arch) | reg_bit(arch->stack_pointer),
                         .arguments = argument_registers(arch),
                         .result = reg_bit(result_register(arch)) };
    form->definitions.count = form->uses.count = form->sites.count = form->spans.count = form->ends.count = 0;
    push(&form->definitions, (struct definition){});
    push(&form->uses, (struct use){});
    extend(&form->spans, flow->nodes.count);
    reserve(&form->ends, 1);
    for (u32 rank = 1; rank < flow->order.count; rank++)
        if (!form->only_loops || flow->nodes.at[flow->order.at[rank]].loop)
            add_node(&b, flow->order.at[rank]);
    for (u32 rank = 1; form->finds_exposed && rank < flow->order.count; rank++)
        expose_at_end(form, flow->order.at[rank]);
}

void free_defuse(struct defuse *form)
{
    free(form->definitions.at);
    free(form->uses.at);
    free(form->sites.at);
    free(form->spans.at);
    free(form->ends.at);
}
