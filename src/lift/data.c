/* Settles which bytes of the code are data. Where they might be either, they are copied as they are, and everything
 * that they would reach as instructions keeps its distance, so both readings stay true. */
#include "lift/lifter.h"
#include "support/diag.h"

static bool has_unresolved_jump(const struct lifter *l, const struct piece *piece)
{
    for (u32 insn = piece->first; insn < piece->end; insn++)
        if (is_unresolved_jump(l, insn))
            return true;
    return false;
}

static void keep_both_readings(struct lifter *l, struct piece *piece, u32 insn)
{
    const char *reason = "code or data";
    u32 to = target_insn(l, l->insns.at[insn].target);
    make_rigid(piece, reason);
    if (to != NO_INSN && piece_of(l, to)->section == piece->section &&
        field_of(l->prog->arch, gist_at(l, insn).field)->part == PART_WHOLE)
        glue(l, insn, to, reason);
}

static void make_data(struct lifter *l, u32 insn)
{
    mark(l, insn, MARK_DATA);
    l->insns.at[insn].form = intern_data(l->prog, bytes_at(l, insn), l->scanned.at[insn].size);
    l->insns.at[insn].target = 0;
}

/* Half an address, with no relocation to give the other half. */
static bool is_blind(const struct lifter *l, u32 insn)
{
    return !has_mark(l, insn, MARK_RELOCATED) && field_of(l->prog->arch, gist_at(l, insn).field)->part != PART_WHOLE;
}

/* Where instructions differ in length, one that we cannot decode hides where the next ones start, and what they name.
 */
static bool has_lost_step(const struct lifter *l, const struct piece *piece, u32 insn)
{
    return gist_at(l, insn).kind == INSN_INVALID && l->scanned.at[insn].size == 1 && piece->is_code &&
           insn + 1 < piece->declared_end && !has_mark(l, insn, MARK_UNUSED) && !has_mark(l, insn + 1, MARK_ENTRY) &&
           (piece->is_sized || insn == piece->first || !is_call(form_at(l, insn - 1)));
}

static void separate_in_piece(struct lifter *l, struct piece *piece)
{
    bool may_jump_anywhere = has_unresolved_jump(l, piece);
    for (u32 insn = piece->first; insn < piece->end; insn++) {
        bool is_reached = has_mark(l, insn, MARK_REACHED);
        bool is_said_data = has_mark(l, insn, MARK_SAID_DATA | MARK_LOADED | MARK_TABLE) ||
                            (is_reached && gist_at(l, insn).kind == INSN_DATA); /* Too short for an instruction. */
        if (is_reached && !is_said_data && has_lost_step(l, piece, insn))
            refuse("cannot decode the instruction at %#llx; build for an older CPU, or leave it as it is",
                   (unsigned long long)insn_address(l, insn));
        if (is_reached && !is_said_data && !is_blind(l, insn))
            continue;
        if (is_reached && !is_said_data && !has_mark(l, insn, MARK_UNUSED))
            refuse("the instruction at %#llx has lost its relocation; link with GNU ld, lld or mold, and run pleat "
                   "before any other tool",
                   (unsigned long long)insn_address(l, insn));
        if (!is_reached && !is_said_data && is_filler(l, insn))
            continue;

        if (has_mark(l, insn, MARK_RELOCATED)) {
            make_rigid(piece, "code or data");
            continue;
        }
        if (is_reached || !is_said_data || (may_jump_anywhere && !has_mark(l, insn, MARK_TABLE | MARK_LOADED)))
            keep_both_readings(l, piece, insn);
        make_data(l, insn);
    }
}

/* A load may be wider than the word that it names, and zeroes look like padding. */
static void mark_loaded_bytes(struct lifter *l)
{
    for (u32 insn = 0; insn < l->insns.count; insn++) {
        target to = l->insns.at[insn].target;
        if (kind_of(to) != TARGET_ORIGIN || !(gist_at(l, insn).flags & FORM_LOADS) || !has_mark(l, insn, MARK_REACHED))
            continue;
        u32 first = target_insn(l, to);
        for (u32 i = first + 1; i < l->insns.count && l->insns.at[i].origin < id_of(to) + form_at(l, insn)->width;
             i++) {
            mark(l, i, MARK_LOADED);
            if (piece_of(l, i) != piece_of(l, first) && piece_of(l, i)->section == piece_of(l, first)->section)
                glue(l, first, i, "code or data");
        }
    }
}

void separate_data(struct lifter *l)
{
    mark_loaded_bytes(l);
    for_each(piece, &l->pieces)
        separate_in_piece(l, piece);
}
