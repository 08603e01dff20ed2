/* Makes functions and blocks of the pieces, and turns every address in code into a block. */
#include "lift/lifter.h"
#include "support/parallel.h"

enum { INSNS_EACH = 1 << 15 };

/* ELF does not record what alignment a thing needs, so it keeps what it had, up to its section's. */
static u8 natural_alignment(const struct section *section, u64 address)
{
    return __builtin_ctzll(address | MAX(section->in.sh_addralign, 1));
}

/* A table may lie a set distance after an aligned address, so that a walk through it ends where the low bits of its
 * pointer are zero. So data keeps the best alignment of any address since the code before it. */
static u8 data_alignment(const struct section *section, u64 code_end, u64 address)
{
    u64 differing = (MAX(code_end, section->in.sh_addr) - 1) ^ address;
    return natural_alignment(section, address & -((u64)1 << (63 - __builtin_clzll(differing | 1))));
}

/* Nothing runs it, reads it or names it. */
static bool is_spare(const struct lifter *l, u32 insn)
{
    return !has_mark(l, insn, MARK_REACHED | MARK_DATA | MARK_LABEL | MARK_RELOCATED);
}

static bool stops_control(const struct lifter *l, u32 insn)
{
    if (insn + 1 == l->insns.count || !has_mark(l, insn + 1, MARK_FALLEN_INTO))
        return true;
    return has_mark(l, insn + 1, MARK_LABEL) && never_returns(l, insn);
}

struct builder {
    struct lifter *l;
    struct function *function;
    struct block *block;   /* The last so far. */
    struct block *aligned; /* The one that carries the alignment of what follows it. */
    u64 code_end;          /* The address after the last instruction that runs, in any function. */
    bool is_open;
};

static void begin_block(struct builder *b, u32 insn)
{
    struct lifter *l = b->l;
    const struct section *section = b->function->section;
    bool is_data = has_mark(l, insn, MARK_DATA), follows_data = b->block && b->block->is_data;
    struct block *block = b->block = new_block(l->prog, b->function, b->block);
    block->insns = &l->insns.at[insn];
    block->origin = block->insns->origin;
    block->address = section->in.sh_addr + (block->origin - section->in.sh_offset);
    block->escapes = has_mark(l, insn, MARK_ESCAPES) || (b->function->rigid && has_mark(l, insn, MARK_GOTO_LABEL));
    block->is_label = has_mark(l, insn, MARK_GOTO_LABEL);
    block->is_pad = has_mark(l, insn, MARK_PAD);
    block->is_data = is_data;
    block->returns_twice = has_mark(l, insn, MARK_TWICE);

    if (!b->aligned || (!b->function->rigid && !(is_data && follows_data)))
        b->aligned = block;
    u8 alignment = is_data && block->escapes ? data_alignment(section, b->code_end, block->address)
                                             : natural_alignment(section, block->address);
    bool is_loose =
        has_mark(l, insn, MARK_TABLE) || !(b->function->rigid || is_data || (block->escapes && !l->prog->descriptors));
    if (!is_loose && (block == b->aligned || has_mark(l, insn, MARK_LABEL)))
        b->aligned->alignment = MAX(b->aligned->alignment, alignment);
}

static void add_insn(struct builder *b, u32 insn)
{
    struct lifter *l = b->l;
    if (!b->is_open || has_mark(l, insn, MARK_LABEL) || has_mark(l, insn, MARK_DATA) != b->block->is_data)
        begin_block(b, insn);
    struct gist gist = gist_at(l, insn);
    b->block->count++;
    b->block->is_dead_end = !b->block->is_data && !gist.is_terminator && stops_control(l, insn);
    b->is_open = !is_branch_kind(gist.kind) && !(b->block->is_dead_end && has_mark(l, insn, MARK_REACHED));
    b->function->end = b->block->address + (l->insns.at[insn].origin - b->block->origin) + gist.size;
    if (has_mark(l, insn, MARK_REACHED))
        b->code_end = b->function->end;
}

static void add_piece(struct builder *b, const struct piece *piece, bool is_last)
{
    struct lifter *l = b->l;
    struct function *function = b->function;
    u32 end = piece->end;
    while (is_last && end > piece->declared_end && is_spare(l, end - 1))
        end--;
    for (u32 insn = piece->first; insn < piece->end; insn++) {
        if (insn == piece->first || insn == piece->declared_end)
            b->is_open = false;
        if (b->block && (insn >= end || (!function->rigid && is_spare(l, insn))))
            b->is_open = false;
        else
            add_insn(b, insn);
        l->seen[insn] = b->block->id;
        function->input_size += l->scanned.at[insn].size;
    }
    function->has_tables |= piece->has_tables;
    function->is_kept |= piece->is_kept;
    function->is_part |= piece->is_part;
    function->falls_through = piece->falls_through;
}

