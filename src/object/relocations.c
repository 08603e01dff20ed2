/* An instruction takes the relocations of an equal one of the input, wherever a pass has put it. The back end names
 * a type for one that a pass has changed. A word of data keeps its own, and the bytes tell where it now points. */
#include "object/relocations.h"

#include "layout/layout.h"
#include "lift/fill.h"
#include "support/diag.h"

/* A relocated instruction of the input. */
struct model {
    u32 origin, form;
    target target;
    u32 first, end; /* Its relocations. */
    u64 address, meaning;
};

struct relocator {
    struct program *prog;
    const struct address_map *map;
    vec(Elf64_Rela) relas;    /* Those in code, in order of address. */
    vec(struct model) models; /* In order of origin. */
    struct interner likeness_ids;
    u32_vec likenesses;      /* By id - 1: a model. */
    struct section **tables; /* By section. */
};

/* Instructions with one target are alike if they have the same form, or less so, the same field. */
struct likeness {
    u32 form, field;
    target target;
};

/* The address that a target stands for; 0 if only the linker knows. */
static u64 meaning_of(const struct program *prog, target to)
{
    const struct place *place = target_place(prog, to);
    const struct section *externals = prog->elf.externals;
    if (place && externals && place->section == externals->index)
        return load_uint(externals->bytes + place->offset, SLOT_SIZE, prog->elf.big_endian);
    return kind_of(to) == TARGET_TABLE ? 0 : address_of(prog, to);
}

static void note_likeness(struct relocator *r, struct likeness likeness)
{
    if (intern(&r->likeness_ids, &likeness, sizeof likeness) > r->likenesses.count)
        push(&r->likenesses, r->models.count - 1);
}

static void study_block(struct relocator *r, const struct block *block, u32 *next)
{
    u64 address = block->address;
    for_each_insn(insn, block) {
        const struct form *form = form_of(r->prog, insn);
        while (*next < r->relas.count && r->relas.at[*next].r_offset < address)
            ++*next;
        struct model model = { insn->origin, insn->form, insn->target, *next, .address = address };
        address += form->size;
        while (*next < r->relas.count && r->relas.at[*next].r_offset < address)
            ++*next;
        if (*next == model.first)
            continue;
        model.end = *next;
        model.meaning = meaning_of(r->prog, insn->target);
        push(&r->models, model);
        if (form->field) {
            note_likeness(r, (struct likeness){ insn->form, form->field, insn->target });
            note_likeness(r, (struct likeness){ 0, form->field, insn->target });
        }
    }
}

struct relocator *study_relocations(struct program *prog)
{
    const struct elf_file *elf = &prog->elf;
    struct relocator *r = allocate(1, sizeof *r);
    r->prog = prog;
    for_each(table, &elf->sections) {
        if (table->role != SECTION_EVIDENCE || elf->sections.at[table->in.sh_info].role != SECTION_CODE)
            continue;
        struct relocations relocations = relocations_in(elf, table);
        for_each(rela, &relocations)
            push(&r->relas, *rela);
    }
    sort_relocations(r->relas.at, r->relas.count);
    u32 next = 0;
    for_each_function(function, prog)
        for_each_block(block, function)
            study_block(r, block, &next);
    return r;
}

void keep_relocation_sections(struct elf_file *elf)
{
    for (u32 i = 1, count = elf->sections.count; i < count; i++) {
        const struct section *section = &elf->sections.at[i];
        if (section->role == SECTION_EVIDENCE || !section->words.count || relocations_for(elf, section))
            continue;
        char *name = allocate(strlen(section->name) + sizeof ".rela", 1);
        stpcpy(stpcpy(name, ".rela"), section->name);
        add_section(elf, name,
                    (Elf64_Shdr){ .sh_type = SHT_RELA,
                                  .sh_flags = SHF_INFO_LINK,
                                  .sh_link = elf->symtab.section->index,
                                  .sh_info = i,
                                  .sh_addralign = 8,
                                  .sh_entsize = sizeof(Elf64_Rela) },
                    SECTION_EVIDENCE);
    }
    for_each(table, &elf->sections)
        if (table->role == SECTION_EVIDENCE && !is_dropped(&elf->sections.at[table->in.sh_info]))
            table->role = SECTION_COPIED;
}

