/* Finds a function's prologue and epilogues, by following the stack pointer along every path. Unwind rows are not used
 * as evidence: they lag behind the code, and many say nothing of epilogues. */
#include "ir/unwind.h"
#include "passes/frames/frames.h"
#include "support/bitset.h"

regset stack_moves(const struct arch *arch, const struct form *form, u8 regs[MAX_MOVED], unsigned *count)
{
    *count = form->base == arch->stack_pointer ? arch->semantics->moved_registers(form, regs) : 0;
    regset moved = NO_REGS;
    for (unsigned i = 0; i < *count; i++)
        moved |= reg_bit(regs[i]);
    return moved;
}

static regset used_by(const struct form *form)
{
    return form->reads | form->writes;
}

static bool is_sum(const struct form *form, unsigned dest, unsigned base)
{
    return (form->flags & FORM_ADDS) && form->dest == dest && form->base == base;
}

/* Whether the form sets the stack pointer to a known depth. Unless it is a push or a pop, it does nothing else. */
static bool adjusts_stack(const struct frame *frame, const struct form *form, i32 *depth)
{
    const struct arch *arch = frame->prog->arch;
    if (is_sum(form, arch->stack_pointer, arch->stack_pointer))
        *depth -= form->offset;
    else if (frame->shape.has_pointer && is_sum(form, arch->stack_pointer, arch->semantics->frame_pointer))
        *depth = frame->shape.pointer_depth - form->offset;
    else if (arch->call_depth && form->base == arch->stack_pointer && form->step)
        *depth -= form->step;
    else
        return false;
    return true;
}

static bool is_movable(const struct form *form)
{
    return form->kind == INSN_PLAIN && !(form->flags & FORM_PINNED);
}

static void claim(struct part *part, u32 index, i32 depth)
{
    part->is_ours |= (u64)1 << (index - part->first);
    part->count = index + 1 - part->first;
    part->depth = depth;
}

static int compare_slots(const void *a, const void *b)
{
    return COMPARE(((const struct slot *)b)->depth, ((const struct slot *)a)->depth);
}

/* The return address is there already, and each register goes right below the last. */
static bool is_row_of_pushes(const struct frame *frame)
{
    const struct shape *shape = &frame->shape;
    return shape->count && lowest_depth(shape) == (i32)shape->count * SLOT_SIZE &&
           (!shape->has_pointer || (shape->pointer_depth == SLOT_SIZE &&
                                    shape->slots[shape->count - 1].reg == frame->prog->arch->semantics->frame_pointer));
}

