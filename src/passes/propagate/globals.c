/* What memory holds: constant data, and the variables of sections that no pointer reaches.
 *
 * A symbol's size does not bound an access, so one address that escapes exposes its whole section. Only the sections in
 * which compilers put ordinary variables count, since any other may be a device's registers. */
#include "passes/propagate/propagate.h"

static int compare_cells(const void *left, const void *right)
{
    const struct cell *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->size, b->size);
}

/* The first cell that starts at or after an address. */
static u32 first_from(const cell_vec *cells, u64 address)
{
    return count_while(i, cells->count, cells->at[i].address < address);
}

/* In section 0 unless the target is in data. */
static struct place data_place(const struct program *prog, target to)
{
    const struct place *place = target_place(prog, to);
    return place && !place->block ? *place : (struct place){};
}

static struct cell cell_at(const struct program *prog, struct place place, unsigned size)
{
    u64 address = prog->elf.sections.at[place.section].in.sh_addr + place.offset;
    return (struct cell){ .address = address, .size = size, .section = place.section };
}

static bool is_inside(const struct program *prog, struct cell cell)
{
    const struct section *section = &prog->elf.sections.at[cell.section];
    return cell.address >= section->in.sh_addr && cell.address + cell.size <= input_end(section);
}

static struct value initial_value(const struct propagation *p, struct cell cell)
{
    const struct section *section = &p->prog->elf.sections.at[cell.section];
    if (!cell.size || cell.size > WORD || !is_inside(p->prog, cell))
        return OVERDEFINED;

    const cell_vec *patched = &p->globals.patched;
    target address = 0;
    for (u32 i = first_from(patched, cell.address - MIN(cell.address, 3 * WORD)); i < patched->count; i++) {
        const struct cell *word = &patched->at[i];
        if (word->address >= cell.address + cell.size)
            break;
        if (word->address + word->size <= cell.address)
            continue;
        if (compare_cells(word, &cell) != 0 || !word->value || (address && address != word->value))
            return OVERDEFINED;
        address = word->value;
    }
    if (address)
        return address_value(address);
    if (!section->bytes)
        return number_value(0);
    return number_value(
        load_uint(section->bytes + (cell.address - section->in.sh_addr), cell.size, p->prog->elf.big_endian));
}

bool is_in_constant_data(const struct propagation *p, target to)
{
    return p->globals.is_constant[data_place(p->prog, to).section];
}

struct value read_constant(const struct propagation *p, struct value address, unsigned size)
{
    if (!is_in_constant_data(p, address.data))
        return OVERDEFINED;
    struct place place = data_place(p->prog, address.data);
    place.offset += (i32)(address.data >> 32);
    return initial_value(p, cell_at(p->prog, place, size));
}

u32 global_key(const struct propagation *p, const struct insn *insn)
{
    struct place place = data_place(p->prog, insn->target);
    if (p->globals.section_keys[place.section] == ANYTHING)
        return ANYTHING;
    return p->globals.cells.at[first_from(&p->globals.cells, cell_at(p->prog, place, 0).address)].key;
}

static void escape(struct propagation *p, struct place place)
{
    p->globals.section_keys[place.block ? 0 : place.section] = ANYTHING;
}

static void note_insn(struct propagation *p, const struct function *function, const struct insn *insn)
{
    const struct program *prog = p->prog;
    const struct form *form = form_of(prog, insn);
    struct place place = data_place(prog, insn->target);
    if (p->globals.section_keys[place.section] == ANYTHING)
        return;

    u8 high;
    unsigned access = form->flags & ~FORM_INDEXED;
    bool is_plain = prog->arch->semantics->uses_target(form, &high) && !form->step;
    if (is_plain && field_of(prog->arch, form->field)->part == PART_HIGH) {
        /* Where the low part is sure to be zero, hand-written code may do without it. */
        if (prog->elf.sections.at[place.section].in.sh_addralign >= SMALLEST_PAGE)
            escape(p, place);
        return;
    }
    struct cell cell = cell_at(prog, place, form->width);
    if (is_plain && cell.size && is_inside(prog, cell) &&
        (access == FORM_LOADS || (access == FORM_STORES && !function->rigid)))
        push(&p->globals.cells, cell);
    else
        escape(p, place);
}

static void note_code(struct propagation *p)
{
    for_each_function(function, p->prog)
        for_each_block(block, function)
            for_each_insn(insn, block)
                if (kind_of(insn->target) == TARGET_PLACE)
                    note_insn(p, function, insn);
}

