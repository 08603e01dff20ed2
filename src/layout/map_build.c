/* Builds the address map from the origins of the instructions.
 *
 * Where the origins in a block do not rise, instructions have changed places. At such a point some have run that had
 * not run in the input, and some have yet to; if one of those is a store, memory is stale. */
#include "arch.h"
#include "ir/history.h"
#include "layout/map.h"
#include "support/bitset.h"

/* One instruction of the block at hand. */
struct step {
    u64 origin, site; /* As in a stand-in; 0 if it has none. */
    bool continues;
    struct range input;
    const struct replaced *replaced;
    bool stores, has_stale_memory;
};

struct builder {
    struct address_map *map;
    const struct program *prog;
    const struct function *function;
    vec(struct step) steps;
    u64 site;        /* Of the last instruction. */
    u32 last_origin; /* Of the block before. */
    u32 next_shared;
};

static const struct section *section_of_origin(const struct builder *b, u32 origin)
{
    const struct section *own = b->function->section;
    if (origin - own->in.sh_offset < own->in.sh_size)
        return own;
    for_each(section, &b->prog->elf.sections)
        if (section->role == SECTION_CODE && origin - section->in.sh_offset < section->in.sh_size)
            return section;
    return nullptr;
}

/* Where the input has the instruction. */
static struct range input_of(const struct builder *b, u32 origin)
{
    const struct section *section = section_of_origin(b, origin);
    if (!section)
        return (struct range){};
    u8 field;
    u64 start = section->in.sh_addr + origin - section->in.sh_offset;
    return (struct range){ start, start + b->prog->arch->measure(b->prog->elf.image + origin,
                                                                 input_end(section) - start, &field) };
}

static struct step step_for(const struct builder *b, const struct insn *insn)
{
    const struct form *form = form_of(b->prog, insn);
    struct step step = { .input = input_of(b, insn->origin), .replaced = replaced_by(b->prog, insn->origin) };
    step.origin = step.site = step.input.start;
    step.stores = (form->flags & FORM_STORES) || (step.replaced && step.replaced->stores);
    if (form->kind == INSN_DATA)
        step.input.end = step.origin + form->size;
    if (step.replaced) {
        step.origin = step.site = input_of(b, step.replaced->start).start;
        step.input = (struct range){ input_of(b, step.replaced->first).start, input_of(b, step.replaced->last).end };
        if (step.replaced->calls == 1 && !ends_block(form))
            step.site = input_of(b, step.replaced->call).start;
    }
    return step;
}

static void find_stale_memory(struct builder *b)
{
    u64 latest_store = 0, earliest_store = UINT64_MAX;
    for_each(step, &b->steps) {
        step->has_stale_memory = latest_store > step->origin;
        latest_store = step->stores ? MAX(latest_store, step->input.end) : latest_store;
    }
    for (u32 i = b->steps.count; i--;) {
        struct step *step = &b->steps.at[i];
        step->has_stale_memory |= earliest_store < step->origin;
        earliest_store = step->stores && step->origin ? MIN(earliest_store, step->input.start) : earliest_store;
    }
}

static void add_stand_in(struct builder *b, struct span span, struct stand_in stand_in)
{
    span.function = b->function;
    span.stand_in = b->map->stand_ins.count;
    push(&b->map->stand_ins, stand_in);
    push(&b->map->spans, span);
    b->site = stand_in.site;
}

/* Code of no origin belongs to the scope of the code before it. */
static void add_filler(struct builder *b, u64 address, u64 size)
{
    if (size && b->site)
        add_stand_in(b, (struct span){ address, { b->site, b->site + 1 }, .size = size },
                     (struct stand_in){ b->site, b->site, .has_no_line = true });
}

static u64 return_address(const struct builder *b, struct range call)
{
    return call.start + return_offset(b->prog->arch, call.end - call.start);
}

static struct stand_in describe_stand_in(const struct builder *b, const struct step *step, const struct form *form)
{
    const struct replaced *replaced = step->replaced;
    struct stand_in stand_in = { step->origin, step->site, .continues = step->continues, replaced && replaced->stores };
    if (replaced && is_call(form))
        stand_in.return_to = replaced->calls == 1 ? return_address(b, input_of(b, replaced->call)) : step->origin + 1;
    else if (is_call(form) || ends_block(form))
        stand_in.return_to = replaced ? step->input.end : return_address(b, step->input);
    stand_in.return_offset = return_offset(b->prog->arch, form->size);
    return stand_in;
}

