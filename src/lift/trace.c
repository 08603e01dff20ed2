/* Walks backwards from an instruction, along every path, to the instructions that set a register. */
#include "lift/lifter.h"
#include "semantics.h"

enum {
    MOST_STEPS = 1 << 17, /* Keeps a giant function with many switches from taking quadratic time. */
    LONGEST_FRAGMENT = 64,
    SLOT = MAX_REGS, /* Stands for the one stack slot that a trace may follow. */
};

struct question {
    u32 insn, reg; /* What does the register hold after the instruction? */
};

struct trace {
    struct lifter *l;
    vec(struct question) work;
    u32_vec definitions;
    bool meets_entry; /* On some path, the value comes from the caller or a callee. */
    bool is_lost;
    bool has_met_label;
    bool follows_spills;
    u8 slot_base; /* NO_REG until we meet a reload. */
    i64 slot_offset;
};

static void ask(struct trace *t, u32 insn, unsigned reg)
{
    struct lifter *l = t->l;
    u32 stamp = l->visit << 8 | reg;
    if (l->seen[insn] == stamp)
        return;
    l->seen[insn] = stamp;
    push(&t->work, (struct question){ insn, reg });
}

static bool is_fallen_into(const struct lifter *l, u32 insn)
{
    return has_mark(l, insn, MARK_FALLEN_INTO) && !(has_mark(l, insn, MARK_LABEL) && never_returns(l, insn - 1));
}

static void ask_predecessors(struct trace *t, u32 insn, unsigned reg)
{
    struct lifter *l = t->l;
    t->meets_entry |= has_mark(l, insn, MARK_ENTRY);
    if (is_fallen_into(l, insn))
        ask(t, insn - 1, reg);
    for (u32 edge = l->last_edge[insn]; edge; edge = l->edges.at[edge - 1].next)
        ask(t, l->edges.at[edge - 1].from, reg);
    if (has_mark(l, insn, MARK_GOTO_LABEL) && !t->has_met_label) {
        const struct piece *piece = piece_of(l, insn);
        t->has_met_label = true;
        for (u32 jump = piece->first; jump < piece->end; jump++)
            if (is_unresolved_jump(l, jump))
                ask(t, jump, reg);
    }
}

/* The instructions that a call runs, if they are straight code that makes no frame, and returns. */
struct fragment {
    u32 call, count;
    u32 insns[LONGEST_FRAGMENT];
};

static bool read_fragment(const struct lifter *l, u32 call, struct fragment *fragment)
{
    const struct arch *arch = l->prog->arch;
    bool is_direct =
        l->fragment_calls && form_at(l, call)->kind == INSN_CALL && !(form_at(l, call)->flags & FORM_CONDITIONAL);
    u32 insn = is_direct ? target_insn(l, l->insns.at[call].target) : NO_INSN;
    fragment->call = call;
    for (fragment->count = 0; insn < l->insns.count && fragment->count < LONGEST_FRAGMENT; fragment->count++) {
        const struct form *form = form_at(l, insn);
        if (form->kind == INSN_RETURN)
            return is_terminator(form);
        bool is_jump = form->kind == INSN_JUMP && is_terminator(form);
        if ((form->kind > INSN_NOP && !is_jump) || (form->flags & (FORM_UNKNOWN | FORM_SYSCALL)) ||
            any_reg(form->writes & (reg_bit(arch->stack_pointer) | reg_bit(arch->link_register))))
            return false;
        fragment->insns[fragment->count] = insn;
        insn = is_jump ? target_insn(l, l->insns.at[insn].target) : insn + 1;
    }
    return false;
}

static bool saves(const struct form *form, unsigned reg)
{
    return (form->flags & FORM_STORES) && has_reg(form->reads, reg);
}

