/* The instructions that passes and layout add. */
#include "ir/unwind.h"
#include "ppc64/words.h"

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
    bool is_possible = word == BL || (word == BCTRL && !ppc64_abi.has_descriptors);

    /* A linker allows a jump only to a function that shares the TOC. */
    if (ppc64_abi.is_unlinked && restores_toc(form))
        return 0;
    return is_possible ? ppc64_form(prog, word & ~1U, form->field) : 0;
}

/* The site restores r2, so an unwinder that stops in the thunk reads the slot, and that must be filled by then. Whoever
 * called through a pointer may have filled it long before, but from now on the call looks like one to a stub. */
struct thunk_forms ppc64_thunk_forms(struct program *prog, u32 call, bool may_fault)
{
    if (!restores_toc(&prog->forms.at[call]))
        return (struct thunk_forms){};
    bool needs_guard = may_fault || prog->forms.at[call].kind == INSN_CALL_INDIRECT;
    u8 bytes[8];
    put_word(bytes, BL);
    put_word(bytes + 4, ppc64_abi.restore_toc);
    u32 site = intern_form(prog, bytes, sizeof bytes, FIELD_BRANCH);
    return (struct thunk_forms){ site, needs_guard ? ppc64_form(prog, ppc64_abi.save_toc, FIELD_NONE) : 0 };
}

/* The header of a frame belongs to whoever calls from it, so only what lies above that can be reached from another. */
u32 ppc64_rebase_stack(struct program *prog, u32 id, int bytes)
{
    const struct form *form = &prog->forms.at[id];
    u32 word = word_in(form->bytes), tag = displacement_tag(word);
    i64 offset = form->offset + bytes, header = prog->arch->linkage_size;
    if (!has_reg(form->reads | form->writes, PPC_SP) || form->kind == INSN_CALL)
        return id;
    bool stores_it = (form->flags & FORM_STORES) && rt_of(word) == PPC_SP;
    if (has_reg(form->writes, PPC_SP) || form->base != PPC_SP || form->size != 4 || (form->flags & FORM_INDEXED) ||
        stores_it || opcode_of(word) == OP_ADDIS || form->offset < header || offset < header ||
        !fits_signed(offset, 16))
        return 0;
    return ppc64_form(prog, (word & ~(0xffff & ~tag)) | (u32)offset, FIELD_NONE);
}

void emit_word(struct emitter *out, u32 word)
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

/* Below whatever a leaf keeps under r1, with one slot of its own. */
enum { DEEP_FRAME = RED_ZONE + 16, DEEP_SLOT = 8 };

static bool push_deep_frame(struct emitter *out)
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

/* Layout does not know which registers are free. */
static bool borrow_scratch(struct emitter *out, const struct insn *insn, regset used)
{
    unsigned scratch = first_reg((regset){ 7 << 9, 0 } & ~used);
    if (has_reg(used, PPC_SP) || !push_deep_frame(out))
        return false;
    emit_word(out, d_form(OP_STD, scratch, PPC_SP, DEEP_SLOT));
    emit_toc_pair(out, insn, scratch);
    emit_word(out, d_form(OP_LD, scratch, PPC_SP, DEEP_SLOT));
    emit_word(out, d_form(OP_ADDI, PPC_SP, PPC_SP, DEEP_FRAME));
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