static void make_functions(struct lifter *l)
{
    struct function **link = &l->prog->functions;
    struct builder b = {};
    for (u32 index = 0; index < l->pieces.count;) {
        const struct piece *first = &l->pieces.at[index];
        b = (struct builder){ l, new_function(l->prog, first->section, first->is_plt ? FUNCTION_PLT : FUNCTION_INPUT),
                              .code_end = b.code_end };
        b.function->rigid = first->rigid;
        for (u32 last = index; index <= last; index++) {
            const struct piece *piece = &l->pieces.at[index];
            last = MAX(last, piece->glued_until);
            b.function->name = b.function->name ? b.function->name : piece->name;
            add_piece(&b, piece, index == last);
        }
        b.function->falls_through &= !b.block->is_dead_end;
        *link = b.function;
        link = &b.function->next;
    }
}

static struct place origin_place(const struct lifter *l, u32 origin)
{
    const struct block *block = l->prog->blocks.at[l->seen[insn_at(l, origin)]];
    return (struct place){ .block = block->id, .offset = origin - block->origin };
}

static void settle_target(struct lifter *l, target *to)
{
    if (kind_of(*to) == TARGET_ORIGIN)
        *to = place_target(l->prog, origin_place(l, id_of(*to)));
}

/* Nearly every target starts a block, and so needs no new place. */
static void settle_block_starts(void *context, u32 index)
{
    const struct lifter *l = context;
    for (u32 i = index * INSNS_EACH; i < MIN((index + 1) * INSNS_EACH, l->insns.count); i++) {
        target *to = &l->insns.at[i].target;
        if (kind_of(*to) != TARGET_ORIGIN)
            continue;
        struct place place = origin_place(l, id_of(*to));
        *to = place.offset ? *to : place.block;
    }
}

static void settle_place(const struct lifter *l, struct place *place)
{
    const struct section *section = &l->prog->elf.sections.at[place->section];
    if (section->role == SECTION_CODE && (u64)place->offset < section->in.sh_size)
        *place = origin_place(l, section->in.sh_offset + place->offset);
}

static void settle_symbols(const struct lifter *l, const struct symbol_table *table, struct symbol_place *places)
{
    for (u32 i = 1; i < table->count; i++) {
        settle_place(l, &places[i].at);
        const struct block *block = l->prog->blocks.at[places[i].at.block];
        u64 size = table->at[i].st_size;
        if (block && size && size < block->function->end - block->address - places[i].at.offset) {
            struct place end = origin_place(l, block->origin + places[i].at.offset + size);
            places[i].end_block = end.offset ? 0 : end.block;
        }
    }
}

static void settle_tables(struct lifter *l)
{
    struct program *prog = l->prog;
    for_each(table, &prog->tables) {
        settle_place(l, &table->at);
        settle_target(l, &table->base);
        for_each(to, &table->targets)
            settle_target(l, to);
    }
    for_each(region, &prog->regions)
        settle_target(l, &region->pad);
    for_each(table, &prog->handler_tables) {
        settle_target(l, &table->personality);
        settle_target(l, &table->opaque_lsda);
        for_each(type, &table->types)
            settle_target(l, type);
    }
}

static void list_known_slots(struct lifter *l)
{
    struct program *prog = l->prog;
    for_each(word, &l->words) {
        if (!word->is_slot || !word->holds)
            continue;
        const u64 *address = interned(&l->word_ids, word - l->words.at + 1)->key;
        struct known_slot known = { address_target(l, *address), word->holds };
        settle_target(l, &known.holds);
        push(&prog->known_slots, known);
    }
    sort(&prog->known_slots, compare_u32);
}

void build_functions(struct lifter *l)
{
    struct program *prog = l->prog;
    make_functions(l); /* From here on, `seen` gives each instruction's block. */
    prog->lifted = l->insns.at;

    parallel_for(l->insns.count / INSNS_EACH + 1, settle_block_starts, l);
    for_each(insn, &l->insns)
        settle_target(l, &insn->target);
    for_each(ref, &prog->data_refs) {
        settle_place(l, &ref->at);
        settle_target(l, &ref->target);
    }
    for_each(word, &l->anchored) {
        const struct block *block = prog->blocks.at[l->seen[word->insn]];
        struct place place = { .block = block->id, .offset = word->origin - block->origin };
        prog->data_refs.at[word->ref].target = place_target(prog, place);
    }
    for_each(place, &prog->packed_relocs)
        settle_place(l, place);
    settle_target(l, &prog->entry);
    settle_tables(l);
    settle_symbols(l, &prog->elf.symtab, prog->symtab);
    settle_symbols(l, &prog->elf.dynsym, prog->dynsym);
    list_known_slots(l);
}
