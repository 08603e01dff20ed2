#include "passes/frames/webs.h"

#include "ir/rename.h"
#include "ir/unwind.h"

struct builder {
    struct webs *w;
    struct frame *frame;
    u32 current[MOST_COLORS]; /* The web in each register that is live. */
    u32 live;
    u32_vec meetings; /* Pairs of webs. */
};

static u32 in_pool(const struct webs *w, regset regs)
{
    return (regs & w->pool)[0];
}

/* Saves and restores are about the caller's values. */
static bool is_in_part(const struct frame *frame, const struct block *block, u32 index)
{
    const struct form *form = form_of(frame->prog, &block->insns[index]);
    if (form->base != frame->prog->arch->stack_pointer)
        return false;
    if (block == frame->prologue.block && index - frame->prologue.first < frame->prologue.count)
        return true;
    const struct part *epilogue = epilogue_in(frame, block);
    return epilogue && index - epilogue->first < epilogue->count;
}

static u32 pad_node(const struct frame *frame, const struct insn *insn)
{
    const struct block *pad = landing_pad(frame->prog, insn);
    return pad && may_throw(frame->prog, form_of(frame->prog, insn)) ? node_of(&frame->flow, pad) : ROOT;
}

static u32 live_at_start(const struct webs *w, struct frame *frame, const struct block *block)
{
    u32 live = 0;
    find_exits(w->prog, block, &frame->flow.found);
    for_each(exit, &frame->flow.found)
        live |= w->live_in.at[node_of(&frame->flow, *exit)];
    for (u32 i = block->count; i--;) {
        const struct form *form = form_of(w->prog, &block->insns[i]);
        if (in_pool(w, form->reads | form->writes) && !is_in_part(frame, block, i))
            live = (live & ~in_pool(w, form->writes)) | in_pool(w, form->reads);
        live |= w->live_in.at[pad_node(frame, &block->insns[i])];
    }
    return live;
}

static void find_live_registers(struct webs *w, struct frame *frame)
{
    const struct flow *flow = &frame->flow;
    w->live_in.count = 0;
    extend(&w->live_in, flow->nodes.count);
    u32 *is_stale = flow_scratch(&frame->flow, flow->nodes.count);
    w->chain.count = 0;
    for (u32 rank = 1; rank < flow->order.count; rank++) {
        push(&w->chain, flow->order.at[rank]);
        is_stale[flow->order.at[rank]] = true;
    }
    while (w->chain.count) {
        u32 node = pop(&w->chain), live = live_at_start(w, frame, flow->nodes.at[node].block);
        is_stale[node] = false;
        if (live == w->live_in.at[node])
            continue;
        w->live_in.at[node] = live;
        for_each_predecessor(before, flow, node)
            if (*before != ROOT && !is_stale[*before]) {
                is_stale[*before] = true;
                push(&w->chain, *before);
            }
    }
}

static u32 new_web(struct webs *w, unsigned reg)
{
    u32 id = w->webs.count;
    push(&w->webs, (struct web){ .parent = id, .reg = reg });
    return id;
}

static u32 root_of(struct webs *w, u32 id)
{
    struct web *webs = w->webs.at;
    while (webs[id].parent != id)
        id = webs[id].parent = webs[webs[id].parent].parent;
    return id;
}

static void make_live(struct builder *b, unsigned reg, u32 web)
{
    if (b->live >> reg & 1)
        b->w->webs.at[root_of(b->w, web)].parent = root_of(b->w, b->current[reg]);
    b->current[reg] = web;
    b->live |= 1U << reg;
}

/* The webs that are live at the start of a node have consecutive ids. */
static void meet_node(struct builder *b, u32 node)
{
    u32 web = b->w->first_entry_web.at[node];
    for (u32 live = b->w->live_in.at[node]; live; live &= live - 1)
        make_live(b, __builtin_ctz(live), web++);
}

