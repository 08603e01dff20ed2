/* Orders the blocks of each function, and then at -Oz the functions, so that more jumps are short or fall away. What
 * falls through stays together, so no path gets longer. */
#include "analysis/graph.h"
#include "arch.h"
#include "ir/slices.h"
#include "layout/layout.h"
#include "passes/relax/arrange.h"
#include "passes/relax/relax.h"
#include "passes/tidy.h"
#include "support/bitset.h"
#include "support/parallel.h"

enum { MOST_UNITS = 4096 };

struct run {
    struct block *first, *last;
};

typedef vec(struct run) run_vec;

/* What the threads share. A stretch is a row of functions in one section that are ordered together. */
struct ordering {
    struct program *prog;
    struct jump_forms *forms; /* Null on a CPU with one length of jump. */
    u32 reach;
    u64 *subdivided; /* By function. */
    u32 *unit_of;    /* By block. */
    u32 *stretch_of; /* By function. Null while blocks are ordered. */
    vec(struct slice) stretches;
    run_vec *results; /* By task: new orders, each followed by an empty run. */
};

struct orderer {
    const struct ordering *all;
    const struct program *prog;
    struct arrangement arrangement;
    run_vec runs; /* By unit. */
    run_vec results;
};

static void begin_units(struct orderer *o)
{
    o->runs.count = o->arrangement.units.count = o->arrangement.spans.count = 0;
}

static void arrange_units(struct orderer *o)
{
    o->arrangement.reach = o->all->reach;
    if (!o->arrangement.spans.count || !arrange(&o->arrangement))
        return;
    for_each(unit, &o->arrangement.order)
        push(&o->results, o->runs.at[*unit]);
    push(&o->results, (struct run){});
}

static run_vec finish(struct orderer *o)
{
    free(o->runs.at);
    free(o->arrangement.units.at);
    free(o->arrangement.spans.at);
    free(o->arrangement.order.at);
    return o->results;
}

static bool are_in_hand(const struct ordering *all, const struct function *ours, const struct function *other)
{
    return ours == other || (all->stretch_of && all->stretch_of[ours->id] == all->stretch_of[other->id]);
}

static void add_block(struct orderer *o, struct block *block, bool starts_unit)
{
    if (starts_unit) {
        push(&o->runs, (struct run){ block, block });
        push(&o->arrangement.units, (struct unit){});
    }
    struct run *run = &last_of(&o->runs);
    run->last = block;
    o->all->unit_of[block->id] = o->runs.count - 1;
    u64 end = block->next ? block->next->address : block->function->end;
    struct unit *unit = &last_of(&o->arrangement.units);
    unit->size = o->prog->arch->resize_jump ? end - run->first->address : unit->size + block_size(o->prog, block);
}

