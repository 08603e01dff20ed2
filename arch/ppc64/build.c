/* The instructions that passes and layout add. */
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
