/* A function that ends by jumping to another can lie just before it, and fall in.
 *
 *     f.b:  mov x1, x20                f.b:  mov x1, x20
 *           b   f.a                    f.a:  mov x0, x19
 *     f.a:  mov x0, x19                f:    ...
 *           b   f
 *
 * So a thunk costs only what it holds, and adds nothing at run time. The jumps stay in place until the last round. */
#include "analysis/graph.h"
#include "ir/unwind.h"
#include "layout/layout.h"
#include "passes/outline/outline.h"
#include "support/bitset.h"

/* The function that this one ends by jumping to, or null. */
static struct function *fed_by(const struct program *prog, const struct function *function)
{
    const struct insn *last = last_insn(last_block(function));
    const struct block *to = last && gist_of(prog, last).is_terminator ? branch_target(prog, last) : nullptr;
    bool is_entry = to && to == to->function->first && to->function != function;
    return is_entry && !function->rigid && to->function->section == function->section ? to->function : nullptr;
}

void find_feeders(struct round *round)
{
    const struct program *prog = round->prog;
    const struct function *previous = nullptr;
    round->has_feeder = new_bitset(prog->blocks.count);
    for_each_function(function, prog) {
        const struct function *fed = fed_by(prog, function);
        bool is_first = !previous || previous->section != function->section;
        if (fed)
            set_bit(round->has_feeder, fed->first->id);
        for_each_block(block, function)
            if (block != function->first || function->rigid || is_first || previous->falls_through)
                set_bit(round->has_feeder, block->id);
        previous = function;
    }
}

/* Functions that fall into one another. Only the links of its two ends are kept true. */
struct link {
    struct function *before, *other_end;
    struct function *anchor;  /* Where the chain will lie: at its first function of the input, if it has one. */
    struct function *aligned; /* The one that must keep its alignment. */
    bool is_fixed;            /* Must stay first, or stay where it is. */
};

static bool can_feed(const struct program *prog, const struct link *links, const struct function *from,
                     const struct function *to)
{
    enum { NEARBY = 20 };
    const struct link *a = &links[from->id], *b = &links[to->id];
    bool moves_input = !is_generated(a->anchor) && !is_generated(b->anchor);
    bool spans_zones = !is_all_near(prog, __builtin_ctzll(prog->branch_reach));
    return !to->rigid && !b->before && !b->is_fixed && a->other_end != to && !(a->aligned && b->aligned) &&
           !(moves_input && (a->is_fixed || !is_near(prog, a->anchor->first, b->anchor->first->id, NEARBY))) &&
           (!spans_zones || is_near(prog, from->first, to->first->id, __builtin_ctzll(prog->branch_reach) - 1));
}

static void join_chains(struct link *links, struct function *from, struct function *to)
{
    struct link a = links[from->id], b = links[to->id];
    struct link joined = { .anchor = is_generated(a.anchor) ? b.anchor : a.anchor,
                           .aligned = a.aligned ? a.aligned : b.aligned,
                           .is_fixed = a.is_fixed };
    links[to->id].before = from;
    struct function *ends[] = { a.other_end, b.other_end };
    for (int i = 0; i < 2; i++) {
        joined.before = links[ends[i]->id].before;
        joined.other_end = ends[1 - i];
        links[ends[i]->id] = joined;
    }
}

/* Gives the chain's first block the alignment that puts the aligned function where it must be, with no padding between.
 */
static void align_chain(const struct program *prog, struct function *first, const struct function *aligned)
{
    u64 size = 0;
    for (const struct function *function = first; function != aligned; function = function->next)
        size += function_size(prog, function);
    first->first->alignment = aligned->first->alignment;
    first->first->address = aligned->first->address - size;
}

static void relink(struct program *prog, const struct link *links, struct function **after)
{
    struct function **lies_at = allocate(prog->function_count, sizeof(struct function *)); /* A chain's first. */
    vec(struct function *) order = {};
    for_each_function(function, prog) {
        push(&order, function);
        if (!links[function->id].before)
            lies_at[links[function->id].anchor->id] = function;
    }
    struct function **link = &prog->functions;
    for_each(place, &order)
        for (struct function *function = lies_at[(*place)->id]; function; function = after[function->id]) {
            *link = function;
            link = &function->next;
            if (is_generated(function))
                function->first->address =
                    function->first->alignment ? function->first->address : (*place)->first->address;
        }
    *link = nullptr;
    for_each(function, &order)
        if (!links[(*function)->id].before && links[(*function)->id].aligned)
            align_chain(prog, *function, links[(*function)->id].aligned);
    free(order.at);
    free(lies_at);
}

void place_feeders(struct pass_run *run)
{
    struct program *prog = run->prog;
    struct link *links = allocate(prog->function_count, sizeof *links);
    struct function **after = allocate(prog->function_count, sizeof(struct function *)), *previous = nullptr;
    for_each_function(function, prog) {
        links[function->id] =
            (struct link){ nullptr, function, function, function->first->alignment ? function : nullptr,
                           .is_fixed = !previous || previous->section != function->section };
        if (previous && previous->falls_through) {
            join_chains(links, previous, function);
            after[previous->id] = function;
        }
        previous = function;
    }
    for_each_function(function, prog) {
        struct function *fed = function->falls_through ? nullptr : fed_by(prog, function);
        if (fed && function_size(prog, function) > form_of(prog, last_insn(last_block(function)))->size &&
            can_feed(prog, links, function, fed) && may_change(run, "fall-ins")) {
            join_chains(links, function, fed);
            after[function->id] = fed;
            last_block(function)->count--;
            function->falls_through = true;
        }
    }
    relink(prog, links, after);
    free(links);
    free(after);
}