static bool scan_prologue(struct frame *frame, struct block *block, u32 first)
{
    enum { LARGEST_STEP = 4095 }; /* A larger frame may be probed page by page. */
    const struct arch *arch = frame->prog->arch;
    unsigned sp = arch->stack_pointer, fp = arch->semantics->frame_pointer;
    struct part *part = &frame->prologue;
    struct shape *shape = &frame->shape;
    regset unsaved = (arch->preserved | reg_bit(arch->link_register)) & ~reg_bit(sp), used = NO_REGS;
    i32 depth = 0, pointer_depth = 0;
    *part = (struct part){ block, .first = first };
    for (u32 i = first; i < MIN(block->count, first + LONGEST_PART); i++) {
        const struct form *form = form_of(frame->prog, &block->insns[i]);
        u8 regs[MAX_MOVED];
        unsigned count;
        regset moved = stack_moves(arch, form, regs, &count);
        bool moves_stack = has_reg(form->writes, sp);
        if (!is_movable(form) || (moves_stack && has_reg(used, sp)))
            break;
        if (count && (form->flags & FORM_STORES) && (form->step || !arch->call_depth) && !any_reg(moved & ~unsaved) &&
            shape->count + count <= MOST_SLOTS) {
            for (unsigned k = 0; k < count; k++)
                shape->slots[shape->count++] = (struct slot){ depth - form->offset - (i32)k * SLOT_SIZE, regs[k] };
            frame->saved |= moved;
            unsaved &= ~moved;
            claim(part, i, depth -= form->step);
        } else if (!arch->call_depth && is_sum(form, sp, sp) && form->offset < 0 &&
                   depth - form->offset <= LARGEST_STEP) {
            claim(part, i, depth -= form->offset);
        } else if (is_sum(form, fp, sp) && has_reg(frame->saved & ~used, fp) && !pointer_depth) {
            pointer_depth = depth - form->offset;
            claim(part, i, depth);
        } else if (moves_stack) {
            break;
        } else {
            used |= used_by(form);
            unsaved &= ~form->writes;
        }
    }
    qsort(shape->slots, shape->count, sizeof *shape->slots, compare_slots);
    shape->pointer_depth = pointer_depth;
    shape->has_pointer = pointer_depth;
    if (arch->call_depth)
        return is_row_of_pushes(frame);
    bool has_record = shape->count >= 2 && shape->slots[0].reg == fp && shape->slots[1].reg == arch->link_register &&
                      shape->slots[1].depth == pointer_depth - SLOT_SIZE && lowest_depth(shape) == pointer_depth;
    return has_reg(frame->saved, arch->link_register) && (!pointer_depth || has_record) &&
           lowest_depth(shape) <= depth && shape->slots[shape->count - 1].depth >= SLOT_SIZE &&
           lowest_depth(shape) % (2 * SLOT_SIZE) == 0;
}

/* The registers that the form takes back from their own slots. */
static regset restored_by(const struct frame *frame, const struct form *form, i32 depth)
{
    u8 regs[MAX_MOVED];
    unsigned count, matches = 0;
    regset moved = stack_moves(frame->prog->arch, form, regs, &count);
    for (unsigned k = 0; k < count && (form->flags & FORM_LOADS); k++)
        for (const struct slot *slot = frame->shape.slots; slot < frame->shape.slots + frame->shape.count; slot++)
            matches += slot->reg == regs[k] && slot->depth == depth - form->offset - (i32)k * SLOT_SIZE;
    return matches == count ? moved : NO_REGS;
}

/* Notes what of the frame an instruction of the body touches. Returns false if that is a saved register's slot. */
static bool note_access(struct frame *frame, const struct form *form, i32 depth)
{
    const struct arch *arch = frame->prog->arch;
    const struct shape *shape = &frame->shape;
    bool by_pointer = shape->has_pointer && form->base == arch->semantics->frame_pointer;
    if (shape->has_pointer && has_reg(form->writes, arch->semantics->frame_pointer))
        return false;
    frame->used |= used_by(form);
    frame->reads_link |= has_reg(form->reads, arch->link_register);
    regset bases = reg_bit(arch->stack_pointer) | reg_bit(shape->has_pointer ? arch->semantics->frame_pointer : NO_REG);
    if ((form->flags & FORM_SYSCALL) || !any_reg(form->reads & bases))
        return true;
    if ((!by_pointer && form->base != arch->stack_pointer) || (form->flags & FORM_INDEXED))
        return true;
    i32 start = lowest_depth(shape) - (by_pointer ? shape->pointer_depth : depth) + form->offset;
    i32 end = start + MAX(form->width, 1);
    for (i32 slot = MAX(start, 0) / SLOT_SIZE; slot < MIN((end + SLOT_SIZE - 1) / SLOT_SIZE, 32); slot++)
        frame->used_slots |= 1U << slot;
    for (u32 i = 0; i < shape->count && form->width; i++) {
        unsigned reg = shape->slots[i].reg;
        if (shape->has_pointer && (reg == arch->semantics->frame_pointer || reg == arch->link_register))
            continue;
        i32 at = lowest_depth(shape) - shape->slots[i].depth;
        if (start < at + SLOT_SIZE && at < end)
            return false;
    }
    return true;
}

