/* Finds the global entries, and makes rigid each function that gets r2 or its own address in an unusual way. */
#include "ppc64/lifting.h"

static const char unusual_entry[] = "unusual global entry";

/* Gives a linked entry its target. Returns whether that is the TOC pointer. */
static bool read_global_entry(struct lifter *l, const struct piece *piece, u32 insn)
{
    enum { SLACK = 4096 }; /* Assembly may measure from a label nearby. */
    struct spot spot = insn_spot(l, piece->section, insn);
    i64 error = (i64)(read_address(l->prog->arch, l->scanned.at[insn].field, &spot) - spot.anchor);
    struct place toc = *target_place(l->prog, l->prog->anchor);
    toc.offset += error;
    if (error > -SLACK && error < SLACK) {
        l->insns.at[insn].target = place_target(l->prog, toc);
        mark(l, insn, MARK_RELOCATED);
    }
    return !error;
}

static void survey_global_entry(struct lifter *l, struct piece *piece, u32 insn)
{
    bool is_usual = ppc64_abi.is_unlinked ? insn == piece->first && has_mark(l, insn, MARK_RELOCATED)
                                          : read_global_entry(l, piece, insn);
    if (!is_usual || insn + 1 == piece->end) {
        make_rigid(piece, unusual_entry);
        return;
    }
    if (!ppc64_abi.is_unlinked)
        mark(l, insn, MARK_ENTRY | MARK_LABEL);
    mark(l, insn + 1, MARK_ENTRY | MARK_LABEL);
}

/* For a call and the word after it. If the caller fills the slot, a frame of ours around the call would hold no r2. */
static bool callee_saves_toc(const struct lifter *l, const struct piece *piece, u32 insn)
{
    const u8 *call = bytes_at(l, insn);
    if (ppc64_abi.is_unlinked)
        return word_in(call + 4) == NOP;
    u64 callee = insn_spot(l, piece->section, insn).address + sign_extend(word_in(call) & ~3U, 26);
    return word_at_address(&l->prog->elf, callee) == ppc64_abi.save_toc;
}

static void survey_insn(struct lifter *l, struct piece *piece, u32 insn)
{
    enum { BCL_MASK = 0xfe800003 };
    struct scanned scanned = l->scanned.at[insn];
    u32 word = scanned.size >= 4 ? word_in(bytes_at(l, insn)) : 0;
    if (scanned.field == FIELD_ENTRY || scanned.field == FIELD_FIXED_ENTRY)
        survey_global_entry(l, piece, insn);
    else if (scanned.field == FIELD_BRANCH && scanned.size == 8 && !callee_saves_toc(l, piece, insn))
        make_rigid(piece, "saves r2 for its callee");
    else if ((word & BCL_MASK) == (BCL_NEXT & BCL_MASK))
        make_rigid(piece, "takes its own address");
    else if (word == d_form(OP_LD, PPC_TOC, 12, -8) && insn && piece_of(l, insn - 1)->section == piece->section)
        glue(l, insn - 1, insn, unusual_entry);
}

static void check_local_entries(struct lifter *l, const struct symbol_table *table)
{
    for_each(symbol, table) {
        u64 local = symbol->st_shndx == SHN_UNDEF ? 0 : PPC64_LOCAL_ENTRY_OFFSET(symbol->st_other);
        u32 insn = local ? target_insn(l, address_target(l, symbol->st_value)) : NO_INSN;
        if (insn != NO_INSN && (local != 8 || l->scanned.at[insn].size != 8))
            make_rigid(piece_of(l, insn), unusual_entry);
    }
}

void ppc64_survey(struct lifter *l)
{
    for_each(piece, &l->pieces)
        for (u32 insn = piece->first; insn < piece->declared_end; insn++)
            survey_insn(l, piece, insn);
    check_local_entries(l, &l->prog->elf.symtab);
    check_local_entries(l, &l->prog->elf.dynsym);
}
