/* Puts the link register aside, in a register or in a new frame, and keeps the unwind rows true meanwhile. */
#include "ir/unwind.h"
#include "ppc64/words.h"

static u32 row_with(struct program *prog, u32 id, i64 frame_growth, enum rule_kind kind, i64 value)
{
    struct row row;
    if (!id)
        return 0;
    copy_row(&row, row_of(prog, id));
    row.cfa_offset += frame_growth;
    set_rule(&row, LINK_COLUMN, kind, value);
    return intern_row(prog, &row);
}

bool push_deep_frame(struct emitter *out)
{
    struct program *prog = out->prog;
    const struct row *row = out->model.row ? row_of(prog, out->model.row) : nullptr;
    if (row && row->cfa_expression)
        return false;
    emit_word(out, d_form(OP_STD, PPC_SP, PPC_SP, -DEEP_FRAME) | UPDATES);
    if (row && row->cfa_column == PPC_SP) {
        struct rule link = rule_of(row, LINK_COLUMN);
        out->model.row = row_with(prog, out->model.row, DEEP_FRAME, link.kind, link.value);
    }
    return true;
}

static bool push_link(struct emitter *out, bool is_unsaved)
{
    if (is_unsaved && row_of(out->prog, out->model.row)->cfa_column != PPC_SP)
        return false;
    emit_word(out, x_form(MFLR, 0, 0, 0));
    if (!push_deep_frame(out))
        return false;
    emit_word(out, d_form(OP_STD, 0, PPC_SP, DEEP_SLOT));
    if (is_unsaved)
        out->model.row = row_with(out->prog, out->model.row, 0, RULE_OFFSET,
                                  DEEP_SLOT - row_of(out->prog, out->model.row)->cfa_offset);
    return true;
}

bool ppc64_save_link(struct emitter *out, unsigned where)
{
    struct program *prog = out->prog;
    u32 id = out->model.row;
    const struct row *row = id ? row_of(prog, id) : nullptr;
    bool is_unsaved = row && rule_of(row, LINK_COLUMN).kind == RULE_SAME;
    if (row && (row->return_column != LINK_COLUMN || has_reg(prog->row_needs.at[id], PPC_LR) != is_unsaved))
        return false;
    if (where == PAST_RED_ZONE)
        return push_link(out, is_unsaved);
    if (where != ON_STACK) {
        emit_word(out, x_form(MFLR, where, 0, 0));
        out->model.row = is_unsaved ? row_with(prog, id, 0, RULE_REGISTER, where) : id;
        return true;
    }
    emit_word(out, x_form(MFLR, 0, 0, 0));
    emit_word(out, d_form(OP_STD, 0, PPC_SP, LINK_SLOT));
    emit_word(out, d_form(OP_STD, PPC_SP, PPC_SP, -prog->arch->link_frame_size) | UPDATES);
    out->model.row = row_with(prog, id, prog->arch->link_frame_size, RULE_OFFSET, LINK_SLOT);
    return true;
}

void ppc64_restore_link(struct emitter *out, unsigned where)
{
    int size = out->prog->arch->link_frame_size;
    if (where == ON_STACK) {
        emit_word(out, d_form(OP_ADDI, PPC_SP, PPC_SP, size));
        out->model.row = row_with(out->prog, out->model.row, -size, RULE_OFFSET, LINK_SLOT);
    }
    if (where >= PAST_RED_ZONE)
        emit_word(out, d_form(OP_LD, 0, PPC_SP, where == ON_STACK ? LINK_SLOT : DEEP_SLOT));
    emit_word(out, x_form(MTLR, where >= PAST_RED_ZONE ? 0 : where, 0, 0));
    if (where == PAST_RED_ZONE)
        emit_word(out, d_form(OP_ADDI, PPC_SP, PPC_SP, DEEP_FRAME));
}

/* The link register passes through the register that is saved, so every other one may carry something in or out. */
enum { SAVED_SLOT = -8, SAVE_AREA = 16 };

static void set_wrapper_row(struct emitter *out, unsigned saved, int depth, bool has_link)
{
    struct row row = *out->prog->arch->entry_row;
    row.cfa_offset = depth;
    set_rule(&row, saved, RULE_OFFSET, SAVED_SLOT);
    set_rule(&row, LINK_COLUMN, has_link ? RULE_OFFSET : RULE_SAME, LINK_SLOT);
    out->model.row = out->model.row ? intern_row(out->prog, &row) : 0;
}

void ppc64_open_frame(struct emitter *out, unsigned saved)
{
    int size = out->prog->arch->link_frame_size + SAVE_AREA;
    emit_word(out, d_form(OP_STD, saved, PPC_SP, SAVED_SLOT));
    set_wrapper_row(out, saved, 0, false);
    emit_word(out, x_form(MFLR, saved, 0, 0));
    emit_word(out, d_form(OP_STD, saved, PPC_SP, LINK_SLOT));
    emit_word(out, d_form(OP_STD, PPC_SP, PPC_SP, -size) | UPDATES);
    set_wrapper_row(out, saved, size, true);
}

void ppc64_close_frame(struct emitter *out, unsigned saved)
{
    emit_word(out, d_form(OP_ADDI, PPC_SP, PPC_SP, out->prog->arch->link_frame_size + SAVE_AREA));
    set_wrapper_row(out, saved, 0, true);
    emit_word(out, d_form(OP_LD, saved, PPC_SP, LINK_SLOT));
    emit_word(out, x_form(MTLR, saved, 0, 0));
    emit_word(out, d_form(OP_LD, saved, PPC_SP, SAVED_SLOT));
}
