/* Removes the PLT entries and GOT slots that nothing names any more, with their dynamic relocations.
 *
 * Unlike other data, a GOT has bounds that we know: the linker makes each slot by itself, and every use names it. */
#include "arch.h"
#include "ir/unwind.h"
#include "passes/prune/prune.h"
#include "passes/tidy.h"
#include "support/bitset.h"

struct slot {
    u32 uses;
    u32 relocs;           /* How many change it. */
    struct place reloc;   /* The last of them. */
    bool is_import : 1;   /* That one binds a PLT entry. */
    bool is_relative : 1; /* That one only adds the load address. */
    bool is_gone : 1;
    target first_value; /* Where it leads until it is bound. */
};

struct sweeper {
    struct pass_run *run;
    struct program *prog;
    struct slot **slots; /* By section, and then by word; null unless the section is a GOT. */
    u32 *block_uses;
    u64 *kept;
};

static struct slot *slot_at(const struct sweeper *s, const struct place *place)
{
    bool is_slot = place && !place->block && s->slots[place->section] &&
                   (u64)place->offset < s->prog->elf.sections.at[place->section].in.sh_size;
    return is_slot ? &s->slots[place->section][place->offset / WORD] : nullptr;
}

static void note_use(struct sweeper *s, target to)
{
    struct slot *slot = slot_at(s, target_place(s->prog, to));
    if (slot)
        slot->uses++;
    s->block_uses[id_holding(s->prog, to)]++;
}

static void note_reloc(struct sweeper *s, struct slot *slot, struct place at)
{
    const struct elf_file *elf = &s->prog->elf;
    const struct section *table = &elf->sections.at[at.section];
    u64 info = load_uint(table->bytes + at.offset + offsetof(Elf64_Rela, r_info), WORD, elf->big_endian);
    slot->relocs++;
    slot->reloc = at;
    slot->is_import = ELF64_R_TYPE(info) == s->prog->arch->import_reloc;
    slot->is_relative = ELF64_R_TYPE(info) == s->prog->arch->relative_reloc;
}

static void note_data_ref(struct sweeper *s, const struct data_ref *ref)
{
    const struct section *section = &s->prog->elf.sections.at[ref->at.section];
    struct slot *named = slot_at(s, target_place(s->prog, ref->target)), *holder = slot_at(s, &ref->at);
    if (named && !ref->at.block && section->in.sh_type == SHT_RELA && ref->at.offset % sizeof(Elf64_Rela) == 0)
        note_reloc(s, named, ref->at);
    else
        note_use(s, ref->target);
    if (holder)
        holder->first_value = ref->target;
}

static void count_uses(struct sweeper *s)
{
    const struct program *prog = s->prog;
    for_each_function(function, prog)
        for_each_block(block, function) {
            set_bit(s->kept, block->id);
            for_each_insn(insn, block)
                if (insn->target)
                    note_use(s, insn->target);
        }
    for_each(ref, &prog->data_refs)
        note_data_ref(s, ref);
    for_each(table, &prog->handler_tables) {
        note_use(s, table->personality);
        for_each(type, &table->types)
            note_use(s, *type);
    }
    for (u32 i = 0; i < prog->elf.dynsym.count; i++)
        s->block_uses[prog->dynsym[i].at.block]++;
    note_use(s, prog->anchor);
}

static void cut_out(struct program *prog, struct place place, u32 size)
{
    struct section *section = &prog->elf.sections.at[place.section];
    push(&section->gaps, place.offset);
    section->gap_size = size;
    section->size -= size;
}

/* Lowers a size or a count in the dynamic section, if the table that it measures holds the relocation. */
static void shorten_table(const struct elf_file *elf, u64 reloc, i64 start_tag, i64 size_tag, u64 unit)
{
    u8 *start = dynamic_field(elf, start_tag), *size = dynamic_field(elf, size_tag);
    if (!start || !size)
        return;
    u64 old = load_uint(size, WORD, elf->big_endian);
    if (reloc - load_uint(start, WORD, elf->big_endian) < old * (sizeof(Elf64_Rela) / unit))
        store_uint(size, WORD, elf->big_endian, old - unit);
}

static void remove_slot(struct program *prog, struct slot *slot, struct place place)
{
    slot->is_gone = true;
    cut_out(prog, place, WORD);
}

/* The slot through which a PLT entry leaves, and how often the entry names it. */
static const struct place *slot_of_entry(const struct sweeper *s, const struct block *entry, u32 *uses)
{
    const struct place *place = nullptr;
    *uses = 0;
    for_each_insn(insn, entry)
        if (slot_at(s, target_place(s->prog, insn->target))) {
            *uses += !place || place == target_place(s->prog, insn->target);
            place = target_place(s->prog, insn->target);
        }
    return place;
}

