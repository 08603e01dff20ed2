/* Orders the blocks of each function, and then at -Oz the functions, so that more jumps are short or fall away. What
 * falls through stays together, so no path gets longer. */
#include "analysis/graph.h"
#include "arch.h"
#include "ir/slices.h"
#include "layout/layout.h"
#include "passes/nearby/arrange.h"
#include "passes/tidy.h"
#include "support/bitset.h"

enum { MOST_UNITS = 4096 };

struct run {
    struct block *first, *last;
};

struct orderer {
    struct pass_run *run;
    struct program *prog;
    struct arrangement arrangement;
    vec(struct run) runs; /* By unit. */
    u32 *unit_of;         /* By block: `base` plus its unit, for the blocks in hand. */
    u32 base;
};

static void begin_units(struct orderer *o)
{
    o->base += o->runs.count;
    o->runs.count = o->arrangement.units.count = o->arrangement.spans.count = 0;
}

static void add_block(struct orderer *o, struct block *block, bool starts_unit)
{
    if (starts_unit) {
        push(&o->runs, (struct run){ block, block });
        push(&o->arrangement.units, (struct unit){});
    }
    struct run *run = &last_of(&o->runs);
    run->last = block;
    o->unit_of[block->id] = o->base + o->runs.count - 1;
    u64 end = block->next ? block->next->address : block->function->end;
    struct unit *unit = &last_of(&o->arrangement.units);
    unit->size = o->prog->arch->resize_jump ? end - run->first->address : unit->size + block_size(o->prog, block);
}

static void add_span(struct orderer *o, const struct block *block)
{
    struct program *prog = o->prog;
    const struct insn *jump = last_insn(block);
    const struct block *to = jump && form_of(prog, jump)->kind == INSN_JUMP ? branch_target(prog, jump) : nullptr;
    if (!to || block->function->rigid || o->unit_of[to->id] < o->base || o->unit_of[to->id] == o->unit_of[block->id])
        return;
    struct span span = { o->unit_of[block->id] - o->base, .to = o->unit_of[to->id] - o->base };
    u32 size = form_of(prog, jump)->size;
    if (prog->arch->resize_jump) {
        u32 near = prog->arch->resize_jump(prog, jump->form, true),
            far = prog->arch->resize_jump(prog, jump->form, false);
        size = prog->forms.at[near].size;
        span.penalty = prog->forms.at[far].size - size;
        span.from_offset = block->address + block_size(prog, block) - o->runs.at[span.from].first->address;
        span.to_offset = to->address - o->runs.at[span.to].first->address;
    } else if (gist_of(prog, jump).is_terminator && to == o->runs.at[span.to].first) {
        span.from_offset = o->arrangement.units.at[span.from].size;
    } else {
        return;
    }
    span.bonus = to->function == block->function ? size : 0;
    push(&o->arrangement.spans, span);
}

static void note_attributes(struct unit *unit, const struct block *block)
{
    if (!block->count)
        return;
    if (!unit->last_row) {
        unit->first_row = block->insns->row;
        unit->first_region = block->insns->region;
    }
    unit->last_row = last_insn(block)->row;
    unit->last_region = last_insn(block)->region;
}

static void order_blocks(struct orderer *o, struct function *function)
{
    struct arrangement *a = &o->arrangement;
    begin_units(o);
    const struct block *previous = nullptr;
    for_each_block(block, function) {
        if (block->is_data || (previous && block->alignment))
            return;
        add_block(o, block, !previous || !fall_through(o->prog, previous));
        note_attributes(&last_of(&a->units), block);
        previous = block;
    }
    if (a->units.count < 3 || a->units.count > MOST_UNITS)
        return;
    for_each_block(block, function)
        add_span(o, block);
    a->keeps_last = function->falls_through;
    if (!arrange(a) || !may_change(o->run, "block order"))
        return;
    for (u32 i = 0; i < a->order.count; i++)
        o->runs.at[a->order.at[i]].last->next = i + 1 < a->order.count ? o->runs.at[a->order.at[i + 1]].first : nullptr;
}

