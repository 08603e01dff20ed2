/* A compiler may split a function into parts, each with its own symbol and FDE. They share one frame, and no convention
 * holds between them. A jump or a landing pad that leads from one to another is an edge like any other. But a jump that
 * we cannot follow would pass for a tail call, and a label at the start of a part for a function's address. */
#include "lift/lifter.h"

struct family {
    bool main_has_labels, part_has_labels, main_jumps, part_jumps;
};

struct member {
    struct piece *piece;
    const char *name;
    size_t stem; /* The length of the function's own name. */
    u32 family;
};

typedef vec(struct member) member_vec;

static size_t stem_length(const char *name)
{
    const char *dot = strchr(name, '.');
    while (dot && !has_prefix(dot, ".cold") && !has_prefix(dot, ".__part.") && strcmp(dot, ".eh") != 0)
        dot = strchr(dot + 1, '.');
    return dot ? (size_t)(dot - name) : strlen(name);
}

static bool is_part(const struct member *member)
{
    return member->name[member->stem];
}

/* Goes by all symbols, since a part may be named after an alias. Equal names in two files make one family. */
static member_vec list_members(struct lifter *l, struct interner *stems)
{
    const struct symbol_table *table = &l->prog->elf.symtab;
    member_vec members = {};
    for (u32 i = 1; i < table->count; i++) {
        const struct symbol_place *symbol = &l->prog->symtab[i];
        u32 insn =
            table->at[i].st_size && !symbol->is_dropped ? target_insn(l, origin_target(l->prog, symbol->at)) : NO_INSN;
        if (insn == NO_INSN)
            continue;
        const char *name = symbol_name(table, &table->at[i]);
        struct member member = { piece_of(l, insn), name, .stem = stem_length(name) };
        if (is_part(&member))
            member.family = intern(stems, name, member.stem);
        push(&members, member);
    }
    for_each(member, &members)
        if (stems->entries.count && !member->family)
            member->family = find_interned(stems, member->name, member->stem);
    return members;
}

static void survey_member(const struct lifter *l, const struct member *member, struct family *family)
{
    const struct piece *piece = member->piece;
    bool has_labels = piece->rigid, jumps = false;
    for (u32 insn = piece->first; insn < piece->end; insn++) {
        has_labels |= has_mark(l, insn, MARK_GOTO_LABEL | MARK_ESCAPES) && (is_part(member) || insn != piece->first);
        jumps |= is_unresolved_jump(l, insn);
    }
    *(is_part(member) ? &family->part_has_labels : &family->main_has_labels) |= has_labels;
    *(is_part(member) ? &family->part_jumps : &family->main_jumps) |= jumps;
}

/* A nonlocal goto comes to a label from another function. In an object file, any jump to a part makes it escape. */
static bool has_hidden_edges(const struct lifter *l, const struct family *family)
{
    if (family->part_jumps)
        return family->main_has_labels || family->part_has_labels;
    return family->part_has_labels && (family->main_jumps || !is_unlinked(&l->prog->elf));
}

static bool is_in_frame(const struct lifter *l, u32 insn)
{
    return l->insns.at[insn].row && !is_frameless(l->prog, l->insns.at[insn].row);
}

/* If so, it keeps nothing in a red zone. */
static bool makes_call(const struct lifter *l, const struct piece *piece)
{
    for (u32 insn = piece->first; insn < piece->end; insn++)
        if (gist_at(l, insn).is_call && is_in_frame(l, insn))
            return true;
    return false;
}

/* With labels of its own, its jumps count as computed gotos anyway. */
static bool allows_for_gotos(const struct lifter *l, const struct piece *piece)
{
    for (u32 insn = piece->first; insn < piece->end; insn++)
        if (has_mark(l, insn, MARK_GOTO_LABEL))
            return makes_call(l, piece);
    return false;
}

/* The symbol of a part may have no type, and then gives the piece no name. */
static bool is_nameless(const struct piece *piece)
{
    return piece->is_code && !piece->name && !piece->is_part && !piece->is_plt;
}

/* Once local symbols are discarded, any FDE may be a part's. One that starts inside a frame surely is. */
static void check_nameless_parts(struct lifter *l)
{
    bool has_framed_label = false;
    for_each(piece, &l->pieces) {
        if (!is_nameless(piece))
            continue;
        bool escapes = has_mark(l, piece->first, MARK_ESCAPES), jumps = false;
        for (u32 insn = piece->first; insn < piece->end; insn++)
            jumps |= is_unresolved_jump(l, insn);
        has_framed_label |= escapes && is_in_frame(l, piece->first);
        if ((jumps && !allows_for_gotos(l, piece)) || (escapes && !makes_call(l, piece)))
            make_rigid(piece, "may be a cold part");
    }
    for (u32 insn = 0; has_framed_label && insn < l->insns.count; insn++) {
        u32 to = gist_at(l, insn).kind == INSN_PLAIN ? target_insn(l, l->insns.at[insn].target) : NO_INSN;
        if (to != NO_INSN && is_nameless(piece_of(l, to)) && is_in_frame(l, to))
            make_rigid(piece_of(l, insn), "label in another part");
    }
}

void check_parts(struct lifter *l)
{
    struct interner stems = {};
    member_vec members = list_members(l, &stems);
    struct family *families = allocate(stems.entries.count + 1, sizeof *families);
    for_each(member, &members)
        if (member->family)
            survey_member(l, member, &families[member->family]);
    for_each(member, &members) {
        member->piece->is_part |= is_part(member);
        if (has_hidden_edges(l, &families[member->family]) && (is_part(member) || !allows_for_gotos(l, member->piece)))
            make_rigid(member->piece, "label in another part");
    }
    check_nameless_parts(l);
    free(families);
    free(members.at);
    free_interner(&stems);
}
