/* Longer ways to do what an instruction does, for a target that it cannot reach. */
#include "ppc64/words.h"

/* r0 cannot be a base, and a signal may come at any time to use r1 and r13. */
unsigned own_scratch(const struct form *form)
{
    bool is_free = form->dest > PPC_SP && form->dest < PPC_F0 && form->dest != THREAD_POINTER;
    return is_free && form->width <= 8 ? form->dest : NO_REG;
}

void emit_toc_pair(struct emitter *out, const struct insn *insn, unsigned scratch)
{
    u32 word = word_in(form_of(out->prog, insn)->bytes);
    emit(out, ppc64_form(out->prog, d_form(OP_ADDIS, scratch, PPC_TOC, 0), FIELD_TOC_HIGH), insn->target);
    emit(out, ppc64_form(out->prog, with_base(word, scratch), FIELD_TOC_LOW), insn->target);
}

/* For an instruction that stores or sets r1. It works on the back chain instead, through another register. */
static void emit_on_back_chain(struct emitter *out, struct insn insn, unsigned scratch)
{
    enum { STAND_IN = 12, ITS_SLOT = -8 };
    u32 word = word_in(form_of(out->prog, &insn)->bytes);
    insn.form = ppc64_form(out->prog, x_form(word & ~x_form(0, 31, 0, 0), STAND_IN, 0, 0), FIELD_TOC);
    emit_word(out, d_form(OP_STD, STAND_IN, PPC_SP, ITS_SLOT));
    emit_word(out, d_form(OP_LD, STAND_IN, PPC_SP, 0));
    emit_toc_pair(out, &insn, scratch);
    emit_word(out, d_form(OP_STD, STAND_IN, PPC_SP, 0));
    emit_word(out, d_form(OP_LD, STAND_IN, PPC_SP, ITS_SLOT));
}

/* Layout does not know which registers are free. */
static bool borrow_scratch(struct emitter *out, const struct insn *insn, regset used)
{
    unsigned scratch = first_reg((regset){ 7 << 9, 0 } & ~used);
    bool names_stack = has_reg(used, PPC_SP), names_pair = has_reg(used, 0);
    if ((names_stack && names_pair) || !push_deep_frame(out))
        return false;
    emit_word(out, d_form(OP_STD, scratch, PPC_SP, DEEP_SLOT));
    if (names_stack)
        emit_on_back_chain(out, *insn, scratch);
    else
        emit_toc_pair(out, insn, scratch);
    emit_word(out, d_form(OP_LD, scratch, PPC_SP, DEEP_SLOT));
    emit_word(out, names_stack ? d_form(OP_LD, PPC_SP, PPC_SP, 0) : d_form(OP_ADDI, PPC_SP, PPC_SP, DEEP_FRAME));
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