/* Orders a stretch of one section, and returns the function after it. */
static struct function *order_stretch(struct orderer *o, struct function *first)
{
    struct arrangement *a = &o->arrangement;
    struct function *end = first, *previous = nullptr;
    begin_units(o);
    for (; end && end->section == first->section; previous = end, end = end->next) {
        bool is_tied = previous && is_tied_to_next(previous);
        if (!is_tied && a->units.count == MOST_UNITS)
            break;
        for_each_block(block, end)
            add_block(o, block, !is_tied && block == end->first);
        last_of(&a->units).is_fixed |= end->rigid != nullptr;
    }
    for (const struct function *function = first; function != end; function = function->next)
        for_each_block(block, function)
            add_span(o, block);

    /* Layout may put anything before a function that has an alignment to keep. */
    for_each(span, &a->spans) {
        span->from_offset += o->runs.at[span->from].first->alignment ? a->reach : 0;
        span->to_offset += o->runs.at[span->to].first->alignment ? a->reach : 0;
    }
    for (u32 unit = 0; unit < a->units.count; unit++)
        a->units.at[unit].size += o->runs.at[unit].first->alignment ? a->reach : 0;

    a->keeps_last = false;
    if (arrange(a) && may_change(o->run, "function order"))
        for (u32 i = 0; i < a->order.count; i++)
            o->runs.at[a->order.at[i]].last->function->next =
                i + 1 < a->order.count ? o->runs.at[a->order.at[i + 1]].first->function : end;
    return end;
}

/* A symbol for part of a function would lose its meaning. */
static u64 *find_subdivided(const struct program *prog)
{
    u64 *functions = new_bitset(prog->function_count);
    for (u32 i = 0; i < prog->elf.symtab.count; i++)
        if (prog->symtab[i].end_block)
            set_bit(functions, prog->blocks.at[prog->symtab[i].end_block]->function->id);
    return functions;
}

static void free_orderer(struct orderer *o)
{
    free(o->unit_of);
    free(o->runs.at);
    free(o->arrangement.units.at);
    free(o->arrangement.spans.at);
    free(o->arrangement.order.at);
}

static bool jumps_within_function(const void *context, const struct block *block)
{
    const struct program *prog = context;
    const struct insn *last = last_insn(block);
    const struct block *to = last && gist_of(prog, last).is_terminator ? branch_target(prog, last) : nullptr;
    return to && to->function == block->function && !block->function->rigid && !block->function->has_tables;
}

void order_for_fewer_jumps(struct pass_run *run)
{
    enum { SHORTEST_REACH = 1 << 15 }; /* In a larger function, a conditional branch might have to grow. */
    struct program *prog = run->prog;
    struct orderer o = { run, prog, .unit_of = allocate(prog->blocks.count, sizeof(u32)), .base = 1 };
    u64 *is_done = find_subdivided(prog);
    block_vec jumps = blocks_where(prog, jumps_within_function, prog);
    for_each(jump, &jumps)
        if (claim_bit(is_done, (*jump)->function->id) && function_size(prog, (*jump)->function) < SHORTEST_REACH)
            order_blocks(&o, (*jump)->function);
    free(jumps.at);
    free(is_done);
    free_orderer(&o);
}

void order_for_short_jumps(struct pass_run *run)
{
    struct program *prog = run->prog;
    u32 jump = prog->arch->resize_jump(prog, prog->arch->make(prog, INSN_JUMP), true);
    struct orderer o = { run, prog, .unit_of = allocate(prog->blocks.count, sizeof(u32)), .base = 1 };
    o.arrangement.reach = 1U << field_of(prog->arch, prog->forms.at[jump].field)->reach;
    u64 *subdivided = find_subdivided(prog);
    for_each_function(function, prog)
        if (!function->rigid && !test_bit(subdivided, function->id))
            order_blocks(&o, function);
    shorten_branches(run);
    size_jumps(prog);

    for (struct function *first = prog->functions; first && run->smallest;)
        first = order_stretch(&o, first);
    size_jumps(prog);

    free(subdivided);
    free_orderer(&o);
}
