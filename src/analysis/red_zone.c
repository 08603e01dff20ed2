/* A function uses the red zone if it reaches below the stack pointer, directly or through the frame pointer, or if it
 * is a leaf that hands out any other address in its frame. So do the blocks that it goes on to: its cold part, say. */
#include "analysis/red_zone.h"

#include "analysis/graph.h"
#include "analysis/private_code.h"
#include "arch.h"
#include "ir/slices.h"
#include "ir/unwind.h"
#include "support/bitset.h"

/* A depth is how far the stack pointer is below the CFA. */
enum { UNSEEN = 0, VARIABLE = INT32_MAX };

struct search {
    const struct program *prog;
    u64 *in_use;
    u8 *frame_registers; /* By row. */
    u64 *needs_depths;   /* By function: some row does not give the depth. */
    u64 *is_reached;     /* By block: it belongs to a function that uses the red zone, or comes after one. */
    i32 *depths;         /* By block, at its start. */
    block_vec work, successors;
};

/* The register from which the row finds the CFA, or NO_REG. */
static unsigned frame_register(const struct program *prog, u32 row)
{
    return row && !row_of(prog, row)->cfa_expression ? prog->arch->column_register(row_of(prog, row)->cfa_column)
                                                     : NO_REG;
}

static bool names_slot_below(const struct row *row, i64 depth)
{
    for (const struct rule *rule = row->rules; rule < row->rules + row->rule_count; rule++)
        if (rule->kind == RULE_OFFSET && rule->value < -depth)
            return true;
    return false;
}

static i32 depth_before(const struct search *s, const struct insn *insn, i32 depth)
{
    unsigned reg = s->frame_registers[insn->row];
    if (reg == s->prog->arch->stack_pointer)
        return (i32)MIN(row_of(s->prog, insn->row)->cfa_offset, VARIABLE);
    return reg == NO_REG ? VARIABLE : depth;
}

static i32 depth_after(const struct search *s, const struct insn *insn, i32 depth)
{
    const struct program *prog = s->prog;
    const struct form *form = form_of(prog, insn);
    unsigned sp = prog->arch->stack_pointer;
    i64 result = VARIABLE;
    const struct block *callee = form->kind == INSN_CALL ? branch_target(prog, insn) : nullptr;
    if (callee && depth != VARIABLE)
        return depth + (i32)callee->function->frame_size;
    if (!has_reg(form->writes, sp) || (form->flags & FORM_UNKNOWN))
        return depth;
    if ((form->flags & FORM_ADDS) && form->base == s->frame_registers[insn->row])
        result = row_of(prog, insn->row)->cfa_offset - form->offset;
    else if (form->base == sp && form->step && depth != VARIABLE)
        result = (i64)depth - form->step;
    return result > 0 && result < VARIABLE ? (i32)result : VARIABLE;
}

static void reach(struct search *s, struct block *block, i32 depth)
{
    if (s->depths[block->id] != UNSEEN && s->depths[block->id] <= depth)
        return;
    s->depths[block->id] = depth;
    push(&s->work, block);
}

static bool has_frame_pointer(const struct search *s, const struct insn *insn)
{
    u8 reg = s->frame_registers[insn->row];
    return reg != NO_REG && reg != s->prog->arch->stack_pointer;
}

/* Each block gets the least depth of any path. */
static void find_depths(struct search *s, const struct function *function)
{
    for_each_block(start, function) {
        reach(s, start, VARIABLE);
        while (s->work.count) {
            struct block *block = pop(&s->work);
            i32 depth = s->depths[block->id];
            for_each_insn(insn, block)
                depth = depth_after(s, insn, depth_before(s, insn, depth));
            find_successors(s->prog, block, &s->successors);
            for_each(next, &s->successors)
                if (test_bit(s->needs_depths, (*next)->function->id))
                    reach(s, *next, depth);
        }
    }
}

static bool reaches_below(const struct search *s, const struct insn *insn, i32 depth)
{
    const struct program *prog = s->prog;
    const struct form *form = form_of(prog, insn);
    if (form->base == prog->arch->stack_pointer)
        return form->offset < MIN(form->step, 0) && form->dest != form->base;
    if (form->base == NO_REG || form->base != s->frame_registers[insn->row] || depth == VARIABLE)
        return false;
    return form->offset - row_of(prog, insn->row)->cfa_offset < -depth && form->dest != prog->arch->stack_pointer;
}

/* Setting up a frame pointer does not count, since what is reached through that is seen. An index does: it may be
 * negative. */
static bool hands_out_address(const struct search *s, const struct insn *insn, const struct insn *next)
{
    const struct form *form = form_of(s->prog, insn);
    unsigned sp = s->prog->arch->stack_pointer, fp = s->frame_registers[insn->row];
    regset frame = reg_bit(sp) | reg_bit(fp);
    if (form->kind != INSN_PLAIN || (form->flags & (FORM_SYSCALL | FORM_UNKNOWN)) || !any_reg(form->reads & frame))
        return false;
    if (form->flags & (FORM_LOADS | FORM_STORES))
        return (form->flags & FORM_INDEXED) || any_reg(form->reads & frame & ~reg_bit(form->base));
    return form->dest != sp && !(next && form->dest != NO_REG && form->dest == s->frame_registers[next->row]);
}

/* A profiler's hook, which is called before there is a frame, leaves a function a leaf to its compiler. */
static bool is_real_call(const struct program *prog, const struct block *block, const struct insn *insn)
{
    if (!gist_of(prog, insn).is_call)
        return false;
    return insn->row ? !is_frameless(prog, insn->row) : block != block->function->first || insn > block->insns + 1;
}