/* A symbol of the output, and an addend. */
struct reference {
    u32 symbol;
    i64 addend;
};

static void add_rela(struct relocator *r, const struct section *section, u64 address, u32 type, struct reference to)
{
    struct section *table = r->tables[section->index];
    if (!table)
        refuse("%s would need relocations, and has none; leave it as it is", section->name);
    write_uint(&table->output, 8, address - (is_unlinked(&r->prog->elf) ? section->address : 0));
    write_uint(&table->output, 8, ELF64_R_INFO(to.symbol, type));
    write_uint(&table->output, 8, to.addend);
}

static struct reference same_symbol(const struct program *prog, u32 index, i64 addend)
{
    const Elf64_Sym *symbol = &prog->elf.symtab.at[index];
    const struct section *section = symbol_section(&prog->elf, symbol);
    if (prog->symtab[index].new_index || !section->index)
        return (struct reference){ prog->symtab[index].new_index, addend };
    bool has_value = ELF64_ST_TYPE(symbol->st_info) != STT_SECTION;
    return (struct reference){ section->symbol,
                               addend + (i64)(has_value ? symbol->st_value - section->in.sh_addr : 0) };
}

static struct reference reference_to(const struct program *prog, u64 address, i64 bias)
{
    const struct elf_file *elf = &prog->elf;
    const struct section *section = new_section_before(elf, address);
    if (!section)
        return (struct reference){ 0, (i64)address - bias };
    if (section != elf->externals)
        return (struct reference){ section->symbol, (i64)(address - section->address) - bias };
    const struct external *external = external_at(elf, address - section->address);
    return same_symbol(prog, external->symbol, external->addend - bias);
}

/* What the relocation must now name, given that what lay at `from` is at `to`. */
static struct reference follow(const struct relocator *r, const Elf64_Rela *rela, i64 bias, u64 from, u64 to)
{
    const struct program *prog = r->prog;
    u32 index = ELF64_R_SYM(rela->r_info);
    const Elf64_Sym *symbol = &prog->elf.symtab.at[index];
    const struct section *section = symbol_section(&prog->elf, symbol);
    u64 base = ELF64_ST_TYPE(symbol->st_info) == STT_SECTION ? section->in.sh_addr : symbol->st_value;
    u64 meant = base + rela->r_addend + bias;
    bool is_named = prog->symtab[index].new_index &&
                    (meant == base || meant != from || (is_unlinked(&prog->elf) && !is_settled(&prog->elf, symbol)));
    if (is_named || !is_rebuilt(section) || !is_allocated(section))
        return same_symbol(prog, index, rela->r_addend);
    return reference_to(prog, meant == from ? to : map_address(r->map, meant), bias);
}

/* `bytes` are those of the output. */
static void move_word(struct relocator *r, const struct section *section, const Elf64_Rela *rela, struct reloc_use use,
                      struct spot spot)
{
    const struct program *prog = r->prog;
    const Elf64_Sym *symbol = &prog->elf.symtab.at[ELF64_R_SYM(rela->r_info)];
    const struct section *named = symbol_section(&prog->elf, symbol);
    u64 from = 0, to = 0;
    if (is_word_field(use.field)) {
        spot.size = word_size(use.field);
        to = read_address(prog->arch, use.field, &spot);
        bool is_plain = is_unlinked(&prog->elf)
                            ? is_settled_word(&prog->elf, rela, use)
                            : use.role == RELOC_DIRECT && ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC;
        if (is_plain && to)
            from =
                rela->r_addend + (ELF64_ST_TYPE(symbol->st_info) == STT_SECTION ? named->in.sh_addr : symbol->st_value);
        if (is_unlinked(&prog->elf) && !(section->in.sh_flags & SHF_COMPRESSED))
            memset(spot.bytes, 0, spot.size);
    }
    struct reference reference = follow(r, rela, 0, from, to);

