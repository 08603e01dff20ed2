/* Where a call pushes its return address, a prologue is a row of pushes. A function that saves n registers now saves
 * the n with the shortest code, in one order, with nothing between the pushes or the pops. No slot moves. */
#include "ir/unwind.h"
#include "passes/frames/webs.h"

enum { NEAR = 8 };

bool mostly_omits_frame_pointer(const struct program *prog)
{
    i64 balance = 0;
    for_each_function(function, prog) {
        const struct insn *last = last_insn(function->first);
        const struct row *row = last && last->row ? row_of(prog, last->row) : nullptr;
        if (row && !is_frameless(prog, last->row))
            balance += row->cfa_column == prog->arch->entry_row->cfa_column ? 1 : -1;
    }
    return balance > 0;
}

/* Keeps what the old row says of the stack, and of which slots are filled, unless all of them are. */
static u32 renamed_row(const struct frame *frame, const struct shape *shape, u32 id, bool is_full)
{
    struct program *prog = frame->prog;
    if (!id)
        return 0;
    struct row row;
    copy_row(&row, row_of(prog, id));
    row.rule_count = 0;
    set_rule(&row, row.return_column, RULE_OFFSET, -prog->arch->call_depth);
    for (u32 i = 0; i < shape->count; i++)
        if (is_full || rule_of(row_of(prog, id), column_of(prog->arch, frame->shape.slots[i].reg)).kind != RULE_SAME)
            set_rule(&row, column_of(prog->arch, shape->slots[i].reg), RULE_OFFSET,
                     -shape->slots[i].depth - prog->arch->call_depth);
    return intern_row(prog, &row);
}

static void rename_rows(const struct frame *frame, const struct shape *shape)
{
    u32 old[2] = {}, new[2] = {};
    for_each_block(block, frame->function) {
        const struct part *epilogue = epilogue_in(frame, block);
        bool is_full = frame->depths.at[node_of(&frame->flow, block)] > 0;
        for (u32 i = 0; i < block->count && !block->is_data; i++) {
            u32 *row = &block->insns[i].row;
            is_full |= block == frame->prologue.block && i == frame->prologue.first;
            is_full &= !epilogue || i <= epilogue->first;
            if (*row != old[is_full])
                new[is_full] = renamed_row(frame, shape, old[is_full] = *row, is_full);
            *row = new[is_full];
        }
    }
}

/* Moves the frame's own instructions to the start of a prologue, or the end of an epilogue. */
static void gather(struct part *part, bool is_prologue, u32 others_row)
{
    struct insn old[LONGEST_PART], *insns = part->block->insns + part->first;
    u32 count = __builtin_popcountll(part->is_ours), others = part->count - count;
    u32 next[2] = { is_prologue ? count : 0, is_prologue ? 0 : others };
    memcpy(old, insns, part->count * sizeof *old);
    for (u32 i = 0; i < part->count; i++) {
        bool is_ours = part->is_ours >> i & 1;
        old[i].row = is_ours ? old[i].row : others_row;
        insns[next[is_ours]++] = old[i];
    }
    part->first += is_prologue ? 0 : others;
    part->count = count;
}

static bool commute(const struct form *a, const struct form *b)
{
    const unsigned access = FORM_LOADS | FORM_STORES;
    return b->kind == INSN_PLAIN && !(b->flags & FORM_PINNED) && !((a->flags & access) && (b->flags & access)) &&
           !any_reg((a->writes & (b->reads | b->writes)) | (a->reads & b->writes));
}

/* Whether it moves the stack pointer, by a push or a pop or otherwise, and has no other use for memory. */
static bool makes_room(const struct arch *arch, const struct form *form)
{
    return form->base == arch->stack_pointer && form->step && !form->field && !(form->flags & FORM_INDEXED) &&
           !any_reg((form->reads | form->writes) & arch->preserved & ~reg_bit(arch->stack_pointer));
}