/* Returns false for a definition that nothing reads: it may be an argument in a convention that we do not know. */
static bool step_back(struct builder *b, const struct block *block, struct insn *insn)
{
    struct webs *w = b->w;
    const struct form *form = form_of(w->prog, insn);
    struct operands operands = w->prog->arch->semantics->operands(form);
    struct web_insn mention = { insn, .block = block };
    u32 written = in_pool(w, form->writes);
    if (in_pool(w, operands.fixed) || (written & ~b->live && __builtin_popcount(written) == 1 && !form->step))
        return false;

    for (u32 i = 0; i < operands.count; i++) {
        unsigned reg = mention.regs[i] = operands.at[i].reg;
        if (has_reg(w->pool, reg) && operands.at[i].is_written && !(b->live >> reg & 1))
            make_live(b, reg, new_web(w, reg));
    }
    for (u32 i = 0; i < operands.count; i++) {
        if (!has_reg(w->pool, operands.at[i].reg) || !operands.at[i].is_written)
            continue;
        mention.webs[i] = b->current[operands.at[i].reg];
        for (u32 others = b->live & ~(1U << operands.at[i].reg); others; others &= others - 1) {
            push(&b->meetings, mention.webs[i]);
            push(&b->meetings, b->current[__builtin_ctz(others)]);
        }
    }
    b->live &= ~written;
    for (u32 i = 0; i < operands.count; i++)
        if (mention.webs[i] && operands.at[i].is_read)
            make_live(b, operands.at[i].reg, mention.webs[i]);
    for (u32 i = 0; i < operands.count; i++) {
        unsigned reg = operands.at[i].reg;
        if (!has_reg(w->pool, reg) || !operands.at[i].is_read)
            continue;
        if (!(b->live >> reg & 1))
            make_live(b, reg, new_web(w, reg));
        mention.webs[i] = b->current[reg];
        w->webs.at[mention.webs[i]].needs_high_half |= !w->prog->arch->frames->reads_low_half(form, reg);
    }

    /* Some instructions may not write a register that they read in another operand. */
    for (u32 i = 0; i < operands.count && (form->step || (form->flags & FORM_EFFECT)); i++)
        for (u32 k = 0; k < i; k++)
            if (mention.webs[i] && mention.webs[k] && operands.at[i].reg != operands.at[k].reg) {
                push(&b->meetings, mention.webs[i]);
                push(&b->meetings, mention.webs[k]);
            }
    push(&w->insns, mention);
    return true;
}

/* Code in another file may have any convention, unless it is known by name never to return. */
static bool may_take_any_register(const struct program *prog, const struct block *block, const struct insn *call)
{
    const struct block *callee = branch_target(prog, call);
    return !callee || (callee->function->kind == FUNCTION_PLT && !(block->is_dead_end && call == last_insn(block)));
}

static bool trace_block(struct builder *b, u32 node)
{
    struct webs *w = b->w;
    struct frame *frame = b->frame;
    const struct block *block = frame->flow.nodes.at[node].block;
    b->live = 0;
    find_exits(w->prog, block, &frame->flow.found);
    for_each(exit, &frame->flow.found)
        meet_node(b, node_of(&frame->flow, *exit));

    bool has_frame = frame->depths.at[node] > 0 || block == frame->prologue.block;
    const struct part *epilogue = epilogue_in(frame, block);
    for (u32 i = block->count; i--;) {
        const struct form *form = form_of(w->prog, &block->insns[i]);
        bool is_outside = !has_frame || (epilogue && i >= epilogue->first + epilogue->count) ||
                          (block == frame->prologue.block && i < frame->prologue.first);
        if (is_call(form) && !is_outside && !(b->live & home_registers(w->prog->arch)[0]))
            w->has_bare_call |= may_take_any_register(w->prog, block, &block->insns[i]);
        if (in_pool(w, form->reads | form->writes) && !is_in_part(frame, block, i) &&
            (is_outside || !step_back(b, block, &block->insns[i])))
            return false;
        meet_node(b, pad_node(frame, &block->insns[i]));
    }
    meet_node(b, node);
    return true;
}

static void link_to(struct webs *w, u32 *first, u32 to)
{
    if (*first && w->links.at[*first].to == to)
        return;
    push(&w->links, (struct web_link){ to, *first });
    *first = w->links.count - 1;
}

