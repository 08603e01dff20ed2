/* Undoes a compiler's outlining before any pass runs. Its fragments hide epilogues from `frames` and arguments from
 * `propagate`, and fix an order and a choice of repeats that we can better.
 *
 *         bl   fragment                ldr  x0, [x19, #8]
 *         ...                          mov  w1, #3
 *     fragment:                        bl   g
 *         ldr  x0, [x19, #8]           ...
 *         mov  w1, #3
 *         b    g
 *
 * A fragment is known by its shape: one straight block, to which no pointer leads. Small functions look the same, so
 * nothing is done unless the program has some that no calling convention would allow. */
#include "analysis/effects.h"
#include "analysis/graph.h"
#include "analysis/reachable.h"
#include "analysis/stack_arguments.h"
#include "ir/history.h"
#include "ir/slices.h"
#include "layout/layout.h"
#include "passes/tidy.h"
#include "support/bitset.h"

enum { LONGEST_FRAGMENT = 64, MOST_NESTING = 6 };

/* The forms that put the link register somewhere and take it back; 0 unless each is one instruction. */
struct wrapper {
    u32 save, restore;
};

/* A function's narrow jump tables measure the code between two addresses, which may grow by `slack` bytes. */
struct room {
    u64 low, high;
    i64 slack;
};

struct expander {
    struct pass_run *run;
    struct program *prog;
    struct stack_arguments *stack_arguments; /* Null unless a fragment with a frame may be copied. */
    u64 *is_fragment, *was_copied;           /* By the id of a function's first block. */
    u32 call, jump, ret, entry_row;
    struct wrapper pushed;
    i64 budget; /* Bytes that the program may still grow. */
    struct room room;
    struct emitter out;
};

static struct wrapper wrapper_for(struct program *prog, unsigned where)
{
    struct emitter probe = { .prog = prog };
    struct wrapper wrapper = {};
    if (prog->arch->link_register != NO_REG && prog->arch->save_link(&probe, where)) {
        prog->arch->restore_link(&probe, where);
        if (probe.insns.count == 2)
            wrapper = (struct wrapper){ probe.insns.at[0].form, probe.insns.at[1].form };
    }
    free(probe.insns.at);
    return wrapper;
}

static bool can_copy_anywhere(const struct program *prog, const struct block *block, const struct insn *insn)
{
    const struct form *form = form_of(prog, insn);
    unsigned reach = field_of(prog->arch, form->field)->reach;
    return !(form->flags & (FORM_PINNED | FORM_SYSCALL | FORM_CONDITIONAL | FORM_SIGNS_RETURN)) &&
           form->kind < INSN_TRAP && passes_through(prog, insn->region) && !target_table(prog, insn->target) &&
           block_holding(prog, insn->target) != block &&
           (!form->field || reach >= prog->arch->branch_reach || is_near_section(prog, block, insn->target, reach));
}

static bool is_straight(const struct program *prog, const struct function *function)
{
    const struct block *block = function->first;
    if (function->rigid || is_root(function) || block->next || block->escapes || block->is_data || !block->count ||
        block->count > LONGEST_FRAGMENT || !is_terminator(form_of(prog, last_insn(block))))
        return false;
    for_each_insn(insn, block)
        if (!can_copy_anywhere(prog, block, insn))
            return false;
    return true;
}

/* Whether it touches its caller's frame or saved registers, or takes a value in what passes no argument. */
static bool breaks_convention(const struct expander *e, const struct block *block)
{
    const struct arch *arch = e->prog->arch;
    regset unset = followed_registers(arch) & ~argument_registers(arch) & ~arch->results;
    regset callers = arch->preserved & ~arch->reserved;
    bool has_frame =
        block->insns->form == e->pushed.save || block->insns->row != last_insn(block)[-(block->count > 1)].row;
    for_each_insn(insn, block) {
        const struct form *form = form_of(e->prog, insn);
        const struct block *to = branch_target(e->prog, insn);
        if (to && test_bit(e->is_fragment, to->id))
            return true;
        if (form->kind == INSN_PLAIN && insn->form != e->pushed.save && insn->form != e->pushed.restore &&
            (any_reg(form->reads & unset) || any_reg((form->reads | form->writes) & callers)))
            return !has_frame || block->insns->form == e->pushed.save;
        unset &= ~form->writes;
    }
    return false;
}

/* The call that does what a closing jump does, and comes back; or 0. */
static u32 jump_as_call(const struct expander *e, u32 jump)
{
    const struct arch *arch = e->prog->arch;
    unsigned reg = e->prog->forms.at[jump].base;
    u32 call = jump == e->jump ? e->call : arch->call_through && reg != NO_REG ? arch->call_through(e->prog, reg) : 0;
    return call && arch->call_as_jump(e->prog, call) == jump ? call : 0;
}

static bool pushes_link(const struct expander *e, const struct block *fragment)
{
    return fragment->count > 2 && fragment->insns->form == e->pushed.save &&
           last_insn(fragment)[-1].form == e->pushed.restore;
}