static void add_step(struct builder *b, const struct step *step, const struct form *form, u64 address)
{
    if (!step->origin) {
        add_filler(b, address, form->size);
        return;
    }
    struct span span = { address, step->input, .function = b->function, form->size,
                         .has_stale_memory = step->has_stale_memory };
    if (step->replaced || step->continues || step->input.end - step->input.start != form->size) {
        add_stand_in(b, span, describe_stand_in(b, step, form));
        return;
    }
    struct span *last = b->map->spans.count ? &last_of(&b->map->spans) : nullptr;
    b->site = step->origin;
    if (last && !last->stand_in && last->function == span.function && last->has_stale_memory == span.has_stale_memory &&
        last->input.end == step->origin && last->address + last->size == address) {
        last->input.end += span.size;
        last->size += span.size;
    } else {
        push(&b->map->spans, span);
    }
}

static void add_block(struct builder *b, const struct block *block)
{
    b->steps.count = 0;
    for_each_insn(insn, block)
        push(&b->steps, step_for(b, insn));
    find_stale_memory(b);
    u64 address = block->address;
    for_each_insn(insn, block) {
        struct step *step = &b->steps.at[insn - block->insns];
        step->continues = insn->origin == (insn == block->insns ? b->last_origin : insn[-1].origin);
        add_step(b, step, form_of(b->prog, insn), address);
        address += form_of(b->prog, insn)->size;
    }
    b->last_origin = last_insn(block)->origin;
}

/* Ask in order of address. */
static bool is_shared_block(struct builder *b, const struct block *block)
{
    const struct program *prog = b->prog;
    while (b->next_shared < prog->shared.count && prog->shared.at[b->next_shared].end <= block->address)
        b->next_shared++;
    return b->next_shared < prog->shared.count && prog->shared.at[b->next_shared].first->address <= block->address;
}

static void add_function(struct builder *b)
{
    b->site = 0;
    for_each_block(block, b->function)
        for_each_insn(insn, block)
            b->site = b->site ? b->site : input_of(b, insn->origin).start;

    u64 address = b->function->first->address;
    for_each_block(block, b->function) {
        bool is_own = !is_shared_block(b, block);
        add_filler(b, address, is_own ? block->address - address : 0);
        if (is_own && block->count)
            add_block(b, block);
        address = block->address + block_size(b->prog, block);
    }
}

static int compare_spans(const void *a, const void *b)
{
    const struct span *x = a, *y = b;
    return x->input.start != y->input.start ? COMPARE(x->input.start, y->input.start) : COMPARE(x->address, y->address);
}

static int compare_symbols(const void *a, const void *b)
{
    const struct moved_symbol *x = a, *y = b;
    return x->from != y->from ? COMPARE(x->from, y->from) : COMPARE(x->to, y->to);
}

static void add_symbols(struct address_map *map)
{
    const struct program *prog = map->prog;
    const struct symbol_table *table = &prog->elf.symtab;
    u64 *is_placed = find_placed_blocks(prog);
    for (u32 i = 1; i < table->count; i++)
        if (test_bit(is_placed, prog->symtab[i].at.block) && !prog->symtab[i].is_dropped &&
            ELF64_ST_TYPE(table->at[i].st_info) == STT_FUNC)
            push(&map->symbols,
                 (struct moved_symbol){ table->at[i].st_value, place_address(prog, prog->symtab[i].at) });
    free(is_placed);
    sort(&map->symbols, compare_symbols);
}

void build_address_map(struct address_map *map, const struct program *prog)
{
    *map = (struct address_map){ .prog = prog };
    push(&map->stand_ins, (struct stand_in){});
    struct builder b = { .map = map, .prog = prog };
    for_each_function(function, prog) {
        b.function = function;
        if (!is_shared(function))
            add_function(&b);
    }
    free(b.steps.at);

    sort(&map->spans, compare_spans);
    u64 reach = 0;
    for_each(span, &map->spans)
        span->reach = reach = MAX(reach, span->input.end);
    add_symbols(map);
}

void free_address_map(struct address_map *map)
{
    free(map->spans.at);
    free(map->stand_ins.at);
    free(map->symbols.at);
}
