/* Finding things in the lifter's arrays. */
#include "lift/lifter.h"

struct piece *piece_of(const struct lifter *l, u32 insn)
{
    struct piece *piece = &l->pieces.at[l->nearby_pieces[MIN(insn, l->insns.count) / PIECE_STRIDE]];
    while (piece->end <= insn && piece != &last_of(&l->pieces))
        piece++;
    return piece;
}

u64 insn_address(const struct lifter *l, u32 insn)
{
    return insn_spot(l, piece_of(l, insn)->section, insn).address;
}

u64 input_address(const struct lifter *l, target to)
{
    u32 insn = target_insn(l, to);
    if (insn != NO_INSN)
        return insn_address(l, insn) + (id_of(to) - l->insns.at[insn].origin);
    const struct place *place = target_place(l->prog, to);
    return l->prog->elf.sections.at[place->section].in.sh_addr + place->offset;
}

target address_target(struct lifter *l, u64 address)
{
    return input_target(l->prog, input_place(l->prog, address));
}

struct spot insn_spot(const struct lifter *l, const struct section *section, u32 insn)
{
    const struct program *prog = l->prog;
    u32 origin = l->insns.at[insn].origin;
    return (struct spot){ prog->elf.image + origin, l->scanned.at[insn].size,
                          section->in.sh_addr + (origin - section->in.sh_offset), address_of(prog, prog->anchor),
                          prog->elf.big_endian };
}

bool is_filler(const struct lifter *l, u32 insn)
{
    return has_mark(l, insn, MARK_TRAILER) || l->prog->arch->is_filler(bytes_at(l, insn), l->scanned.at[insn].size);
}

void make_rigid(struct piece *piece, const char *reason)
{
    if (!piece->rigid)
        piece->rigid = reason;
}

void glue(struct lifter *l, u32 a, u32 b, const char *reason)
{
    struct piece *first = piece_of(l, MIN(a, b)), *last = piece_of(l, MAX(a, b));
    assert(first->section == last->section);
    make_rigid(first, reason);
    first->glued_until = MAX(first->glued_until, last - l->pieces.at);
}

void glue_to_next(struct lifter *l, struct piece *piece, const char *reason)
{
    if (piece != &last_of(&l->pieces) && piece[1].section == piece->section)
        glue(l, piece->first, piece[1].first, reason);
}

void keep_offset(struct lifter *l, struct place symbol, i64 offset)
{
    u32 from = offset ? target_insn(l, input_target(l->prog, symbol)) : NO_INSN;
    if (from == NO_INSN)
        return;
    symbol.offset = (i64)((u64)symbol.offset + offset);
    u32 to = target_insn(l, input_target(l->prog, symbol));
    glue(l, from, to == NO_INSN ? from : to, "addressed from another symbol");
    mark(l, to, MARK_LABEL | MARK_ESCAPES);
}