/* An entry ends with its padding, and with any part to which its slot leads at first. */
static void remove_entry(struct sweeper *s, const struct block *entry)
{
    const struct program *prog = s->prog;
    u32 uses, ignored;
    const struct place *place = slot_of_entry(s, entry, &uses);
    struct slot *slot = slot_at(s, place);
    if (!slot || !slot->is_import || slot->relocs != 1 || slot->uses != uses || s->block_uses[entry->id])
        return;
    u64 size = block_size(prog, entry);
    const struct block *end = entry->next;
    for (; end && s->block_uses[end->id] == (end->id == slot->first_value) && !slot_of_entry(s, end, &ignored);
         end = end->next)
        size += block_size(prog, end);
    if (size % prog->arch->plt_unit || !may_change(s->run, "PLT entry"))
        return;
    for (const struct block *block = entry; block != end; block = block->next)
        clear_bit(s->kept, block->id);
    if (!prog->arch->numbers_imports)
        remove_slot(s->prog, slot, *place);
}

static void remove_entries(struct sweeper *s, const struct function *plt)
{
    for (const struct block *before = nullptr, *block = plt->first; block; before = block, block = block->next)
        if (before && (!fall_through(s->prog, before) || form_of(s->prog, last_insn(before))->kind == INSN_NOP))
            remove_entry(s, block);
}

static void remove_known_slots(struct sweeper *s)
{
    struct program *prog = s->prog;
    u32 kept = 0;
    for_each(known, &prog->known_slots) {
        const struct place *place = target_place(prog, known->slot);
        struct slot *slot = slot_at(s, place);
        if (slot && !slot->uses && slot->relocs == slot->is_relative && place->offset % WORD == 0 &&
            may_change(s->run, "GOT slot"))
            remove_slot(s->prog, slot, *place);
        else
            prog->known_slots.at[kept++] = *known;
    }
    prog->known_slots.count = kept;
}

/* Goes from the last to the first, so that each relocation is still where the dynamic section says. */
static void remove_relocs(struct sweeper *s)
{
    struct elf_file *elf = &s->prog->elf;
    vec(u64) addresses = {};
    for_each(section, &elf->sections)
        for (u64 i = 0; s->slots[section->index] && i < section->in.sh_size / WORD; i++) {
            const struct slot *slot = &s->slots[section->index][i];
            if (slot->is_gone && slot->relocs) {
                const struct section *table = &elf->sections.at[slot->reloc.section];
                push(&addresses, table->in.sh_addr + slot->reloc.offset);
                cut_out(s->prog, slot->reloc, sizeof(Elf64_Rela));
            }
        }
    sort(&addresses, compare_u64);
    while (addresses.count) {
        u64 address = pop(&addresses);
        shorten_table(elf, address, DT_RELA, DT_RELASZ, sizeof(Elf64_Rela));
        shorten_table(elf, address, DT_RELA, DT_RELACOUNT, 1);
        shorten_table(elf, address, DT_JMPREL, DT_PLTRELSZ, sizeof(Elf64_Rela));
    }
    free(addresses.at);
    for_each(section, &elf->sections)
        sort(&section->gaps, compare_u64);
}

static bool is_cut_out(const struct program *prog, struct place place)
{
    const struct section *section = &prog->elf.sections.at[place.section];
    return !place.block && section->gaps.count &&
           gaps_before(section, place.offset + 1) > gaps_before(section, place.offset + 1 - section->gap_size);
}

static void forget_words(struct sweeper *s)
{
    struct program *prog = s->prog;
    u32 kept = 0;
    for_each(ref, &prog->data_refs) {
        const struct block *to = block_holding(prog, ref->target);
        if (!is_cut_out(prog, ref->at) && (!to || test_bit(s->kept, to->id)))
            prog->data_refs.at[kept++] = *ref;
    }
    prog->data_refs.count = kept;
    kept = 0;
    for_each(place, &prog->packed_relocs)
        if (!is_cut_out(prog, *place))
            prog->packed_relocs.at[kept++] = *place;
    prog->packed_relocs.count = kept;
}

/* Once a table has gaps, the dynamic section no longer measures it as the input did. */
static bool has_gaps(const struct elf_file *elf)
{
    for_each(section, &elf->sections)
        if (section->gaps.count)
            return true;
    return false;
}

bool remove_unused_slots(struct pass_run *run)
{
    struct program *prog = run->prog;
    if (!prog->arch->plt_unit || is_unlinked(&prog->elf) || prog->has_slot_offsets || has_gaps(&prog->elf))
        return false;
    struct sweeper s = { run, prog, allocate(prog->elf.sections.count, sizeof(void *)),
                         allocate(prog->blocks.count, sizeof(u32)), new_bitset(prog->blocks.count) };
    for_each(section, &prog->elf.sections)
        if (is_allocated(section) && matches_any(section->name, (const char *[]){ ".got", ".got.plt", nullptr }))
            s.slots[section->index] = allocate(section->in.sh_size / WORD + 1, sizeof(struct slot));
    u64 changes = run->tally->changes;
    count_uses(&s);
    for_each_function(function, prog)
        if (function->kind == FUNCTION_PLT)
            remove_entries(&s, function);
    remove_known_slots(&s);
    bool has_changed = changes != run->tally->changes;
    if (has_changed) {
        remove_relocs(&s);
        forget_words(&s);
        remove_blocks(prog, s.kept);
    }
    for_each(section, &prog->elf.sections)
        free(s.slots[section->index]);
    free(s.slots);
    free(s.block_uses);
    free(s.kept);
    return has_changed;
}
