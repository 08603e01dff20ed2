/* The instructions that passes and layout add. */
#include "ppc64/words.h"
#include "unwind/unwind.h"

u32 ppc64_form(struct program *prog, u32 word, unsigned field)
{
    u8 bytes[4];
    put_word(bytes, word);
    return intern_form(prog, bytes, sizeof bytes, field);
}

u32 ppc64_make(struct program *prog, enum insn_kind kind)
{
    switch (kind) {
    case INSN_CALL:
        return ppc64_form(prog, BL, FIELD_BRANCH);
    case INSN_JUMP:
        return ppc64_form(prog, B, FIELD_BRANCH);
    case INSN_RETURN:
        return ppc64_form(prog, BLR, FIELD_NONE);
    default:
        return ppc64_form(prog, NOP, FIELD_NONE);
    }
}

u32 ppc64_call_as_jump(struct program *prog, u32 call)
{
    const struct form *form = &prog->forms.at[call];
    u32 word = word_in(form->bytes);
    return (word == BL || word == BCTRL) && !restores_toc(form) ? ppc64_form(prog, word & ~1U, form->field) : 0;
}

/* The header of a frame belongs to whoever calls from it, so only what lies above that can be reached from another. */
u32 ppc64_rebase_stack(struct program *prog, u32 id, int bytes)
{
    const struct form *form = &prog->forms.at[id];
    u32 word = word_in(form->bytes), tag = displacement_tag(word);
    i64 offset = form->offset + bytes, header = ppc64_abi.has_descriptors ? 48 : 32;
    if (!has_reg(form->reads | form->writes, PPC_SP) || form->kind == INSN_CALL)
        return id;
    bool stores_it = (form->flags & FORM_STORES) && rt_of(word) == PPC_SP;
    if (has_reg(form->writes, PPC_SP) || form->base != PPC_SP || form->size != 4 || (form->flags & FORM_INDEXED) ||
        stores_it || opcode_of(word) == OP_ADDIS || form->offset < header || offset < header ||
        !fits_signed(offset, 16))
        return 0;
    return ppc64_form(prog, (word & ~(0xffff & ~tag)) | (u32)offset, FIELD_NONE);
}

static void emit_word(struct emitter *out, u32 word)
{
    emit(out, ppc64_form(out->prog, word, FIELD_NONE), 0);
}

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

bool ppc64_save_link(struct emitter *out, unsigned where)
{
    struct program *prog = out->prog;
    u32 id = out->model.row;
    const struct row *row = id ? row_of(prog, id) : NULL;
    bool is_unsaved = row && rule_of(row, LINK_COLUMN).kind == RULE_SAME;
    if (row && (row->return_column != LINK_COLUMN || has_reg(prog->row_needs.at[id], PPC_LR) != is_unsaved))
        return false;
    if (where != ON_STACK) {
        emit_word(out, x_form(MFLR, where, 0, 0));
        out->model.row = is_unsaved ? row_with(prog, id, 0, RULE_REGISTER, where) : id;
        return true;
    }
    if (id && id != entry_row(prog))
        return false;
    emit_word(out, x_form(MFLR, 0, 0, 0));
    emit_word(out, d_form(OP_STD, 0, PPC_SP, LINK_SLOT));
    emit_word(out, d_form(OP_STD, PPC_SP, PPC_SP, -LINK_FRAME) | UPDATES);
    out->model.row = row_with(prog, id, LINK_FRAME, RULE_OFFSET, LINK_SLOT);
    return true;
}

void ppc64_restore_link(struct emitter *out, unsigned where)
{
    if (where == ON_STACK) {
        emit_word(out, d_form(OP_ADDI, PPC_SP, PPC_SP, LINK_FRAME));
        out->model.row = row_with(out->prog, out->model.row, -LINK_FRAME, RULE_OFFSET, LINK_SLOT);
        emit_word(out, d_form(OP_LD, 0, PPC_SP, LINK_SLOT));
    }
    emit_word(out, x_form(MTLR, where == ON_STACK ? 0 : where, 0, 0));
}

/* A branch may test a bit, or count, or both. The bits that do neither are hints, which we drop. */
u32 ppc64_invert(struct program *prog, u32 jump)
{
    enum { IGNORES_BIT = 16, IF_SET = 8, IGNORES_COUNT = 4, IF_ZERO = 2 };
    const struct form *form = &prog->forms.at[jump];
    u32 word = word_in(form->bytes), options = rt_of(word);
    if (!ends_block(form) || !(options & IGNORES_BIT) == !(options & IGNORES_COUNT))
        return 0;
    options = options & IGNORES_BIT ? IGNORES_BIT | (~options & IF_ZERO) : IGNORES_COUNT | (~options & IF_SET);
    return ppc64_form(prog, (word & ~(31U << 21)) | options << 21, form->field);
}

unsigned own_scratch(const struct form *form)
{
    return form->dest && form->dest < PPC_F0 && form->width <= 8 ? form->dest : NO_REG;
}

void emit_toc_pair(struct emitter *out, const struct insn *insn, unsigned scratch)
{
    u32 word = word_in(form_of(out->prog, insn)->bytes);
    emit(out, ppc64_form(out->prog, d_form(OP_ADDIS, scratch, PPC_TOC, 0), FIELD_TOC_HIGH), insn->target);
    emit(out, ppc64_form(out->prog, with_base(word, scratch), FIELD_TOC_LOW), insn->target);
}

/* Layout does not know which registers are free. It keeps one in a frame, below the data that a leaf may have. */
static bool borrow_scratch(struct emitter *out, const struct insn *insn, regset used)
{
    enum { FRAME = 288 + 16, SLOT = 8 };
    struct program *prog = out->prog;
    unsigned scratch = first_reg((regset){ 7 << 9, 0 } & ~used);
    if (has_reg(used, PPC_SP) || (insn->row && row_of(prog, insn->row)->cfa_expression))
        return false;
    emit_word(out, d_form(OP_STD, PPC_SP, PPC_SP, -FRAME) | UPDATES);
    if (insn->row && row_of(prog, insn->row)->cfa_column == PPC_SP) {
        struct rule link = rule_of(row_of(prog, insn->row), LINK_COLUMN);
        out->model.row = row_with(prog, insn->row, FRAME, link.kind, link.value);
    }
    emit_word(out, d_form(OP_STD, scratch, PPC_SP, SLOT));
    emit_toc_pair(out, insn, scratch);
    emit_word(out, d_form(OP_LD, scratch, PPC_SP, SLOT));
    emit_word(out, d_form(OP_ADDI, PPC_SP, PPC_SP, FRAME));
    out->model.row = insn->row;
    return true;
}

bool ppc64_widen(struct emitter *out, const struct insn *insn, target next)
{
    struct program *prog = out->prog;
    struct form form = *form_of(prog, insn);
    if (form.field == FIELD_TOC && own_scratch(&form) == NO_REG)
        return borrow_scratch(out, insn, form.reads | form.writes);
    if (form.field == FIELD_TOC) {
        emit_toc_pair(out, insn, own_scratch(&form));
        return true;
    }
    if (form.field != FIELD_SHORT_BRANCH || form.kind != INSN_JUMP || (form.flags & FORM_PINNED))
        return false;
    if (form.flags & FORM_CONDITIONAL) {
        u32 inverse = ppc64_invert(prog, insn->form);
        if (!inverse)
            return false;
        emit(out, inverse, next);
    }
    emit(out, ppc64_make(prog, INSN_JUMP), insn->target);
    return true;
}
