/* Longer ways to do what an instruction does, for a target that it cannot reach. */
#include "ppc64/words.h"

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
