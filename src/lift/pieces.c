/* Cuts the code into pieces, where symbols and FDEs say that functions start, and the pieces into instructions. */
#include "lift/lifter.h"
#include "support/diag.h"
#include "support/parallel.h"

enum { HEAP_PER_BYTE = 12 }; /* Less than lifting needs, for each byte of code. */

#define PLT_REASON "procedure linkage table"

/* What one symbol or FDE says. Offsets are in the file. */
struct extent {
    u32 start, end;
    u32 rank; /* Among those with one start, the lowest gives the name. */
    const char *name;
    bool is_code, is_plt;
};

typedef vec(struct extent) extent_vec;

static int compare_extents(const void *a, const void *b)
{
    const struct extent *x = a, *y = b;
    return x->start != y->start ? COMPARE(x->start, y->start) : COMPARE(x->rank, y->rank);
}

/* Returns false unless the place is inside code. */
static bool extent_at(const struct program *prog, struct place place, u64 size, struct extent *extent)
{
    const struct section *section = &prog->elf.sections.at[place.section];
    if (section->role != SECTION_CODE || (u64)place.offset >= section->in.sh_size)
        return false;
    extent->start = section->in.sh_offset + place.offset;
    extent->end = extent->start + MIN(size, section->in.sh_size - place.offset);
    return true;
}

static extent_vec declared_extents(const struct lifter *l)
{
    const struct program *prog = l->prog;
    const struct symbol_table *table = &prog->elf.symtab;
    extent_vec extents = {};
    for (u32 i = 1; i < table->count; i++) {
        const Elf64_Sym *symbol = &table->at[i];
        int type = ELF64_ST_TYPE(symbol->st_info);
        struct extent extent = { .rank = table->count - i, /* Globals come last, and are the better names. */
                                 .name = symbol_name(table, symbol),
                                 .is_code = type == STT_FUNC || type == STT_GNU_IFUNC };
        if ((extent.is_code || (type == STT_OBJECT && symbol->st_size)) && symbol->st_shndx != SHN_UNDEF &&
            !prog->symtab[i].is_dropped && extent_at(prog, prog->symtab[i].at, symbol->st_size, &extent))
            push(&extents, extent);
    }
    for_each(fde, &l->frames.fdes) {
        struct extent extent = { .rank = UINT32_MAX, .is_code = true };
        if (extent_at(prog, input_place(prog, fde->start), fde->end - fde->start, &extent))
            push(&extents, extent);
    }
    for_each(stub, &l->stubs) {
        struct extent extent = { .rank = UINT32_MAX, .name = stub->name, .is_code = true, .is_plt = stub->is_plt };
        if (extent_at(prog, input_place(prog, stub->address), stub->size, &extent))
            push(&extents, extent);
    }
    sort(&extents, compare_extents);
    return extents;
}

static struct piece *begin_piece(struct lifter *l, struct section *section)
{
    push(&l->pieces, (struct piece){ .first = l->insns.count, .declared_end = NO_INSN, .section = section });
    return &last_of(&l->pieces);
}

static void end_piece(struct lifter *l)
{
    struct piece *piece = &last_of(&l->pieces);
    piece->end = l->insns.count;
    piece->declared_end = MIN(piece->declared_end, piece->end);
}

static void add_insn(struct lifter *l, u32 origin, struct scanned scanned)
{
    l->starts[origin / 32].mask |= 1U << origin % 32;
    push(&l->insns, (struct insn){ .origin = origin });
    push(&l->scanned, scanned);
}

/* Adds the instructions up to `end` to the last piece. What follows the padding after `declared_end` has no name,
 * and starts another. */
static void cut_instructions(struct lifter *l, u32 origin, u32 declared_end, u32 end)
{
    const struct arch *arch = l->prog->arch;
    const u8 *image = l->prog->elf.image;
    u32 trailer_end = MIN(declared_end, end);
    if (arch->trailer_size && last_of(&l->pieces).is_code && !last_of(&l->pieces).is_plt)
        declared_end = trailer_end - arch->trailer_size(image + origin, trailer_end - origin);
    while (origin < end) {
        struct piece *piece = &last_of(&l->pieces);
        if (origin >= declared_end && origin < trailer_end) {
            piece->declared_end = MIN(piece->declared_end, l->insns.count);
            add_insn(l, origin, (struct scanned){ .marks = MARK_TRAILER, .size = arch->insn_alignment });
            origin += arch->insn_alignment;
            continue;
        }
        u8 field = FIELD_NONE;
        u32 limit = origin < declared_end ? MIN(declared_end, end) : end;
        u32 askew =
            -(u32)(piece->section->in.sh_addr + origin - piece->section->in.sh_offset) & (arch->insn_alignment - 1);
        u32 size = askew ? MIN(askew, limit - origin) : arch->measure(image + origin, limit - origin, &field);
        if (origin >= declared_end) {
            piece->declared_end = MIN(piece->declared_end, l->insns.count);
            if (!arch->is_filler(image + origin, size)) {
                end_piece(l);
                begin_piece(l, piece->section);
                declared_end = end;
            }
        }
        add_insn(l, origin, (struct scanned){ .size = size, .field = field });
        origin += size;
    }
    end_piece(l);
}