/* Brings the first instruction that moves the stack pointer, from `index` on in either direction, to `index`. */
static bool fetch_room(const struct program *prog, struct block *block, u32 index, int direction, u32 most)
{
    struct insn *place = &block->insns[index], *room = place;
    u32 distance = 0;
    for (; distance < most && !has_reg(form_of(prog, room)->writes, prog->arch->stack_pointer); distance++)
        room += direction;
    if (distance == most || !makes_room(prog->arch, form_of(prog, room)) || form_of(prog, room)->step * direction > 0)
        return false;
    for (const struct insn *other = place; other != room; other += direction)
        if (!commute(form_of(prog, room), form_of(prog, other)) || landing_pad(prog, other))
            return false;
    struct insn moved = *room;
    u32 row = room[direction > 0].row;
    for (; room != place; room -= direction) {
        *room = room[-direction];
        room->row = row;
    }
    *place = moved;
    return true;
}

static void gather_parts(struct frame *frame)
{
    struct program *prog = frame->prog;
    struct part *prologue = &frame->prologue;
    const struct shape *shape = &frame->shape;
    unsigned base = shape->has_pointer ? prog->arch->semantics->frame_pointer : prog->arch->stack_pointer;
    gather(prologue, true,
           shape_row(prog, shape, shape->count, base, shape->has_pointer ? SLOT_SIZE : lowest_depth(shape),
                     prologue->block->insns[prologue->first].row));
    u32 end = prologue->first + prologue->count, rest = prologue->block->count - end;
    prologue->pushed = prologue->count;
    prologue->count += rest && fetch_room(prog, prologue->block, end, 1, MIN(rest - 1, NEAR));
    for_each(epilogue, &frame->epilogues) {
        gather(epilogue, false, epilogue->block->insns[epilogue->first].row);
        u32 before = epilogue->first - (epilogue->block == prologue->block ? prologue->first + prologue->count : 0);
        if (before)
            fetch_room(prog, epilogue->block, epilogue->first - 1, -1, MIN(before, NEAR));
    }
}

static u32 stack_form(struct program *prog, unsigned reg, bool is_push)
{
    return prog->arch->frames->access_slots(
        prog, (struct slot_access){
                  { reg }, 1, prog->arch->stack_pointer, is_push, .step = is_push ? -SLOT_SIZE : SLOT_SIZE });
}

static void write_parts(struct frame *frame, const struct shape *shape)
{
    struct program *prog = frame->prog;
    const struct arch *arch = prog->arch;
    struct insn *insn = &frame->prologue.block->insns[frame->prologue.first];
    rename_rows(frame, shape);

    /* A pushed register still holds its value, so the rows need not name it until the end. */
    for (u32 i = 0; i < shape->count; i++, insn++) {
        const struct shape record = { { shape->slots[shape->count - 1] }, .count = 1 };
        bool by_pointer = shape->has_pointer && i;
        insn->form = stack_form(prog, shape->slots[shape->count - 1 - i].reg, true);
        insn->row = by_pointer ? shape_row(prog, &record, 1, arch->semantics->frame_pointer, SLOT_SIZE, insn->row)
                               : shape_row(prog, shape, 0, arch->stack_pointer, (i32)i * SLOT_SIZE, insn->row);
        if (shape->has_pointer && !i) {
            insn++;
            insn->form = arch->semantics->move(prog, arch->semantics->frame_pointer, arch->stack_pointer);
            insn->row = shape_row(prog, &record, 1, arch->stack_pointer, SLOT_SIZE, insn->row);
        }
    }
    for_each(epilogue, &frame->epilogues)
        for (u32 i = 0; i < shape->count; i++)
            epilogue->block->insns[epilogue->first + i].form = stack_form(prog, shape->slots[i].reg, false);
}

