/* Builds the address map from the origins of the instructions.
 *
 * Where the origins in a block do not rise, instructions have changed places. At such a point some have run that had
 * not run in the input, and some have yet to; whatever those write is stale. */
#include "arch.h"
#include "ir/history.h"
#include "layout/map.h"
#include "support/bitset.h"

/* In a longer stretch of instructions out of order, everything is in doubt. */
enum { LONGEST_SHUFFLE = 64 };

/* One instruction of the block at hand. */
struct step {
    u64 origin, site; /* As in a stand-in; 0 if it has none. */
    bool continues;
    struct range input;
    u64 lowest_to_come; /* Of the inputs from here on. */
    const struct replaced *replaced;
    struct doubt effect; /* What would be stale if it ran out of turn. */
    struct doubt doubt;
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
    return NULL;
}

/* Where the input has the instruction. */
static struct range input_of(const struct builder *b, u32 origin)
{
    const struct section *section = section_of_origin(b, origin);
    if (!section)
        return (struct range){ 0 };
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
    step.effect = (struct doubt){ .stale = form->writes, .stores = (form->flags & FORM_STORES) != 0 };
    step.doubt.disturbed = b->function->disturbed;
    if (form->kind == INSN_DATA)
        step.input.end = step.origin + form->size;
    if (step.replaced) {
        step.origin = step.site = input_of(b, step.replaced->start).start;
        step.input = (struct range){ input_of(b, step.replaced->first).start, input_of(b, step.replaced->last).end };
        if (step.replaced->calls == 1 && !ends_block(form))
            step.site = input_of(b, step.replaced->call).start;
    }
    if (is_call(form) && step.replaced) {
        step.effect.stale |= step.replaced->writes;
        step.effect.stores |= step.replaced->stores;
    }
    if (is_call(form) && (!step.replaced || step.replaced->calls))
        step.effect.stale |= ~b->prog->arch->preserved;
    return step;
}

static void doubt_shuffle(struct step *steps, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        struct doubt *doubt = &steps[i].doubt;
        if (count > LONGEST_SHUFFLE) {
            *doubt = (struct doubt){ doubt->disturbed, ALL_REGS, true, 0 };
            continue;
        }
        for (u32 j = 0; j < count; j++) {
            bool is_early = j < i && steps[j].input.end > steps[i].origin;
            bool is_late = j > i && steps[j].origin && steps[j].input.start < steps[i].origin;
            if (is_early || is_late) {
                doubt->stale |= steps[j].effect.stale;
                doubt->stores |= steps[j].effect.stores;
            }
        }
    }
}

static void find_doubts(struct builder *b)
{
    struct step *steps = b->steps.at;
    u64 lowest = UINT64_MAX, highest = 0;
    for (u32 i = b->steps.count; i--;)
        steps[i].lowest_to_come = lowest = steps[i].origin ? MIN(lowest, steps[i].input.start) : lowest;
    for (u32 first = 0, i = 0; i < b->steps.count; i++) {
        highest = MAX(highest, steps[i].input.end);
        if (i + 1 == b->steps.count || highest <= steps[i + 1].lowest_to_come) {
            doubt_shuffle(steps + first, i + 1 - first);
            first = i + 1;
        }
    }
}

static u32 doubt_id(struct builder *b, const struct doubt *doubt)
{
    u32 last = b->map->spans.count ? last_of(&b->map->spans).doubt : 0;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison) */
    if (last && memcmp(interned(&b->map->doubts, last)->key, doubt, sizeof *doubt) == 0)
        return last;
    return intern(&b->map->doubts, doubt, sizeof *doubt);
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
    u32 doubt = doubt_id(b, &(struct doubt){ .disturbed = b->function->disturbed });
    if (size && b->site)
        add_stand_in(b, (struct span){ address, { b->site, b->site + 1 }, .size = size, .doubt = doubt },
                     (struct stand_in){ b->site, b->site, .doubt_inside = doubt, .has_no_line = true });
}

static struct stand_in describe_stand_in(struct builder *b, const struct step *step, const struct form *form)
{
    const struct replaced *replaced = step->replaced;
    struct stand_in stand_in = { step->origin, step->site, .continues = step->continues };
    struct doubt inside = step->doubt;
    if (is_call(form) || ends_block(form))
        stand_in.return_to = step->input.end;
    if (replaced) {
        stand_in.stores = replaced->stores;
        inside.stale |= replaced->writes;
        inside.stores |= replaced->stores;
    }
    if (replaced && replaced->calls == 1 && is_call(form)) {
        stand_in.return_to = input_of(b, replaced->call).end;
    } else if (replaced && is_call(form)) {
        stand_in.return_to = step->origin + 1;
        inside.stale |= step->effect.stale;
    }
    stand_in.doubt_inside = doubt_id(b, &inside);
    return stand_in;
}

static void add_step(struct builder *b, const struct step *step, const struct form *form, u64 address)
{
    if (!step->origin) {
        add_filler(b, address, form->size);
        return;
    }
    struct span span = { address, step->input, .function = b->function, form->size, doubt_id(b, &step->doubt) };
    if (step->replaced || step->continues || step->input.end - step->input.start != form->size) {
        add_stand_in(b, span, describe_stand_in(b, step, form));
        return;
    }
    struct span *last = b->map->spans.count ? &last_of(&b->map->spans) : NULL;
    b->site = step->origin;
    if (last && !last->stand_in && last->function == span.function && last->doubt == span.doubt &&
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
    find_doubts(b);
    u64 address = block->address;
    for_each_insn(insn, block) {
        struct step *step = &b->steps.at[insn - block->insns];
        step->continues = insn->origin == (insn == block->insns ? b->last_origin : insn[-1].origin);

        /* An inlined function has the origin of its call throughout. */
        if (insn->origin == b->last_origin)
            step->doubt.stale |= ~b->prog->arch->preserved;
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
    u64 *is_placed = new_bitset(prog->blocks.count);
    for_each_function(function, prog)
        for_each_block(block, function)
            set_bit(is_placed, block->id);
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
    push(&map->stand_ins, (struct stand_in){ 0 });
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
    free_interner(&map->doubts);
}