/* Emits what a call to the fragment does, for a stack pointer that is `raised` bytes higher than at the call. */
static bool emit_called(struct expander *e, const struct block *fragment, int raised)
{
    struct program *prog = e->prog;
    const struct arch *arch = prog->arch;
    const struct insn *last = last_insn(fragment);
    bool has_frame = pushes_link(e, fragment);
    if (has_frame && !e->stack_arguments)
        return false;
    regset barred = reg_bit(arch->call_depth ? arch->stack_pointer : arch->link_register);
    barred |= reg_bit(arch->skips_red_zone ? arch->stack_pointer : NO_REG); /* Only a leaf may use that zone. */
    preparation prepared = has_frame ? prepared_at(e->stack_arguments, fragment) : 0;
    raised += has_frame ? arch->link_frame_size : 0;
    for (const struct insn *insn = fragment->insns + has_frame; insn < last - has_frame; insn++) {
        const struct form *form = form_of(prog, insn);
        bool can_shift = has_frame && passes_nothing_on_stack(e->stack_arguments, fragment, insn, &prepared);
        if ((is_call(form) && !can_shift) || has_reg(form->writes, arch->stack_pointer) ||
            (!has_frame && insn->row && insn->row != e->entry_row) ||
            any_reg((form->reads | (is_call(form) ? NO_REGS : form->writes)) & barred))
            return false;
        u32 rebased = raised ? arch->rebase_stack(prog, insn->form, -raised) : insn->form;
        if (!rebased)
            return false;
        emit(&e->out, rebased, insn->target);
    }
    if (last->form == e->ret)
        return true;
    u32 call = any_reg(form_of(prog, last)->reads & barred) ? 0 : jump_as_call(e, last->form);
    if (call)
        emit(&e->out, call, last->target);
    return call;
}

/* A compiler gives a fragment the row of an entry, even if it takes down a frame. The jump's row is then nearer the
 * truth, for as long as the frame lasts. */
static bool emit_jumped(struct expander *e, const struct block *fragment)
{
    const struct program *prog = e->prog;
    u32 framed = 0;
    for_each_insn(insn, fragment) {
        const struct form *form = form_of(prog, insn);
        if (insn->row != (e->out.model.row ? e->entry_row : 0) || (is_call(form) && !e->run->smallest) ||
            (form->kind == INSN_PLAIN && has_reg(form->reads, prog->arch->link_register)) ||
            (may_throw(prog, form) && !passes_through(prog, e->out.model.region)))
            return false;
        if (form->kind == INSN_PLAIN && has_reg(form->writes, prog->arch->stack_pointer))
            framed = insn + 1 - fragment->insns;
    }
    for (u32 i = 0; i < fragment->count; i++) {
        if (i == framed)
            e->out.model.row = fragment->insns[i].row;
        emit(&e->out, fragment->insns[i].form, fragment->insns[i].target);
    }
    return true;
}

static bool emitted_changes(const struct expander *e, u32 start, regset regs)
{
    for (const struct insn *insn = e->out.insns.at + start; insn < e->out.insns.at + e->out.insns.count; insn++)
        if (is_call(form_of(e->prog, insn)) || any_reg(form_of(e->prog, insn)->writes & regs))
            return true;
    return false;
}

static const struct block *fragment_at(const struct expander *e, const struct block *block, const struct insn *insn)
{
    const struct block *to = insn->form == e->call || insn->form == e->jump ? branch_target(e->prog, insn) : nullptr;
    return to && to != block && test_bit(e->is_fragment, to->id) && to->count <= LONGEST_FRAGMENT &&
                   to->function->section == block->function->section
               ? to
               : nullptr;
}

/* A site may keep its link register somewhere during the call. Returns whether it emitted what all three instructions
 * do. A copy in a register stays, for `propagate` to prove dead. */
static bool emit_wrapped(struct expander *e, const struct insn *site, const struct block *fragment)
{
    const struct arch *arch = e->prog->arch;
    unsigned reg = form_of(e->prog, site)->dest;
    bool is_parked =
        has_reg(form_of(e->prog, site)->reads, arch->link_register) && has_reg(arch->semantics->general, reg);
    struct wrapper wrapper = is_parked ? wrapper_for(e->prog, reg) : e->pushed;
    if (site[0].form != wrapper.save || site[1].form != e->call || site[2].form != wrapper.restore)
        return false;
    if (is_parked)
        push(&e->out.insns, *site);
    u32 start = e->out.insns.count;
    e->out.model = site[1];
    e->out.model.row = site->row;
    return emit_called(e, fragment, is_parked ? 0 : arch->link_frame_size) &&
           !emitted_changes(e, start, reg_bit(is_parked ? reg : NO_REG));
}