/* The frame pointer is pushed first, and then the others from the highest down. */
static struct shape shape_with(const struct frame *frame, regset saved)
{
    struct shape shape = frame->shape;
    unsigned fp = frame->prog->arch->semantics->frame_pointer, next = 0;
    for_each_reg(reg, saved & ~reg_bit(fp))
        shape.slots[next++].reg = reg;
    if (has_reg(saved, fp))
        shape.slots[next].reg = fp;
    return shape;
}

static void set_homes(struct frame *frame, regset pool)
{
    u32 next = 0;
    memset(frame->homes, NO_REG, sizeof frame->homes);
    for (const u8 *reg = frame->prog->arch->frames->saved_order; *reg != NO_REG; reg++)
        if (has_reg(pool, *reg))
            frame->homes[next++] = *reg;
}

static regset best_pool(const struct frame *frame, regset needed, bool frees_pointer)
{
    const struct arch *arch = frame->prog->arch;
    regset own = free_registers(frame), fp = reg_bit(arch->semantics->frame_pointer);
    regset barred =
        (frame->used | frame->reserved | (frees_pointer && !frame->shape.has_pointer ? NO_REGS : fp)) & ~own;
    for (const u8 *reg = arch->frames->saved_order; count_regs(needed) < count_regs(own); reg++)
        needed |= reg_bit(*reg) & ~barred;
    return needed;
}

/* To call a function that keeps no register, and may take arguments in any, the caller must save them all. */
static bool may_pass_in_saved(const struct frame *frame, const struct webs *webs)
{
    return !any_reg(home_registers(frame->prog->arch) & ~frame->saved) &&
           (webs->has_bare_call || any_reg(frame->reserved));
}

/* Returns the new pool, or none if the registers stay as they are. */
static regset recolor(struct frame *frame, struct webs *webs, bool frees_pointer, u32 hoisted)
{
    if (!any_reg(free_registers(frame)) || frame->lends_registers || !find_webs(webs, frame, free_registers(frame)) ||
        may_pass_in_saved(frame, webs))
        return NO_REGS;
    regset pool = best_pool(frame, webs->inherited, frees_pointer);
    set_homes(frame, pool);
    choose_colors(webs, frame, pool, hoisted);
    return apply_colors(webs) ? pool : NO_REGS;
}

void rebuild_pushed_frame(struct pass_run *run, struct frame *frame, struct webs *webs, bool frees_pointer,
                          pushed_vec *parts)
{
    if (frame->shape.count > MOST_ARGUMENTS || !may_change(run, "frames"))
        return;
    gather_parts(frame);
    set_homes(frame, free_registers(frame));
    u32 hoisted = hoist_copies(frame);
    regset pool = recolor(frame, webs, frees_pointer, hoisted);
    bool may_copy = any_reg(pool) && !any_reg(webs->inherited);
    count_detail(run, "renamed", any_reg(pool));
    pool = any_reg(pool) ? pool : free_registers(frame);
    set_homes(frame, pool);

    struct shape shape = shape_with(frame, pool | (frame->saved & ~free_registers(frame)));
    write_parts(frame, &shape);
    const struct part *prologue = &frame->prologue;
    const struct insn *insns = prologue->block->insns + prologue->first;
    struct pushed_part part = { prologue->block, prologue->first, prologue->pushed,
                                .copied = gather_copies(frame, hoisted) };
    part.key = (struct routine_key){ frame->function->section->index,
                                     insns->row,
                                     .room = prologue->count > prologue->pushed ? insns[prologue->pushed].form : 0,
                                     .count = shape.count,
                                     shape.has_pointer,
                                     may_copy,
                                     may_copy ? 0 : part.copied };
    memcpy(part.key.homes, frame->homes, sizeof frame->homes);
    for (u32 i = 0; i < shape.count; i++)
        part.key.regs[i] = shape.slots[shape.count - 1 - i].reg;
    if (!frame->uses_stack_outside)
        push(parts, part);
}