static void add_span(struct orderer *o, const struct block *block)
{
    const struct program *prog = o->prog;
    const u32 *unit_of = o->all->unit_of;
    const struct insn *jump = last_insn(block);
    const struct block *to = jump && gist_of(prog, jump).kind == INSN_JUMP ? branch_target(prog, jump) : nullptr;
    if (!to || block->function->rigid || !are_in_hand(o->all, block->function, to->function) ||
        unit_of[to->id] == unit_of[block->id])
        return;
    struct span span = { unit_of[block->id], .to = unit_of[to->id] };
    u32 size = gist_of(prog, jump).size;
    if (o->all->forms) {
        size = prog->gists.at[o->all->forms[jump->form].near].size;
        span.penalty = prog->gists.at[o->all->forms[jump->form].far].size - size;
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
    arrange_units(o);
}

/* Where jumps have one length, only one that may fall away gains. In a large function, a branch might have to grow. */
bool may_lose_jump(const struct program *prog, const struct function *function)
{
    enum { SHORTEST_REACH = 1 << 15 };
    for_each_block(block, function) {
        const struct insn *last = last_insn(block);
        const struct block *to = last && gist_of(prog, last).is_terminator ? branch_target(prog, last) : nullptr;
        if (to && to->function == function)
            return !function->has_tables && function_size(prog, function) < SHORTEST_REACH;
    }
    return false;
}

static void order_slice(void *context, const struct slice *slice)
{
    const struct ordering *all = context;
    struct orderer o = { all, .prog = all->prog };
    for_each_function_in(function, slice)
        if (!function->rigid && !test_bit(all->subdivided, function->id) &&
            (all->forms || may_lose_jump(all->prog, function)))
            order_blocks(&o, function);
    all->results[slice->index] = finish(&o);
}

static void order_stretch(void *context, u32 index)
{
    const struct ordering *all = context;
    const struct slice *stretch = &all->stretches.at[index];
    struct orderer orderer = { all, .prog = all->prog }, *o = &orderer;
    struct arrangement *a = &o->arrangement;
    bool is_tied = false;
    for_each_function_in(function, stretch) {
        for_each_block(block, function)
            add_block(o, block, !is_tied && block == function->first);
        last_of(&a->units).is_fixed |= function->rigid != nullptr;
        is_tied = is_tied_to_next(function);
    }
    for_each_function_in(function, stretch)
        for_each_block(block, function)
            add_span(o, block);

    /* Layout may put anything before a function that has an alignment to keep. */
    for_each(span, &a->spans) {
        span->from_offset += o->runs.at[span->from].first->alignment ? all->reach : 0;
        span->to_offset += o->runs.at[span->to].first->alignment ? all->reach : 0;
    }
    for (u32 unit = 0; unit < a->units.count; unit++)
        a->units.at[unit].size += o->runs.at[unit].first->alignment ? all->reach : 0;

    arrange_units(o);
    all->results[index] = finish(o);
}

static void cut_stretches(struct ordering *all)
{
    u32 units = 0;
    const struct function *previous = nullptr;
    for_each_function(function, all->prog) {
        bool is_tied = previous && is_tied_to_next(previous);
        if (!previous || previous->section != function->section || (!is_tied && units == MOST_UNITS)) {
            push(&all->stretches, (struct slice){ .first = function });
            units = 0;
        }
        units += !is_tied;
        all->stretch_of[function->id] = all->stretches.count;
        last_of(&all->stretches).end = function->next;
        previous = function;
    }
}

/* A symbol for part of a function would lose its meaning. */
u64 *find_subdivided(const struct program *prog)
{
    u64 *functions = new_bitset(prog->function_count);
    for (u32 i = 0; i < prog->elf.symtab.count; i++)
        if (prog->symtab[i].end_block)
            set_bit(functions, prog->blocks.at[prog->symtab[i].end_block]->function->id);
    return functions;
}

static void order_all_blocks(struct pass_run *run, struct ordering *all)
{
    u32 count = slice_limit(all->prog);
    all->subdivided = find_subdivided(all->prog);
    all->results = allocate(count, sizeof *all->results);
    for_each_slice(all->prog, order_slice, all);
    for (const run_vec *runs = all->results; runs < all->results + count; runs++) {
        bool applies = false;
        for_each(each, runs) {
            applies = each == runs->at || !each[-1].first ? may_change(run, "block order") : applies;
            if (applies && each->first)
                each->last->next = each[1].first;
        }
        free(runs->at);
    }
    free(all->results);
    free(all->subdivided);
}

static void order_all_functions(struct pass_run *run, struct ordering *all)
{
    all->stretch_of = allocate(all->prog->function_count, sizeof *all->stretch_of);
    cut_stretches(all);
    all->results = allocate(all->stretches.count, sizeof *all->results);
    parallel_for(all->stretches.count, order_stretch, all);
    for (u32 i = 0; i < all->stretches.count; i++) {
        const run_vec *runs = &all->results[i];
        if (runs->count && may_change(run, "function order"))
            for (const struct run *each = runs->at; each->first; each++)
                each->last->function->next = each[1].first ? each[1].first->function : all->stretches.at[i].end;
        free(runs->at);
    }
    free(all->results);
    free(all->stretches.at);
    free(all->stretch_of);
}

void order_for_fewer_jumps(struct pass_run *run)
{
    struct ordering all = { run->prog, .unit_of = allocate(run->prog->blocks.count, sizeof(u32)) };
    order_all_blocks(run, &all);
    free(all.unit_of);
}

void order_for_short_jumps(struct pass_run *run)
{
    struct program *prog = run->prog;
    u32 jump = prog->arch->resize_jump(prog, prog->arch->make(prog, INSN_JUMP), true);
    struct ordering all = { prog, find_jump_forms(prog), 1U << field_of(prog->arch, prog->gists.at[jump].field)->reach,
                            .unit_of = allocate(prog->blocks.count, sizeof(u32)) };
    order_all_blocks(run, &all);
    shorten_branches(run);
    size_jumps(prog);
    if (run->smallest) {
        free(all.forms);
        all.forms = find_jump_forms(prog);
        order_all_functions(run, &all);
        size_jumps(prog);
    }
    free(all.forms);
    free(all.unit_of);
}