/* The epilogue also takes in what comes after it in its block, as long as that could as well come before. */
static bool scan_epilogue(struct frame *frame, struct block *block, u32 first, i32 depth)
{
    const struct arch *arch = frame->prog->arch;
    struct part part = { block, first, .depth = depth };
    regset restored = NO_REGS, changed = NO_REGS;
    for (u32 i = first; i < MIN(block->count, first + LONGEST_PART); i++) {
        const struct form *form = form_of(frame->prog, &block->insns[i]);
        regset restores = depth ? restored_by(frame, form, depth) : NO_REGS;
        if (!is_movable(form) || any_reg(used_by(form) & restored))
            break;
        if (any_reg(restores) ? form->step || !arch->call_depth
                              : depth && !arch->call_depth && adjusts_stack(frame, form, &depth)) {
            depth -= form->step;
            restored |= restores;
            changed |= form->writes;
            claim(&part, i, part.depth);
        } else if (any_reg(used_by(form) & changed) || has_reg(form->writes, arch->stack_pointer) ||
                   !note_access(frame, form, depth)) {
            break;
        } else {
            part.count = i + 1 - first;
        }
    }
    if (depth || !same_regs(restored, frame->saved))
        return false;
    push(&frame->epilogues, part);
    frame->epilogue_ids.at[node_of(&frame->flow, block)] = frame->epilogues.count;
    return true;
}

static bool reach(struct frame *frame, const struct block *block, i32 depth)
{
    u32 node = node_of(&frame->flow, block);
    if (node == ROOT)
        return !depth;
    if (frame->depths.at[node] == UNVISITED)
        frame->depths.at[node] = depth;
    return frame->depths.at[node] == depth;
}

/* We make the rows anew, so the old ones must say no more than ours will. */
static bool has_plain_row(const struct frame *frame, const struct insn *insn)
{
    const struct row *row = insn->row ? row_of(frame->prog, insn->row) : nullptr;
    const struct arch *arch = frame->prog->arch;
    for (u32 i = 0; row && i < row->rule_count; i++) {
        struct rule rule = row->rules[i], usual = rule_of(arch->entry_row, rule.column);
        if (rule.kind != RULE_OFFSET || (!has_reg(frame->saved, arch->column_register(rule.column)) &&
                                         (usual.kind != RULE_OFFSET || usual.value != rule.value)))
            return false;
    }
    return !row || (!row->cfa_expression && (!row->args_size || arch->call_depth) &&
                    row->return_column == arch->entry_row->return_column);
}

static bool scan_body_insn(struct frame *frame, const struct insn *insn, i32 *depth, const regset *borrowed)
{
    const struct program *prog = frame->prog;
    const struct form *form = form_of(prog, insn);
    const struct block *pad = may_throw(prog, form) ? landing_pad(prog, insn) : nullptr;
    const struct block *callee = is_call(form) ? branch_target(prog, insn) : nullptr;
    i32 arguments = pad && insn->row ? (i32)row_of(prog, insn->row)->args_size : 0;
    if ((pad && !reach(frame, pad, *depth - arguments)) || (form->flags & FORM_UNKNOWN) ||
        (callee && has_reg(borrowed[callee->id], prog->arch->stack_pointer)))
        return false;
    frame->used |= used_by(form) & prog->arch->preserved;
    frame->uses_stack_outside |= !*depth && form->kind == INSN_PLAIN && has_reg(form->reads, prog->arch->stack_pointer);
    if (!*depth)
        return !has_reg(form->writes, prog->arch->stack_pointer);
    frame->lends_registers |= callee && any_reg(borrowed[callee->id]);
    if (!has_reg(form->writes, prog->arch->stack_pointer))
        return note_access(frame, form, *depth);
    if (form->step && !note_access(frame, form, *depth))
        return false;
    return (frame->shape.has_pointer || prog->arch->call_depth) && adjusts_stack(frame, form, depth) &&
           *depth >= lowest_depth(&frame->shape);
}

