/* Gives each instruction its form, its target, its unwind row and its exception region. */
#include "lift/lifter.h"
#include "support/parallel.h"

enum { PIECES_EACH = 64 };

struct decoder {
    struct lifter *l;
    u32_vec *unsettled; /* By task: the instructions that need a new place, or that load from the code. */
    _Atomic bool signs_returns;
};

/* The assembler leaves no relocation for a target in the same section. */
static struct place place_in_bytes(const struct lifter *l, const struct section *section, u32 index)
{
    struct spot spot = insn_spot(l, section, index);
    return input_place(l->prog, read_address(l->prog->arch, l->scanned.at[index].field, &spot));
}

/* Returns false if it needs settle_instruction(). */
static bool decode_instruction(struct decoder *d, const struct section *section, u32 index)
{
    struct lifter *l = d->l;
    struct program *prog = l->prog;
    struct insn *insn = &l->insns.at[index];
    struct scanned scanned = l->scanned.at[index];
    if (scanned.size & (prog->arch->insn_alignment - 1))
        insn->form = intern_data(prog, bytes_at(l, index), scanned.size);
    else
        insn->form = intern_form(prog, bytes_at(l, index), scanned.size, scanned.field);
    if (scanned.field && !insn->target)
        insn->target = origin_target(prog, place_in_bytes(l, section, index));

    unsigned flags = gist_of(prog, insn).flags;
    if (flags & FORM_SIGNS_RETURN)
        d->signs_returns = true;
    return insn->target ? kind_of(insn->target) != TARGET_ORIGIN || !(flags & FORM_LOADS) : !scanned.field;
}

static void settle_instruction(struct lifter *l, u32 index)
{
    struct insn *insn = &l->insns.at[index];
    if (!insn->target)
        insn->target = input_target(l->prog, place_in_bytes(l, piece_of(l, index)->section, index));
    else if (!has_mark(l, index, MARK_SAID_DATA))
        mark(l, target_insn(l, insn->target), MARK_LOADED);
}

static void decode_pieces(void *context, u32 task)
{
    struct decoder *d = context;
    for (u32 i = task * PIECES_EACH; i < MIN((task + 1) * PIECES_EACH, d->l->pieces.count); i++) {
        const struct piece *piece = &d->l->pieces.at[i];
        for (u32 index = piece->first; index < piece->end; index++)
            if (!decode_instruction(d, piece->section, index))
                push(&d->unsettled[task], index);
    }
}

void decode_instructions(struct lifter *l)
{
    u32 tasks = l->pieces.count / PIECES_EACH + 1;
    struct decoder d = { l, .unsettled = allocate(tasks, sizeof(u32_vec)) };
    parallel_for(tasks, decode_pieces, &d);
    l->prog->signs_returns |= d.signs_returns;
    for (u32 task = 0; task < tasks; task++) {
        for_each(index, &d.unsettled[task])
            settle_instruction(l, *index);
        free(d.unsettled[task].at);
    }
    free(d.unsettled);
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