/* For a call, the first instruction of its fragment that saves or sets the register, if there is one. */
static const struct form *form_touching(const struct lifter *l, u32 insn, unsigned reg)
{
    struct fragment fragment;
    u32 count = read_fragment(l, insn, &fragment) ? fragment.count : 0;
    for (u32 i = 0; i < count; i++) {
        const struct form *form = form_at(l, fragment.insns[i]);
        if (saves(form, reg) || has_reg(form->writes, reg))
            return form;
    }
    return form_at(l, insn);
}

/* A compiler uses a register after a call only if the call keeps it or returns something in it. What its own outliner
 * made is straight code, and may return anything anywhere. */
static bool call_sets(const struct lifter *l, u32 call, unsigned reg)
{
    if (has_reg(l->prog->arch->results, reg))
        return true;
    u32 insn = gist_at(l, call).kind == INSN_CALL ? target_insn(l, l->insns.at[call].target) : NO_INSN;
    for (int length = 0; insn < l->insns.count && length < LONGEST_FRAGMENT; length++) {
        const struct form *form = form_touching(l, insn, reg);
        if (has_reg(form->writes, reg))
            return !piece_of(l, insn)->is_plt;
        if (saves(form, reg) || (ends_block(form) && (form->kind != INSN_JUMP || !is_terminator(form))))
            break;
        insn = form->kind == INSN_JUMP ? target_insn(l, l->insns.at[insn].target) : insn + 1;
    }
    return false;
}

/* Where a load or store that only copies registers keeps `reg`, or the register that it keeps at `*offset`. */
static unsigned spilled_register(const struct lifter *l, const struct form *form, unsigned reg, i64 *offset)
{
    const struct semantics *semantics = l->prog->arch->semantics;
    u8 regs[MAX_MOVED];
    unsigned count = form->step ? 0 : semantics->moved_registers(form, regs);
    for (unsigned i = 0; i < count; i++) {
        i64 at = form->offset + (i64)i * form->width / count;
        if (reg == NO_REG ? at == *offset : regs[i] == reg) {
            *offset = at;
            return regs[i];
        }
    }
    return NO_REG;
}

static bool is_reload(struct trace *t, const struct form *form, unsigned reg)
{
    const struct arch *arch = t->l->prog->arch;
    i64 offset = 0;
    if (!t->follows_spills || !(form->flags & FORM_LOADS) || spilled_register(t->l, form, reg, &offset) == NO_REG ||
        (form->base != arch->stack_pointer && form->base != arch->semantics->frame_pointer))
        return false;
    if (t->slot_base == NO_REG) {
        t->slot_base = form->base;
        t->slot_offset = offset;
    }
    return t->slot_base == form->base && t->slot_offset == offset;
}

static bool stores_in_slot(const struct trace *t, const struct form *form)
{
    return (form->flags & FORM_STORES) && form->base == t->slot_base && !(form->flags & FORM_INDEXED) &&
           form->offset < t->slot_offset + 8 && t->slot_offset < form->offset + form->width;
}

/* A compiler reaches a slot that it spills to through one register, and lets no callee but a fragment know of it. */
static void follow_slot(struct trace *t, u32 insn)
{
    const struct form *form = form_at(t->l, insn);
    struct fragment fragment;
    u32 count = read_fragment(t->l, insn, &fragment) ? fragment.count : 0;
    for (u32 i = 0; i < count; i++)
        t->is_lost |= stores_in_slot(t, form_at(t->l, fragment.insns[i]));
    unsigned reg = stores_in_slot(t, form) ? spilled_register(t->l, form, NO_REG, &t->slot_offset) : SLOT;
    if (reg == NO_REG || has_reg(form->writes, t->slot_base))
        t->is_lost = true;
    else
        ask_predecessors(t, insn, reg);
}

/* What does the register hold after the fragment's first `count` instructions? */
static void look_inside(struct trace *t, const struct fragment *fragment, u32 count, unsigned reg)
{
    while (count--) {
        const struct form *form = form_at(t->l, fragment->insns[count]);
        if ((form->flags & FORM_ADDS) && !form->offset && form->dest == reg) {
            reg = form->base;
        } else if (has_reg(form->writes, reg)) {
            push(&t->definitions, fragment->insns[count]);
            push(t->l->fragment_calls, fragment->call);
            return;
        }
    }
    ask_predecessors(t, fragment->call, reg);
}