static bool scan_block(struct frame *frame, struct block *block, i32 depth, const regset *borrowed)
{
    const struct program *prog = frame->prog;
    const struct part *prologue = &frame->prologue;
    for (u32 i = 0; i < block->count; i++) {
        const struct form *form = form_of(prog, &block->insns[i]);
        bool moves_stack = has_reg(form->writes, prog->arch->stack_pointer);
        if (!depth && moves_stack) {
            if (prologue->block || !scan_prologue(frame, block, i))
                return false;
            depth = prologue->depth;
        }
        if (block == prologue->block && i - prologue->first < prologue->count) {
            if (prologue->is_ours >> (i - prologue->first) & 1)
                continue;
        } else if (depth && (moves_stack || any_reg(restored_by(frame, form, depth))) &&
                   scan_epilogue(frame, block, i, depth)) {
            i += last_of(&frame->epilogues).count - 1;
            depth = 0;
            continue;
        }
        if (!scan_body_insn(frame, &block->insns[i], &depth, borrowed))
            return false;
    }

    /* A computed goto leaves too, since it may go to a cold part. */
    const struct insn *last = last_insn(block);
    bool leaves = last && (form_of(prog, last)->kind == INSN_RETURN || jumps_to_unknown(prog, block));
    find_exits(prog, block, &frame->flow.found);
    for_each(exit, &frame->flow.found)
        if (!reach(frame, *exit, depth))
            return false;
    return !(leaves && depth);
}

/* There, what looks like a prologue pushes the arguments of a call. */
static bool may_start_in_frame(const struct program *prog, const struct function *function)
{
    const struct block *first = function->first;
    while (!first->count && first->next)
        first = first->next;
    return first->count && first->insns->row ? !is_frameless(prog, first->insns->row) : function->is_part;
}

bool recognize_frame(struct frame *frame, struct function *function, const u64 *entries, const regset *borrowed)
{
    *frame = (struct frame){ frame->prog,
                             function,
                             frame->flow,
                             frame->depths,
                             .epilogues = frame->epilogues,
                             frame->epilogue_ids,
                             .reserved = frame->reserved };
    frame->depths.count = frame->epilogues.count = frame->epilogue_ids.count = 0;
    if (may_start_in_frame(frame->prog, function))
        return false;
    for_each_block(block, function)
        if (block != function->first && test_bit(entries, block->id) && (block->escapes || !block->is_label))
            return false;
    build_flow(&frame->flow, frame->prog, function, entries);
    extend(&frame->epilogue_ids, frame->flow.nodes.count);
    for (u32 node = 0; node < frame->flow.nodes.count; node++)
        push(&frame->depths, UNVISITED);
    frame->depths.at[node_of(&frame->flow, function->first)] = 0;

    /* Labels count as entries, and so come early in the order; they wait until a jump has reached them. */
    u32_vec work = {};
    u64 *is_done = new_bitset(frame->flow.nodes.count);
    bool is_understood = true;
    push(&work, node_of(&frame->flow, function->first));
    set_bit(is_done, work.at[0]);
    while (work.count && is_understood) {
        u32 node = pop(&work);
        is_understood = frame->depths.at[node] != UNVISITED &&
                        scan_block(frame, frame->flow.nodes.at[node].block, frame->depths.at[node], borrowed);
        for_each_successor(next, &frame->flow, node)
            if (claim_bit(is_done, *next))
                push(&work, *next);
    }
    free(work.at);
    free(is_done);

    u32 checked = 0;
    for_each_block(block, function) {
        is_understood &= block->is_data || frame->depths.at[node_of(&frame->flow, block)] != UNVISITED;
        for (u32 i = 0; i < block->count && is_understood; checked = block->insns[i++].row)
            is_understood = block->insns[i].row == checked || has_plain_row(frame, &block->insns[i]);
    }
    return is_understood && frame->prologue.block;
}