static void cut_section(struct lifter *l, struct section *section, const struct extent *next, const struct extent *stop)
{
    static const char *const plt_names[] = { ".plt", ".plt.*", ".iplt", nullptr };
    u32 origin = section->in.sh_offset, section_end = origin + section->in.sh_size;
    if (matches_any(section->name, plt_names)) {
        struct piece *piece = begin_piece(l, section);
        piece->is_plt = piece->is_code = true;
        piece->name = section->name;
        piece->rigid = PLT_REASON;
        cut_instructions(l, origin, section_end, section_end);
        return;
    }

    while (origin < section_end) {
        struct piece *piece = begin_piece(l, section);
        u32 declared_end = origin;
        const struct extent *inner = next;
        for (; next < stop && (next->start == origin || next->start < declared_end); next++) {
            declared_end = MAX(declared_end, next->end);
            if (next->start == origin) {
                piece->is_code |= next->is_code;
                piece->is_plt |= next->is_plt;
                piece->name = piece->name ? piece->name : next->name;
            }
        }
        if (piece->is_plt)
            piece->rigid = PLT_REASON;
        piece->is_sized = declared_end > origin;
        u32 end = next < stop ? next->start : section_end;

        /* The FDE of a signal trampoline starts a byte early, in the middle of the padding. */
        for (; inner < next && inner->start <= origin + 1; inner++)
            if (inner->start == origin + 1 && inner->is_code && l->prog->arch->insn_alignment == 1 && !piece->name) {
                piece->name = inner->name;
                add_insn(l, origin++, (struct scanned){ .size = 1 });
                break;
            }
        cut_instructions(l, origin, declared_end > origin ? declared_end : end, end);
        origin = end;
    }
}

static void mark_range(struct lifter *l, u32 start, u32 end, unsigned marks)
{
    for (u32 insn = insn_at(l, start); insn < l->insns.count && l->insns.at[insn].origin < end; insn++)
        mark(l, insn, marks);
}

/* A mapping symbol holds up to the next one, or the end of its section. */
static void read_mapping_symbols(struct lifter *l)
{
    const struct program *prog = l->prog;
    const struct symbol_table *table = &prog->elf.symtab;
    extent_vec extents = {};
    for (u32 i = 1; i < table->count; i++) {
        const char *name = symbol_name(table, &table->at[i]);
        struct extent extent;
        if (is_mapping_symbol(prog, name) && extent_at(prog, prog->symtab[i].at, UINT64_MAX, &extent)) {
            extent.rank = extent.is_code = has_prefix(name, prog->arch->code_mark);
            push(&extents, extent);
        }
    }
    sort(&extents, compare_extents);
    for_each(extent, &extents) {
        u32 end = extent == &last_of(&extents) ? extent->end : MIN(extent->end, extent[1].start);
        mark_range(l, extent->start, end, extent->is_code ? MARK_SAID_CODE : MARK_SAID_DATA);
    }
    free(extents.at);
}

static void label_symbols(struct lifter *l, const struct symbol_table *table, const struct symbol_place *places)
{
    for (u32 i = 1; i < table->count; i++) {
        struct extent extent;
        if (places[i].is_dropped || !extent_at(l->prog, places[i].at, table->at[i].st_size, &extent))
            continue;
        u32 insn = insn_at(l, extent.start);
        mark(l, insn, table == &l->prog->elf.dynsym ? MARK_LABEL | MARK_ESCAPES : MARK_LABEL);
        if (extent.end > extent.start && table->at[i].st_shndx != SHN_UNDEF) {
            u32 after = insn_at(l, extent.end - 1) + 1;
            if (after < piece_of(l, insn)->declared_end)
                mark(l, after, MARK_LABEL);
        }
    }
}

static void count_starts(struct lifter *l, u32 end)
{
    for (u32 i = 1; i <= end / 32; i++)
        l->starts[i].below = l->starts[i - 1].below + __builtin_popcount(l->starts[i - 1].mask);
}

static void index_pieces(struct lifter *l)
{
    u32 stride = 0;
    l->nearby_pieces = allocate(l->insns.count / PIECE_STRIDE + 1, sizeof *l->nearby_pieces);
    for_each(piece, &l->pieces) {
        piece->grows_stack = piece->name && has_prefix(piece->name, "__morestack");
        for (; stride * PIECE_STRIDE <= piece->end; stride++)
            l->nearby_pieces[stride] = piece - l->pieces.at;
    }
}

void find_pieces(struct lifter *l)
{
    struct elf_file *elf = &l->prog->elf;
    u64 code_end = 0, code_size = 0;
    for_each(section, &elf->sections)
        if (section->role == SECTION_CODE) {
            code_end = MAX(code_end, section->in.sh_offset + section->in.sh_size);
            code_size += section->in.sh_size;
        }
    if (!fits_unsigned(code_end, TARGET_ID_BITS))
        refuse("has code beyond the first GiB of the file; split the program");
    warm_heap(code_size * HEAP_PER_BYTE);
    l->starts = allocate(code_end / 32 + 1, sizeof *l->starts);
    reserve(&l->insns, code_size / 4 + 16);
    reserve(&l->scanned, code_size / 4 + 16);

    if (l->prog->arch->find_stubs && !is_unlinked(&l->prog->elf))
        l->prog->arch->find_stubs(l);
    extent_vec extents = declared_extents(l);
    reserve(&extents, 1);
    const struct extent *next = extents.at, *stop = next;
    for_each(entry, &elf->by_address) {
        struct section *section = *entry;
        if (section->role != SECTION_CODE)
            continue;
        while (stop < extents.at + extents.count && stop->start < section->in.sh_offset + section->in.sh_size)
            stop++;
        cut_section(l, section, next, stop);
        next = stop;
    }
    count_starts(l, code_end);
    index_pieces(l);

    read_mapping_symbols(l);
    for_each(extent, &extents) {
        if (extent->is_code && !extent->is_plt)
            mark(l, insn_at(l, extent->start), MARK_ENTRY);
        else if (!extent->is_code)
            mark_range(l, extent->start, extent->end, MARK_SAID_DATA);
    }
    label_symbols(l, &elf->symtab, l->prog->symtab);
    label_symbols(l, &elf->dynsym, l->prog->dynsym);
    free(extents.at);
}
