/* The instructions that passes and layout add. */
#include "aarch64/aarch64.h"
#include "ir/unwind.h"
#include "semantics.h"

u32 aarch64_make(struct program *prog, enum insn_kind kind)
{
    switch (kind) {
    case INSN_CALL:
        return a64_form(prog, 0x94000000, A64_BRANCH26);
    case INSN_JUMP:
        return a64_form(prog, 0x14000000, A64_BRANCH26);
    case INSN_RETURN:
        return a64_form(prog, 0xd65f03c0, FIELD_NONE);
    default:
        return a64_form(prog, A64_NOP, FIELD_NONE);
    }
}

u32 aarch64_call_as_jump(struct program *prog, u32 call)
{
    const struct form *form = &prog->forms.at[call];
    u32 word = a64_word(form->bytes);
    if (form->kind == INSN_CALL)
        return aarch64_make(prog, INSN_JUMP);

    /* A function's landing pad accepts a jump only through x16 or x17. */
    bool is_accepted = !prog->guards_branches || form->base == 16 || form->base == 17;
    if ((word & 0xfffffc1f) != 0xd63f0000 || form->base == A64_LR || !is_accepted)
        return 0;
    return a64_form(prog, 0xd61f0000 | form->base << 5, FIELD_NONE); /* br */
}

static u32 with_immediate(struct program *prog, u32 word, int position, int width, i64 value)
{
    u32 mask = ((1U << width) - 1) << position;
    return a64_form(prog, (word & ~mask) | ((u32)value << position & mask), FIELD_NONE);
}

u32 aarch64_rebase_stack(struct program *prog, u32 id, int bytes)
{
    const struct form *form = &prog->forms.at[id];
    u32 word = a64_word(form->bytes);
    i64 offset = form->offset + bytes;
    if (!has_reg(form->reads | form->writes, A64_SP))
        return id;
    if (has_reg(form->writes, A64_SP) || form->base != A64_SP || (form->flags & FORM_INDEXED) || form->offset < 0 ||
        offset < 0)
        return 0;

    if ((form->flags & FORM_ADDS) && is_add_immediate(word))
        return offset < 4096 ? with_immediate(prog, word, 10, 12, offset) : 0;
    if (is_scaled_access(word) && form->width && offset % form->width == 0)
        return offset / form->width < 4096 ? with_immediate(prog, word, 10, 12, offset / form->width) : 0;
    if ((word & 0x3b200c00) == 0x38000000) /* ldur, stur */
        return offset < 256 ? with_immediate(prog, word, 12, 9, offset) : 0;
    if ((word & 0x3a800000) == 0x28000000 && form->width && 2 * offset % form->width == 0) /* ldp, stp */
        return 2 * offset / form->width < 64 ? with_immediate(prog, word, 15, 7, 2 * offset / form->width) : 0;
    return 0;
}

static bool row_after_saving(struct program *prog, u32 *id, unsigned where)
{
    struct row row;
    copy_row(&row, row_of(prog, *id));
    bool is_unsaved = rule_of(&row, A64_LR).kind == RULE_SAME, follows_stack = row.cfa_column == A64_SP;
    if (row.return_column != A64_LR || has_reg(prog->row_needs.at[*id], A64_LR) != is_unsaved || row.cfa_expression ||
        (where == ON_STACK && is_unsaved && !follows_stack))
        return false;
    if (where == ON_STACK && follows_stack)
        row.cfa_offset += aarch64.link_frame_size;
    if (is_unsaved && where == ON_STACK)
        set_rule(&row, A64_LR, RULE_OFFSET, -row.cfa_offset);
    else if (is_unsaved)
        set_rule(&row, A64_LR, RULE_REGISTER, where);
    *id = intern_row(prog, &row);
    return true;
}

bool aarch64_save_link(struct emitter *out, unsigned where)
{
    u32 row = out->model.row;
    if (row && !row_after_saving(out->prog, &row, where))
        return false;
    u32 push_link = 0xf81f0ffe;         /* str x30, [sp, #-16]! */
    u32 copy_link = 0xaa1e03e0 | where; /* mov xN, x30 */
    emit(out, a64_form(out->prog, where == ON_STACK ? push_link : copy_link, FIELD_NONE), 0);
    out->model.row = row;
    return true;
}

void aarch64_restore_link(struct emitter *out, unsigned where)
{
    u32 pop_link = 0xf84107fe;                /* ldr x30, [sp], #16 */
    u32 copy_back = 0xaa0003fe | where << 16; /* mov x30, xN */
    emit(out, a64_form(out->prog, where == ON_STACK ? pop_link : copy_back, FIELD_NONE), 0);
}

void aarch64_open_frame(struct emitter *out, unsigned saved)
{
    emit(out, a64_form(out->prog, 0xa9bf7be0 | saved, FIELD_NONE), 0); /* stp xN, x30, [sp, #-16]! */
    struct row row = *aarch64.entry_row;
    row.cfa_offset = 16;
    set_rule(&row, saved, RULE_OFFSET, -16);
    set_rule(&row, A64_LR, RULE_OFFSET, -8);
    out->model.row = out->model.row ? intern_row(out->prog, &row) : 0;
}

void aarch64_close_frame(struct emitter *out, unsigned saved)
{
    emit(out, a64_form(out->prog, 0xa8c17be0 | saved, FIELD_NONE), 0); /* ldp xN, x30, [sp], #16 */
    out->model.row = out->model.row ? entry_row(out->prog) : 0;
}

u32 aarch64_call_through(struct program *prog, unsigned reg)
{
    return a64_form(prog, 0xd63f0000 | reg << 5, FIELD_NONE); /* blr */
}

bool aarch64_widen(struct emitter *out, const struct insn *insn, target next)
{
    static const u32 loads[] = { 0xb9400000, 0xf9400000, 0xb9800000 }; /* ldr w, ldr x, ldrsw */
    struct program *prog = out->prog;
    struct form form = *form_of(prog, insn);
    u32 word = a64_word(form.bytes), reg = a64_rd(word);
    if (form.kind == INSN_JUMP && form.field != A64_BRANCH26) {
        if (form.flags & FORM_CONDITIONAL)
            emit(out, aarch64.semantics->invert(prog, insn->form), next);
        emit(out, aarch64_make(prog, INSN_JUMP), insn->target);
        return true;
    }
    if (form.dest == NO_REG || (form.field != A64_ADR && form.field != A64_BRANCH19))
        return false;
    u32 low = (is_adr(word) ? 0x91000000 : loads[bits(word, 31, 30)]) | reg << 5 | reg;
    emit(out, a64_form(prog, 0x90000000 | reg, A64_PAGE), insn->target);
    emit(out, a64_form(prog, low, aarch64_low_field(low)), insn->target);
    return true;
}