/* Returns how many instructions from `site` on it has replaced. It may emit some even if that is 0. */
static u32 emit_site(struct expander *e, const struct block *block, const struct insn *site)
{
    const struct block *fragment = fragment_at(e, block, site);
    u32 start = e->out.insns.count;
    if (!fragment) {
        fragment = site + 2 <= last_insn(block) ? fragment_at(e, block, site + 1) : nullptr;
        return fragment && emit_wrapped(e, site, fragment) ? 3 : 0;
    }
    e->out.model = *site;
    if (site->form == e->jump)
        return emit_jumped(e, fragment);
    return emit_called(e, fragment, 0) && e->out.insns.count > start &&
           (!block->is_dead_end || site != last_insn(block) || is_call(form_of(e->prog, &last_of(&e->out.insns))));
}

static void expand_block(struct expander *e, struct block *block)
{
    insn_vec *insns = &e->out.insns;
    bool is_measured = block->address >= e->room.low && block->address < e->room.high, has_changed = false;
    insns->count = 0;
    for (u32 i = 0; i < block->count;) {
        const struct insn *site = &block->insns[i];
        u32 start = insns->count, replaced = emit_site(e, block, site);
        i64 growth =
            size_of_insns(e->prog, insns->at + start, insns->count - start) - size_of_insns(e->prog, site, replaced);
        if (replaced && growth <= e->budget && (!is_measured || growth <= e->room.slack) &&
            may_change(e->run, "expanded")) {
            note_expansion(e->prog, insns->at + start, insns->count - start);
            set_bit(e->was_copied, site[replaced / 2].target);
            e->budget -= growth;
            e->room.slack -= is_measured ? MAX(growth, 0) : 0;
            has_changed = true;
            i += replaced;
        } else {
            insns->count = start;
            push(insns, *site);
            i++;
        }
    }
    if (has_changed)
        splice(block, 0, block->count, &e->out);
}

static struct room room_in(const struct program *prog, const struct function *function)
{
    struct room room = { UINT64_MAX, 0, INT64_MAX };
    for (const struct block *block = function->first; block && function->has_tables; block = block->next) {
        const struct jump_table *table = table_of(prog, block);
        if (!table || !table->width || table->width >= 4)
            continue;
        u64 base = address_of(prog, table->base);
        i64 reach = (((i64)1 << (8 * table->width - table->is_signed)) - 1) << table->shift;
        for_each(to, &table->targets) {
            u64 address = address_of(prog, *to);
            room.low = MIN(room.low, MIN(base, address));
            room.high = MAX(room.high, MAX(base, address));
            room.slack = MIN(room.slack, reach - (i64)(MAX(base, address) - MIN(base, address)));
        }
    }
    return room;
}

/* Returns whether it found more. */
static bool find_fragments(struct expander *e)
{
    bool has_found = false;
    for_each_function(function, e->prog)
        if (!test_bit(e->is_fragment, function->first->id) && is_straight(e->prog, function) &&
            breaks_convention(e, function->first)) {
            set_bit(e->is_fragment, function->first->id);
            has_found = true;
        }
    return has_found;
}

static bool uses_fragment(const void *context, const struct block *block)
{
    const struct expander *e = context;
    for_each_insn(insn, block)
        if (kind_of(insn->target) == TARGET_BLOCK && test_bit(e->is_fragment, insn->target))
            return !block->function->rigid && !block->is_data;
    return false;
}

static void expand_all(struct expander *e)
{
    for (int round = 0; round < MOST_NESTING && find_fragments(e); round++)
        continue;
    for_each_bit(id, e->is_fragment, e->prog->blocks.count)
        if (e->run->smallest && !e->stack_arguments && pushes_link(e, e->prog->blocks.at[id]))
            e->stack_arguments = find_stack_arguments(e->prog);

    block_vec users = blocks_where(e->prog, uses_fragment, e);
    for (int round = 0; round < MOST_NESTING; round++)
        for_each(user, &users)
            if (test_bit(e->is_fragment, (*user)->id))
                expand_block(e, *user);
    for_each(user, &users) {
        if (user == users.at || user[-1]->function != (*user)->function)
            e->room = room_in(e->prog, (*user)->function);
        if (!test_bit(e->is_fragment, (*user)->id))
            expand_block(e, *user);
    }
    free(users.at);
    remove_if_unused(e->prog, e->was_copied);
}

void expand_fragments(struct pass_run *run)
{
    struct program *prog = run->prog;
    struct expander e = { run, prog, .is_fragment = new_bitset(prog->blocks.count), .out.prog = prog };
    e.pushed = wrapper_for(prog, ON_STACK);
    if (!is_unlinked(&prog->elf) && find_fragments(&e)) {
        e.was_copied = new_bitset(prog->blocks.count);
        e.call = prog->arch->make(prog, INSN_CALL);
        e.jump = prog->arch->make(prog, INSN_JUMP);
        e.ret = prog->arch->make(prog, INSN_RETURN);
        e.entry_row = entry_row(prog);
        e.budget = 2 * (i64)code_size(prog);
        expand_all(&e);
        free_stack_arguments(e.stack_arguments);
        free(e.was_copied);
        free(e.out.insns.at);
    }
    free(e.is_fragment);
}
