/* Gives each instruction its form, its target, its unwind row and its exception region. */
#include "lift/lifter.h"

static void decode_instruction(struct lifter *l, const struct section *section, u32 index)
{
    struct program *prog = l->prog;
    struct insn *insn = &l->insns.at[index];
    struct scanned *scanned = &l->scanned.at[index];

    /* The assembler leaves no relocation for a target in the same section. */
    if (scanned->field && !insn->target) {
        struct spot spot = insn_spot(l, section, index);
        insn->target = address_target(l, read_address(prog->arch, scanned->field, &spot));
    }
    const u8 *bytes = bytes_at(l, index);
    if (scanned->size % prog->arch->insn_alignment)
        insn->form = intern_data(prog, bytes, scanned->size);
    else
        insn->form = intern_form(prog, bytes, scanned->size, scanned->field);

    prog->signs_returns |= (form_of(prog, insn)->flags & FORM_SIGNS_RETURN) != 0;
    if (insn->target && !has_mark(l, index, MARK_SAID_DATA) && (form_of(prog, insn)->flags & FORM_LOADS))
        mark(l, target_insn(l, insn->target), MARK_LOADED);
}

void decode_instructions(struct lifter *l)
{
    for_each(piece, &l->pieces)
        for (u32 index = piece->first; index < piece->end; index++)
            decode_instruction(l, piece->section, index);
}

/* Stores the id that holds at each instruction's last byte, which is where an unwinder looks for a call. */
static void apply_changes(struct lifter *l, const struct fde *fde, const change_vec *changes, size_t attribute)
{
    u32 start = id_of(address_target(l, fde->start)), end = start + (fde->end - fde->start);
    const struct change *change = changes->at;
    for (u32 index = insn_at(l, start); index < l->insns.count && l->insns.at[index].origin < end; index++) {
        u64 last_byte = fde->start + l->insns.at[index].origin + l->scanned.at[index].size - 1 - start;
        while (change < &last_of(changes) && change[1].address <= last_byte)
            change++;
        memcpy((u8 *)&l->insns.at[index] + attribute, &change->id, sizeof change->id);
    }
}

void read_unwind_data(struct lifter *l)
{
    struct program *prog = l->prog;
    change_vec changes = {};
    for_each(fde, &l->frames.fdes) {
        struct piece *piece = piece_of(l, target_insn(l, address_target(l, fde->start)));
        read_rows(prog, &l->frames, fde, &changes);
        apply_changes(l, fde, &changes, offsetof(struct insn, row));
        if (row_of(prog, changes.at->id)->traits & TRAIT_SIGNAL)
            make_rigid(piece, "signal trampoline");

        read_regions(prog, &l->frames, fde, &changes);
        if (!changes.at->id)
            continue;
        apply_changes(l, fde, &changes, offsetof(struct insn, region));
        if (last_of(&prog->handler_tables).is_opaque)
            make_rigid(piece, "unknown exception table");
    }
    free(changes.at);
}