static void list_mentions(struct builder *b)
{
    struct webs *w = b->w;
    for (u32 id = 1; id < w->webs.count; id++)
        w->webs.at[root_of(w, id)].needs_high_half |= w->webs.at[id].needs_high_half;
    for_each(insn, &w->insns)
        for (u32 i = 0; i < MAX_OPERANDS; i++)
            if (insn->webs[i]) {
                insn->webs[i] = root_of(w, insn->webs[i]);
                link_to(w, &w->webs.at[insn->webs[i]].first_mention, insn - w->insns.at);
            }
    for (u32 i = 0; i < b->meetings.count; i++)
        link_to(w, &w->webs.at[root_of(w, b->meetings.at[i])].first_neighbour, root_of(w, b->meetings.at[i ^ 1]));
}

bool find_webs(struct webs *w, struct frame *frame, regset pool)
{
    const struct flow *flow = &frame->flow;
    w->prog = frame->prog;
    w->pool = pool;
    w->webs.count = w->insns.count = w->links.count = w->first_entry_web.count = 0;
    find_live_registers(w, frame);
    w->inherited = (regset){ w->live_in.at[node_of(flow, frame->prologue.block)], 0 };
    w->has_bare_call = false;

    new_web(w, NO_REG);
    push(&w->links, (struct web_link){});
    for (u32 node = 0; node < flow->nodes.count; node++) {
        push(&w->first_entry_web, w->webs.count);
        for (u32 live = w->live_in.at[node]; live; live &= live - 1)
            new_web(w, __builtin_ctz(live));
    }
    struct builder b = { w, .frame = frame };
    bool is_understood = true;
    for (u32 rank = 1; rank < flow->order.count && is_understood; rank++)
        is_understood = trace_block(&b, flow->order.at[rank]);
    for (u32 i = 0; i < count_regs(w->inherited); i++)
        w->webs.at[root_of(w, w->first_entry_web.at[node_of(flow, frame->prologue.block)] + i)].is_fixed = true;
    if (is_understood)
        list_mentions(&b);
    free(b.meetings.at);
    return is_understood;
}

void free_webs(struct webs *w)
{
    free(w->webs.at);
    free(w->insns.at);
    free(w->links.at);
    free(w->live_in.at);
    free(w->first_entry_web.at);
    free(w->chain.at);
}

bool find_chain(struct webs *w, u32 web, unsigned reg, u32 most)
{
    unsigned own = w->webs.at[web].reg;
    w->chain.count = 0;
    push(&w->chain, web);
    w->webs.at[web].visit = ++w->visit;
    for (u32 i = 0; i < w->chain.count; i++) {
        if (w->webs.at[w->chain.at[i]].is_fixed || w->chain.count > most)
            return false;
        for (u32 link = w->webs.at[w->chain.at[i]].first_neighbour; link; link = w->links.at[link].next) {
            struct web *other = &w->webs.at[w->links.at[link].to];
            if ((other->reg == reg || other->reg == own) && other->visit != w->visit) {
                other->visit = w->visit;
                push(&w->chain, w->links.at[link].to);
            }
        }
    }
    return true;
}

void swap_chain(struct webs *w, unsigned a, unsigned b)
{
    for_each(web, &w->chain)
        w->webs.at[*web].reg ^= a ^ b;
}

u32 colored_form(const struct webs *w, const struct web_insn *insn)
{
    u8 regs[MAX_OPERANDS];
    for (u32 i = 0; i < MAX_OPERANDS; i++)
        regs[i] = insn->webs[i] ? w->webs.at[insn->webs[i]].reg : insn->regs[i];
    bool is_same = memcmp(regs, insn->regs, sizeof regs) == 0;
    return is_same ? insn->insn->form : rename_operands(w->prog, insn->insn->form, regs);
}

bool apply_colors(struct webs *w)
{
    w->chain.count = 0;
    for_each(insn, &w->insns) {
        u32 form = colored_form(w, insn);
        if (!form)
            return false;
        push(&w->chain, form);
    }
    for_each(insn, &w->insns)
        insn->insn->form = w->chain.at[insn - w->insns.at];
    return true;
}
