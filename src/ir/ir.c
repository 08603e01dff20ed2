#include "ir/ir.h"

#include "arch.h"
#include "ir/unwind.h"
#include "support/bitset.h"
#include "support/parallel.h"

/* Each form has a cache line to itself. */
static void widen_forms(void *context, u32 limit)
{
    struct program *prog = context;
    struct form *old = prog->forms.at;
    prog->forms.at = allocate_lines(prog->forms.capacity = limit, sizeof *old);
    if (old)
        memcpy(prog->forms.at, old, prog->forms.count * sizeof *old);
    retire(old);
    reserve(&prog->gists, limit);
    reserve(&prog->form_hashes, limit);
}

void init_program(struct program *prog)
{
    /* Id 0 means "none" everywhere. */
    push(&prog->blocks, nullptr);
    widen_forms(prog, 1);
    push(&prog->forms, (struct form){});
    push(&prog->gists, (struct gist){});
    push(&prog->form_hashes, 0);
    push(&prog->place_blocks, 0);
    push(&prog->row_needs, NO_REGS);
    push(&prog->regions, (struct region){});
    push(&prog->handler_tables, (struct handler_table){});
}

struct form_key {
    u8 size, field, is_data;
    u8 bytes[MAX_INSN_SIZE];
};

static u32 intern_key(struct program *prog, const struct form_key *key)
{
    size_t key_size = MAX(offsetof(struct form_key, bytes) + key->size, sizeof(u64));
    u32 id = find_interned(&prog->form_ids, key, key_size);
    if (id)
        return id;
    struct form form = { .size = key->size, .field = key->field, .base = NO_REG, .dest = NO_REG };
    memcpy(form.bytes, key->bytes, key->size);
    if (key->is_data)
        form.kind = INSN_DATA;
    else
        prog->arch->describe(&form);

    u32 next = begin_adding(&prog->form_ids, widen_forms, prog);
    prog->forms.at[next] = form;
    prog->gists.at[next] = (struct gist){ form.size,
                                          form.kind,
                                          form.field,
                                          form.flags,
                                          is_terminator(&form),
                                          is_call(&form),
                                          may_throw(prog, &form),
                                          has_reg(form.writes, prog->arch->stack_pointer) };
    prog->form_hashes.at[next] = hash_bytes(key, key_size);
    id = intern(&prog->form_ids, key, key_size);
    prog->forms.count = prog->gists.count = prog->form_hashes.count = prog->form_ids.entries.count + 1;
    end_adding();
    return id;
}

u32 intern_form(struct program *prog, const u8 *bytes, size_t size, unsigned field)
{
    struct form_key key = { .size = size, .field = field };
    memcpy(key.bytes, bytes, size);
    if (field)
        prog->arch->write_field(field, &(struct spot){ key.bytes, size, .big_endian = prog->elf.big_endian }, 0);
    return intern_key(prog, &key);
}

u32 intern_data(struct program *prog, const u8 *bytes, size_t size)
{
    struct form_key key = { .size = size, .is_data = true };
    memcpy(key.bytes, bytes, size);
    return intern_key(prog, &key);
}

target place_target(struct program *prog, struct place place)
{
    if (place.block && !place.offset)
        return place.block;
    u32 id = intern(&prog->places, &place, sizeof place);
    if (id == prog->place_blocks.count)
        push(&prog->place_blocks, place.block);
    return make_target(TARGET_PLACE, id);
}

struct place input_place(const struct program *prog, u64 address)
{
    const struct section *section = section_before(&prog->elf, address);
    bool is_loaded = section && address <= input_end(section);
    if (section && !is_loaded)
        for_each(segment, &prog->elf.segments)
            is_loaded |= segment->p_type == PT_LOAD && address - segment->p_vaddr <= segment->p_memsz;
    if (!is_loaded)
        return (struct place){ .offset = (i64)address };
    return (struct place){ .section = section->index, .offset = (i64)(address - section->in.sh_addr) };
}

target origin_target(const struct program *prog, struct place place)
{
    const struct section *section = &prog->elf.sections.at[place.section];
    bool is_in_code = section->role == SECTION_CODE && (u64)place.offset < section->in.sh_size;
    return is_in_code ? make_target(TARGET_ORIGIN, section->in.sh_offset + place.offset) : 0;
}

target input_target(struct program *prog, struct place place)
{
    target origin = origin_target(prog, place);
    return origin ? origin : place_target(prog, place);
}

struct function *new_function(struct program *prog, struct section *section, enum function_kind kind)
{
    struct function *function = arena_allocate(&prog->function_arena, sizeof *function);
    *function = (struct function){ .section = section, .id = prog->function_count++, .kind = kind };
    return function;
}

struct block *new_block(struct program *prog, struct function *function, struct block *previous)
{
    static struct insn no_insns[1];
    struct block **link = previous ? &previous->next : &function->first;
    struct block *block = arena_allocate(&prog->block_arena, sizeof *block);
    *block = (struct block){ .insns = no_insns, .next = *link, .function = function, .id = prog->blocks.count };
    push(&prog->blocks, block);
    return *link = block;
}

struct block *last_block(const struct function *function)
{
    struct block *block = function->first;
    while (block->next)
        block = block->next;
    return block;
}

u64 place_address(const struct program *prog, struct place place)
{
    if (place.block)
        return prog->blocks.at[place.block]->address + place.offset;
    const struct section *section = &prog->elf.sections.at[place.section];
    if (section->gaps.count)
        return section->address + place.offset - (u64)gaps_before(section, place.offset) * section->gap_size;
    if (!is_rebuilt(section) || place.offset < 0)
        return section->address + place.offset;
    if ((u64)place.offset >= section->in.sh_size)
        return section->address + section->size + (place.offset - section->in.sh_size);

    /* Start-up code registers the FDEs from a point inside .eh_frame; it now gets them all. */
    return section->address;
}

u64 address_of(const struct program *prog, target to)
{
    assert(kind_of(to) != TARGET_ORIGIN);
    if (kind_of(to) == TARGET_TABLE)
        return place_address(prog, target_table(prog, to)->at);
    if (kind_of(to) == TARGET_PLACE)
        return place_address(prog, *target_place(prog, to));
    return to ? prog->blocks.at[to]->address : 0;
}

target slot_contents(const struct program *prog, target slot)
{
    const struct known_slot *known = nullptr;
    if (prog->known_slots.count)
        known = bsearch(&slot, prog->known_slots.at, prog->known_slots.count, sizeof *known, compare_u32);
    return known ? known->holds : 0;
}

u64 *find_placed_blocks(const struct program *prog)
{
    u64 *placed = new_bitset(prog->blocks.count);
    for_each_function(function, prog)
        for_each_block(block, function)
            set_bit(placed, block->id);
    return placed;
}

struct function **find_last_functions(const struct program *prog)
{
    struct function **last = allocate(prog->elf.sections.count, sizeof(struct function *));
    for_each_function(function, prog)
        last[function->section->index] = function;
    return last;
}

i64 size_of_insns(const struct program *prog, const struct insn *insns, u32 count)
{
    i64 size = 0;
    for (u32 i = 0; i < count; i++)
        size += gist_of(prog, &insns[i]).size;
    return size;
}

u64 block_size(const struct program *prog, const struct block *block)
{
    return size_of_insns(prog, block->insns, block->count);
}

u64 function_size(const struct program *prog, const struct function *function)
{
    u64 size = 0;
    for_each_block(block, function)
        size += block_size(prog, block);
    return size;
}

u64 code_size(const struct program *prog)
{
    u64 size = 0;
    for_each_function(function, prog)
        size += function_size(prog, function);
    return size;
}