    /* An entry of a jump table counts from the table, and so may name an address past the section's end. */
    if (from && named->role == SECTION_CODE && rela->r_addend && is_unlinked(&prog->elf))
        reference = (struct reference){ named->symbol, (i64)(to - named->address) };
    add_rela(r, section, spot.address, ELF64_R_TYPE(rela->r_info), reference);
}

static struct reloc_use use_in(const struct program *prog, u32 type, const u8 *insn, size_t size, size_t offset)
{
    return prog->arch->classify_reloc(&(struct reloc_site){ type, insn, size, offset, 0 });
}

static struct reloc_use use_of(const struct relocator *r, const struct model *model, const Elf64_Rela *rela)
{
    return use_in(r->prog, ELF64_R_TYPE(rela->r_info), r->prog->elf.image + model->origin,
                  r->prog->forms.at[model->form].size, rela->r_offset - model->address);
}

static void copy_model(struct relocator *r, const struct section *section, const struct insn *insn, u64 address,
                       const struct model *model)
{
    for (const Elf64_Rela *rela = r->relas.at + model->first; rela < r->relas.at + model->end; rela++) {
        struct reloc_use use = use_of(r, model, rela);
        u64 at = address + (rela->r_offset - model->address);
        if (is_word_field(use.field))
            move_word(r, section, rela, use,
                      (struct spot){ section->output.at + (at - section->address), 0, at, 0, r->prog->elf.big_endian });
        else
            add_rela(r, section, at, ELF64_R_TYPE(rela->r_info),
                     follow(r, rela, use.bias, model->meaning, meaning_of(r->prog, insn->target)));
    }
}

static const struct model *model_like(const struct relocator *r, struct likeness likeness)
{
    u32 id = find_interned(&r->likeness_ids, &likeness, sizeof likeness);
    return id ? &r->models.at[r->likenesses.at[id - 1]] : nullptr;
}

static const struct model *equal_model(const struct relocator *r, const struct insn *insn)
{
    const struct model *own =
        r->models.count ? bsearch(&insn->origin, r->models.at, r->models.count, sizeof *own, compare_u32) : nullptr;
    if (own && own->form == insn->form && own->target == insn->target)
        return own;
    return model_like(r, (struct likeness){ insn->form, form_of(r->prog, insn)->field, insn->target });
}

static void relocate_changed(struct relocator *r, const struct section *section, const struct insn *insn, u64 address)
{
    const struct program *prog = r->prog;
    const struct form *form = form_of(prog, insn);
    const struct model *model = model_like(r, (struct likeness){ 0, form->field, insn->target });
    const Elf64_Rela *old = model ? &r->relas.at[model->first] : nullptr;
    struct new_reloc new = prog->arch->reloc_for(form, old ? ELF64_R_TYPE(old->r_info) : 0);
    const struct place *place = target_place(prog, insn->target);
    bool is_external = place && &prog->elf.sections.at[place->section] == prog->elf.externals;
    const struct block *block = block_holding(prog, insn->target);
    if (is_unlinked(&prog->elf) &&
        (!new.type || (!old && is_external) || (block && block->function->section != section)))
        refuse("no relocation describes a new instruction in %s; try --skip-pass, or leave it as it is", section->name);
    if (!new.type)
        return;

    i64 bias = field_of(prog->arch, form->field)->origin == FROM_NEXT_PC ? form->size - new.offset : 0;
    u64 meaning = meaning_of(prog, insn->target);
    i64 old_bias = old ? use_of(r, model, old).bias : 0;
    struct reference to = old ? follow(r, old, old_bias, model->meaning, meaning) : reference_to(prog, meaning, 0);
    to.addend += old_bias - bias;
    add_rela(r, section, address + new.offset, new.type, to);
}

