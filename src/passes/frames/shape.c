/* The instructions and the unwind rows of a frame in the standard form. */
#include "ir/unwind.h"
#include "passes/frames/frames.h"

u32 column_of(const struct arch *arch, unsigned reg)
{
    u32 column = 0;
    while (arch->column_register(column) != reg)
        column++;
    return column;
}

u32 shape_row(struct program *prog, const struct shape *shape, u32 count, unsigned base, i32 depth, u32 model)
{
    if (!model)
        return 0;
    struct row row;
    copy_row(&row, prog->arch->entry_row);
    row.traits = row_of(prog, model)->traits;
    row.is_signed = row_of(prog, model)->is_signed;
    row.cfa_column = column_of(prog->arch, base);
    row.cfa_offset = depth + prog->arch->call_depth;
    for (u32 i = 0; i < count; i++)
        set_rule(&row, column_of(prog->arch, shape->slots[i].reg), RULE_OFFSET,
                 -shape->slots[i].depth - prog->arch->call_depth);
    return intern_row(prog, &row);
}

u32 slots_together(const struct program *prog, const struct shape *shape, u32 first)
{
    const struct slot *slot = &shape->slots[first];
    regset general = prog->arch->semantics->general | reg_bit(prog->arch->link_register);
    return 1 + (first + 1 < shape->count && slot[1].depth == slot->depth - SLOT_SIZE &&
                has_reg(general, slot->reg) == has_reg(general, slot[1].reg));
}

static bool emit_form(struct emitter *out, u32 form)
{
    if (form)
        emit(out, form, 0);
    return form;
}

static u32 access_form(struct program *prog, const struct shape *shape, u32 first, struct slot_access access)
{
    access.count = slots_together(prog, shape, first);
    for (u32 i = 0; i < access.count; i++)
        access.regs[i] = shape->slots[first + i].reg;
    access.offset = lowest_depth(shape) - shape->slots[first].depth;
    return prog->arch->frames->access_slots(prog, access);
}

bool emit_slots(struct emitter *out, const struct shape *shape, u32 first, unsigned base, bool is_store)
{
    return emit_form(out,
                     access_form(out->prog, shape, first, (struct slot_access){ .base = base, .is_store = is_store }));
}

bool emit_add(struct emitter *out, unsigned to, unsigned from, i64 amount)
{
    return emit_form(out, out->prog->arch->frames->add(out->prog, to, from, amount));
}

bool emit_push(struct emitter *out, const struct shape *shape)
{
    struct program *prog = out->prog;
    unsigned sp = prog->arch->stack_pointer;
    i32 depth = lowest_depth(shape);
    if (!emit_form(out,
                   access_form(prog, shape, 0, (struct slot_access){ .base = sp, .is_store = true, .step = -depth }))) {
        if (!emit_add(out, sp, sp, -depth))
            return false;
        out->model.row = shape_row(prog, shape, 0, sp, depth, out->model.row);
        emit_slots(out, shape, 0, sp, true);
    }
    out->model.row = shape_row(prog, shape, slots_together(prog, shape, 0), sp, depth, out->model.row);
    return true;
}

static bool emit_pop(struct emitter *out, const struct shape *shape)
{
    struct program *prog = out->prog;
    unsigned sp = prog->arch->stack_pointer;
    i32 depth = lowest_depth(shape);
    if (!emit_form(out, access_form(prog, shape, 0, (struct slot_access){ .base = sp, .step = depth }))) {
        emit_slots(out, shape, 0, sp, false);
        out->model.row = shape_row(prog, shape, 0, sp, depth, out->model.row);
        if (!emit_add(out, sp, sp, depth))
            return false;
    }
    out->model.row = shape_row(prog, shape, 0, sp, 0, out->model.row);
    return true;
}

bool emit_restores(struct emitter *out, const struct shape *shape, i32 locals, bool has_exact_rows)
{
    struct program *prog = out->prog;
    unsigned sp = prog->arch->stack_pointer, fp = prog->arch->semantics->frame_pointer;
    bool can_emit = !locals || (shape->has_pointer ? emit_add(out, sp, fp, 0) : emit_add(out, sp, sp, locals));
    if (locals && !shape->has_pointer)
        out->model.row = shape_row(prog, shape, shape->count, sp, lowest_depth(shape), out->model.row);

    u32 starts[MOST_SLOTS + 1], count = 0;
    for (u32 first = 0; first < shape->count; first += slots_together(prog, shape, first))
        starts[count++] = first;
    for (starts[count] = shape->count; count--;) {
        if (has_exact_rows)
            out->model.row = shape_row(prog, shape, starts[count + 1], sp, lowest_depth(shape), out->model.row);
        can_emit &= count ? emit_slots(out, shape, starts[count], sp, false) : emit_pop(out, shape);
    }
    return can_emit;
}