static const Elf64_Rela *loader_relocation(const struct program *prog, const struct data_ref *ref)
{
    const struct section *table = &prog->elf.sections.at[ref->at.section];
    if (ref->at.block || table->in.sh_type != SHT_RELA || ref->at.offset % sizeof(Elf64_Rela))
        return nullptr;
    return relocations_in(&prog->elf, table).at + ref->at.offset / sizeof(Elf64_Rela);
}

static void note_pointers(struct propagation *p)
{
    const struct program *prog = p->prog;
    for_each(ref, &prog->data_refs)
        if (!loader_relocation(prog, ref))
            escape(p, data_place(prog, ref->target));
    for_each(table, &prog->handler_tables) {
        escape(p, data_place(prog, table->personality));
        for_each(type, &table->types)
            escape(p, data_place(prog, *type));
    }
    for (u32 i = 0; i < prog->elf.dynsym.count; i++)
        if (ELF64_ST_TYPE(prog->elf.dynsym.at[i].st_info) != STT_SECTION)
            escape(p, prog->dynsym[i].at);
}

static void add_patched(struct propagation *p, struct place at, unsigned size, target value)
{
    struct globals *globals = &p->globals;
    if (at.block || (!globals->is_constant[at.section] && globals->section_keys[at.section] == ANYTHING))
        return;
    struct cell word = cell_at(p->prog, at, size);
    word.value = kind_of(value) == TARGET_TABLE ? 0 : value;
    push(&globals->patched, word);
}

/* The reference for a relocation's offset is followed by the one for its addend. Other kinds of relocation may fill a
 * descriptor of up to three words. */
static void find_patched(struct propagation *p)
{
    const struct program *prog = p->prog;
    for_each(ref, &prog->data_refs) {
        const Elf64_Rela *rela = loader_relocation(prog, ref);
        if (!rela)
            add_patched(p, ref->at, word_size(ref->field), ref->field == FIELD_ABS64 ? ref->target : 0);
        else if (ELF64_R_TYPE(rela->r_info) == prog->arch->relative_reloc)
            add_patched(p, data_place(prog, ref->target), WORD, ref[1].target);
        else
            add_patched(p, data_place(prog, ref->target), 3 * WORD, 0);
    }
    for_each(table, &prog->tables)
        for (u32 i = 0; table->width && i < table->targets.count; i++) {
            struct place at = table->at;
            at.offset += (i64)i * table->width;
            add_patched(p, at, table->width, 0);
        }
    sort(&p->globals.patched, compare_cells);
}

/* Cells that overlap hold anything. */
static void give_keys(struct propagation *p)
{
    cell_vec *cells = &p->globals.cells;
    sort(cells, compare_cells);
    u32 count = 0;
    for_each(cell, cells)
        if (!count || compare_cells(cell, &cells->at[count - 1]) != 0)
            cells->at[count++] = *cell;
    cells->count = count;

    u64 covered = 0;
    for_each(cell, cells) {
        u64 end = cell->address + cell->size;
        bool overlaps = cell->address < covered || (cell < &last_of(cells) && cell[1].address < end);
        covered = MAX(covered, end);
        u32 section_key = p->globals.section_keys[cell->section];
        if (section_key == ANYTHING)
            continue;
        cell->key = new_key(&p->solver);
        raise_key(&p->solver, cell->key, overlaps ? OVERDEFINED : initial_value(p, *cell));
        add_copy(&p->solver, ALWAYS, section_key, cell->key);
    }
}

void find_globals(struct propagation *p)
{
    static const char *const ordinary[] = { ".data", ".bss", ".data.rel.ro", ".got", ".toc", nullptr };
    const struct elf_file *elf = &p->prog->elf;
    struct globals *globals = &p->globals;
    globals->section_keys = allocate(elf->sections.count, sizeof *globals->section_keys);
    globals->is_constant = allocate(elf->sections.count, sizeof *globals->is_constant);
    for_each(section, &elf->sections) {
        globals->is_constant[section->index] = is_read_only(elf, section);
        if (is_allocated(section) && matches_any(section->name, ordinary))
            globals->section_keys[section->index] = new_key(&p->solver);
    }
    note_pointers(p);
    note_code(p);
    find_patched(p);
    give_keys(p);
}

void free_globals(struct globals *globals)
{
    free(globals->section_keys);
    free(globals->is_constant);
    free(globals->cells.at);
    free(globals->patched.at);
}