static void relocate_block(struct relocator *r, const struct block *block)
{
    const struct program *prog = r->prog;
    const struct section *section = block->function->section;
    u64 address = block->address;
    for_each_insn(insn, block) {
        const struct model *model = equal_model(r, insn);
        bool is_local = form_of(prog, insn)->field && is_within_section(prog, block, insn);
        if (model && !(is_local && is_unlinked(&prog->elf)))
            copy_model(r, section, insn, address, model);
        else if (form_of(prog, insn)->field && !is_local && r->tables[section->index])
            relocate_changed(r, section, insn, address);
        else if (form_of(prog, insn)->field && !is_local && is_unlinked(&prog->elf))
            add_rela(r, section, address, 0, (struct reference){});
        address += form_of(prog, insn)->size;
    }
}

static void relocate_copied(struct relocator *r, const struct section *section, const struct section *table)
{
    struct relocations relocations = relocations_in(&r->prog->elf, table);
    bool is_plain = section->bytes && !(section->in.sh_flags & SHF_COMPRESSED) && !has_prefix(section->name, ".zdebug");
    for_each(rela, &relocations) {
        u64 offset = rela->r_offset - section->in.sh_addr;
        struct reloc_use use = use_in(r->prog, ELF64_R_TYPE(rela->r_info), nullptr, 0, 0);
        if (!is_plain || !is_word_field(use.field) || offset > section->size ||
            word_size(use.field) > section->size - offset)
            use.field = FIELD_NONE;
        if (ELF64_R_SYM(rela->r_info) < r->prog->elf.symtab.count)
            move_word(r, section, rela, use,
                      (struct spot){ use.field ? section->bytes + offset : nullptr, 0, section->address + offset, 0,
                                     r->prog->elf.big_endian });
    }
}

static void relocate_rebuilt(struct relocator *r, const struct section *section)
{
    const struct program *prog = r->prog;
    for_each(word, &section->words) {
        u64 address = section->address + word->offset;
        if (word->original) {
            add_rela(r, section, address, ELF64_R_TYPE(word->original->r_info),
                     same_symbol(prog, ELF64_R_SYM(word->original->r_info), word->original->r_addend));
        } else if (word->section || word->value) {
            struct reference to = { prog->elf.sections.at[word->section].symbol, (i64)word->value };
            add_rela(r, section, address, prog->arch->reloc_for(&(struct form){ .field = word->field }, 0).type,
                     word->section ? to : reference_to(prog, word->value, 0));
        }
        if (is_unlinked(&prog->elf) && is_allocated(section))
            memset(section->output.at + word->offset, 0, word_size(word->field));
    }
}

void write_relocations(struct relocator *r, const struct address_map *map)
{
    struct elf_file *elf = &r->prog->elf;
    r->map = map;
    r->tables = allocate(elf->sections.count, sizeof(struct section *));
    for_each(table, &elf->sections) {
        if (table->in.sh_type != SHT_RELA || is_allocated(table) || is_dropped(table))
            continue;
        const struct section *section = &elf->sections.at[table->in.sh_info];
        r->tables[section->index] = table;
        if (section->role != SECTION_CODE && (is_rebuilt(section) || section->output.at || !section->size))
            relocate_rebuilt(r, section);
        else if (section->role != SECTION_CODE)
            relocate_copied(r, section, table);
    }
    for_each_function(function, r->prog)
        for (const struct block *block = function->first; block && function->kind != FUNCTION_PLT; block = block->next)
            relocate_block(r, block);
    for_each(table, &elf->sections)
        if (table->in.sh_type == SHT_RELA && !is_allocated(table))
            table->size = table->output.count;

    free(r->relas.at);
    free(r->models.at);
    free_interner(&r->likeness_ids);
    free(r->likenesses.at);
    free(r->tables);
    free(r);
}