static bool uses_red_zone(const struct search *s, const struct function *function)
{
    const struct program *prog = s->prog;
    bool needs_depths = test_bit(s->needs_depths, function->id), is_used = false, is_leaf = true, has_pointers = false;
    for_each_block(block, function) {
        i32 depth = needs_depths ? s->depths[block->id] : VARIABLE;
        for_each_insn(insn, block) {
            depth = needs_depths ? depth_before(s, insn, depth) : depth;
            is_used |= reaches_below(s, insn, depth);
            is_leaf = is_leaf && !is_real_call(prog, block, insn);

            /* Shared code works in its sites' frames. Without rows, it may hold the only sign that they are leaves. */
            has_pointers |= is_leaf && !(is_generated(function) && insn->row) &&
                            hands_out_address(s, insn, insn < last_insn(block) ? insn + 1 : nullptr);

            /* may_push_at() does not know the depth of a frame with a frame pointer. */
            if (depth != VARIABLE && has_frame_pointer(s, insn) &&
                !has_reg(form_of(prog, insn)->writes, prog->arch->stack_pointer) &&
                names_slot_below(row_of(prog, insn->row), depth))
                set_shared_bit(s->in_use, block->id);
            depth = needs_depths ? depth_after(s, insn, depth) : depth;
        }
    }
    return is_used || (is_leaf && has_pointers);
}

/* One that falls into the next may have just made a frame pointer for it. */
static bool needs_depths(const struct search *s, const struct function *function)
{
    for_each_block(block, function)
        for_each_insn(insn, block)
            if (has_frame_pointer(s, insn))
                return true;
    return function->falls_through;
}

static void sort_slice(void *context, const struct slice *slice)
{
    const struct search *s = context;
    for_each_function_in(function, slice)
        if (needs_depths(s, function))
            set_shared_bit(s->needs_depths, function->id);
}

static void judge_slice(void *context, const struct slice *slice)
{
    const struct search *s = context;
    for_each_function_in(function, slice)
        if (uses_red_zone(s, function))
            for_each_block(block, function)
                set_shared_bit(s->is_reached, block->id);
}

/* A table of addresses leads to a cold part by no edge that we know, but the way back gives it away. */
static bool is_cold_part_of(struct search *s, const struct function *function, const u64 *blocks)
{
    if (!function->first->escapes)
        return false;
    for_each_block(block, function) {
        const struct block *to = block->count && ends_block(form_of(s->prog, last_insn(block)))
                                     ? branch_target(s->prog, last_insn(block))
                                     : nullptr;
        if (to && to != to->function->first && !to->is_shared && test_bit(blocks, to->id))
            return true;
    }
    return false;
}

static bool may_leave_for_part(const struct program *prog, const struct function *function)
{
    for_each_block(block, function)
        if (jumps_to_unknown(prog, block) &&
            (function->rigid || table_of(prog, block) || reaches_private_code(prog, last_insn(block))))
            return true;
    return false;
}

/* In an object file no edge leads to a part in another section, so any code there may be one. */
static void reach_other_sections(struct search *s)
{
    const struct section *only = nullptr;
    u32 sections = 0;
    for_each_function(function, s->prog)
        if (function->section != only && test_bit(s->is_reached, function->first->id) &&
            may_leave_for_part(s->prog, function)) {
            only = function->section;
            sections++;
        }
    for_each_function(function, s->prog)
        if (function->first->escapes && sections > (function->section == only))
            set_bit(s->is_reached, function->first->id);
}

static void spread_use(struct search *s)
{
    for_each_function(function, s->prog)
        if (test_bit(s->is_reached, function->first->id) || is_cold_part_of(s, function, s->is_reached))
            for_each_block(block, function)
                push(&s->work, block);
    while (s->work.count) {
        struct block *block = pop(&s->work);
        set_bit(s->in_use, block->id);
        find_successors(s->prog, block, &s->successors);
        for_each(next, &s->successors)
            if (claim_bit(s->is_reached, (*next)->id))
                push(&s->work, *next);
    }
}

u64 *find_red_zone(const struct program *prog)
{
    struct search s = { prog, .in_use = new_bitset(prog->blocks.count) };
    if (!prog->arch->call_depth)
        return s.in_use;
    s.frame_registers = allocate(prog->rows.entries.count + 1, 1);
    for (u32 row = 0; row <= prog->rows.entries.count; row++)
        s.frame_registers[row] = frame_register(prog, row);
    s.needs_depths = new_bitset(prog->function_count);
    s.is_reached = new_bitset(prog->blocks.count);
    s.depths = allocate(prog->blocks.count, sizeof *s.depths);

    for_each_slice(prog, sort_slice, &s);
    for_each_function(function, prog)
        if (test_bit(s.needs_depths, function->id))
            find_depths(&s, function);
    for_each_slice(prog, judge_slice, &s);
    if (is_unlinked(&prog->elf))
        reach_other_sections(&s);
    spread_use(&s);

    free(s.frame_registers);
    free(s.needs_depths);
    free(s.is_reached);
    free(s.depths);
    free(s.work.at);
    free(s.successors.at);
    return s.in_use;
}

bool may_push_at(const struct program *prog, const u64 *red_zone, const struct block *block, const struct insn *insn)
{
    if (test_bit(red_zone, block->id))
        return false;
    return !prog->arch->call_depth || frame_register(prog, insn->row) != prog->arch->stack_pointer ||
           !names_slot_below(row_of(prog, insn->row), row_of(prog, insn->row)->cfa_offset);
}