/* From a definition that was found in a fragment, the trace goes back out through the calls that led to it. */
static void begin_trace(struct trace *t, u32 insn, unsigned reg)
{
    const u32_vec *calls = t->l->fragment_calls;
    bool is_inside = false;
    struct fragment fragment;
    for (u32 i = 0, count = calls ? calls->count : 0; i < count; i++) {
        read_fragment(t->l, calls->at[i], &fragment);
        for (u32 k = 0; k < fragment.count; k++)
            if (fragment.insns[k] == insn) {
                look_inside(t, &fragment, k, reg);
                is_inside = true;
            }
    }
    if (!is_inside)
        ask_predecessors(t, insn, reg);
}

static struct trace trace(struct lifter *l, u32 insn, unsigned reg, bool follows_spills)
{
    struct trace t = { .l = l, .follows_spills = follows_spills, .slot_base = NO_REG };
    l->visit++;
    begin_trace(&t, insn, reg);
    struct fragment fragment;
    for (u32 steps = 0; t.work.count && !t.is_lost; steps++) {
        struct question q = pop(&t.work);
        const struct form *form = form_at(l, q.insn);
        t.is_lost = steps == MOST_STEPS;
        if (q.reg == SLOT)
            follow_slot(&t, q.insn);
        else if (is_move(form) && form->dest == q.reg)
            ask_predecessors(&t, q.insn, form->base);
        else if (has_reg(form->writes, q.reg) && is_reload(&t, form, q.reg))
            ask_predecessors(&t, q.insn, SLOT);
        else if (has_reg(form->writes, q.reg))
            push(&t.definitions, q.insn);
        else if (is_call(form) && read_fragment(l, q.insn, &fragment))
            look_inside(&t, &fragment, fragment.count, q.reg);
        else if (is_call(form) && call_sets(l, q.insn, q.reg))
            t.meets_entry = true;
        else
            ask_predecessors(&t, q.insn, q.reg);
    }
    free(t.work.at);
    return t;
}

static bool same_value(const struct lifter *l, u32 a, u32 b)
{
    target to = l->insns.at[a].target;
    const struct form *x = form_at(l, a), *y = form_at(l, b);
    return a == b || (to && to == l->insns.at[b].target && x->field == y->field && x->flags == y->flags);
}

u32 trace_definition(struct lifter *l, u32 insn, unsigned reg)
{
    struct trace t = trace(l, insn, reg, true);
    u32 found = t.is_lost || t.meets_entry || !t.definitions.count ? NO_INSN : t.definitions.at[0];
    for_each(other, &t.definitions)
        if (found != NO_INSN && !same_value(l, found, *other))
            found = NO_INSN;
    free(t.definitions.at);
    return found;
}

/* As in `add (%rax),%rcx`. */
static bool is_arithmetic(const struct form *load)
{
    return load->dest == NO_REG && any_reg(load->reads & load->writes & ~reg_bit(load->base));
}

bool is_loaded_value(struct lifter *l, u32 insn, unsigned reg)
{
    if (gist_at(l, insn).flags & FORM_LOADS)
        return true;
    struct trace t = trace(l, insn, reg, false);
    bool is_loaded = !t.is_lost;
    for_each(definition, &t.definitions)
        is_loaded &= (gist_at(l, *definition).flags & FORM_LOADS) && !is_arithmetic(form_at(l, *definition));
    free(t.definitions.at);
    return is_loaded;
}

u32 sole_predecessor(const struct lifter *l, u32 insn)
{
    u32 edge = l->last_edge[insn];
    if (has_mark(l, insn, MARK_ENTRY | MARK_GOTO_LABEL))
        return NO_INSN;
    if (is_fallen_into(l, insn))
        return edge ? NO_INSN : insn - 1;
    return edge && !l->edges.at[edge - 1].next ? l->edges.at[edge - 1].from : NO_INSN;
}
