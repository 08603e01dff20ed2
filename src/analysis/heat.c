/* How much it matters to keep each block fast, guessed from the shape of the program: first for one call of its
 * function, and then for the calls that the function gets.
 *
 * The errors of guesses multiply, and to take hot code for cold costs far more than the reverse. So heat goes by the
 * square root of a guessed count, and only code that cannot repeat has none. */
#include "analysis/heat.h"

#include "analysis/chances.h"
#include "ir/slices.h"
#include "support/bitset.h"

#include <math.h>

enum { ROUNDS = 6 };

/* By the depth of a block's loop. */
constexpr float LOOP_FACTORS[] = { 1, 4, 16, 64, 256, 1024 };

/* An innermost loop that calls nothing is where a program computes, and a call there costs more than its count. */
constexpr float KERNEL_FACTOR = 16;

/* Code that names a string mostly reports something. */
constexpr float TEXT_FACTOR = 0.25F;

/* For what a compiler split off a function because it expects it not to run. */
constexpr float COLD_PART_FACTOR = 0.1F;

/* For a function whose address is taken or exported. */
constexpr float UNSEEN_CALLS = 3;

struct call {
    u32 callee; /* A block, until every function has been read. */
    float count;
    bool repeats;
};

typedef vec(struct call) call_vec;

struct usage {
    const call_vec *list; /* Its slice's, in which these are its own: */
    u32 first_call, end_call;
    u32 insn_count;
    u32 open_callers; /* Its callers that may call it more than once. */
    bool escapes;
    float length; /* The heat of its instructions, in one call. */
    float calls, weight;
};

struct estimator {
    struct program *prog;
    u64 *texts;                /* By place. */
    u64 *no_entries, *repeats; /* By block. */
    u32 *owners;               /* By block: its function. */
    struct usage *usages, *end;
    call_vec *lists, *lists_end; /* By slice. */
    float scale;
};

/* One thread's. */
struct walker {
    const struct estimator *e;
    call_vec *calls;
    struct flow flow;
    struct chances chances;
};

static bool is_text(const struct program *prog, const struct place *place)
{
    enum { SHORTEST = 6 };
    const struct section *section = place->block ? nullptr : &prog->elf.sections.at[place->section];
    if (!section || !section->bytes || (u64)place->offset >= section->in.sh_size ||
        section->in.sh_size - place->offset < SHORTEST)
        return false;
    for (const u8 *c = section->bytes + place->offset, *end = c + SHORTEST; c < end; c++)
        if (*c < ' ' || *c > '~')
            return false;
    return true;
}

static u64 *find_texts(const struct program *prog)
{
    u64 *texts = new_bitset(prog->places.entries.count + 1);
    for (u32 id = 1; id <= prog->places.entries.count; id++)
        if (is_text(prog, target_place(prog, make_target(TARGET_PLACE, id))))
            set_bit(texts, id);
    return texts;
}

/* Gives the block its heat for one call, and lists what it calls. */
static void read_block(struct walker *w, const struct node *node, float heat, bool repeats)
{
    const struct estimator *e = w->e;
    const struct program *prog = e->prog;
    struct block *block = node->block;
    bool names_text = false;
    for_each_insn(insn, block) {
        if (kind_of(insn->target) == TARGET_PLACE)
            names_text |= test_bit(e->texts, id_of(insn->target));
        else if (branch_target_id(prog, insn) && gist_of(prog, insn).is_call)
            push(w->calls, (struct call){ insn->target, heat, repeats });
    }
    struct exits exits = node->leaves ? exits_of(prog, block) : (struct exits){};
    for (u32 id; (id = next_exit(&exits));)
        if (prog->blocks.at[id]->function != block->function)
            push(w->calls, (struct call){ id, heat, repeats });
    block->heat = names_text ? TEXT_FACTOR * heat : heat;
    if (repeats)
        set_shared_bit(e->repeats, block->id);
}

static void warm_kernels(struct flow *flow, const struct program *prog)
{
    u32 *calls = flow_scratch(flow, flow->loops.count);
    for_each(node, &flow->nodes)
        if (node->loop)
            for_each_insn(insn, node->block)
                calls[node->loop] += gist_of(prog, insn).is_call;
    for_each(node, &flow->nodes)
        if (node->loop && !calls[node->loop] && is_in_innermost_loop(flow, node->block))
            node->block->heat *= KERNEL_FACTOR;
}

static void read_function(struct walker *w, const struct function *function)
{
    const struct estimator *e = w->e;
    struct flow *flow = &w->flow;
    build_flow(flow, e->prog, function, e->no_entries);
    find_loops(flow);
    guess_chances(&w->chances, flow);

    struct usage *usage = &e->usages[function->id];
    float factor = function->name && strstr(function->name, ".cold") ? COLD_PART_FACTOR : 1;
    usage->list = w->calls;
    usage->first_call = w->calls->count;
    for (u32 i = ROOT + 1; i < flow->nodes.count; i++) {
        const struct node *node = &flow->nodes.at[i];
        u32 depth = MIN(flow->loops.at[node->loop].depth, COUNT_OF(LOOP_FACTORS) - 1);
        float heat = node->is_reached ? sqrtf(w->chances.nodes.at[i].value) * LOOP_FACTORS[depth] : 1;
        read_block(w, node, factor * heat, depth || !node->is_reached);
        e->owners[node->block->id] = function->id;
        usage->insn_count += node->block->count;
        usage->length += node->block->heat * (float)node->block->count;
        usage->escapes |= node->block->escapes;
    }
    usage->end_call = w->calls->count;
    if (flow->has_cycle)
        warm_kernels(flow, e->prog);
}

static void read_slice(void *context, const struct slice *slice)
{
    const struct estimator *e = context;
    struct walker w = { e, .calls = &e->lists[slice->index] };
    for_each_function_in(function, slice)
        read_function(&w, function);
    free_flow(&w.flow);
    free_chances(&w.chances);
}

static void link_calls(struct estimator *e)
{
    for (call_vec *list = e->lists; list < e->lists_end; list++)
        for_each(call, list) {
            call->callee = e->owners[call->callee];
            e->usages[call->callee].open_callers++;
        }
}

/* The loader and the C library call these once. */
static void excuse_start_up(struct estimator *e)
{
    const struct program *prog = e->prog;
    for_each(ref, &prog->data_refs) {
        u32 type = prog->elf.sections.at[ref->holder].in.sh_type;
        if ((type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY) && target_block(prog, ref->target))
            e->usages[e->owners[ref->target]].escapes = false;
    }
    for_each_function(function, prog)
        if (e->usages[function->id].escapes && function->name && strcmp(function->name, "main") == 0)
            e->usages[function->id].escapes = false;
}

/* Leaves open callers only to the functions that a loop, a recursion or a pointer leads to. */
static void close_single_calls(struct estimator *e)
{
    u32_vec singles = {};
    for (struct usage *usage = e->usages; usage < e->end; usage++) {
        usage->open_callers += usage->escapes;
        if (!usage->open_callers)
            push(&singles, usage - e->usages);
    }
    while (singles.count) {
        const struct usage *caller = &e->usages[pop(&singles)];
        for (u32 i = caller->first_call; i < caller->end_call; i++)
            if (!caller->list->at[i].repeats && !--e->usages[caller->list->at[i].callee].open_callers)
                push(&singles, caller->list->at[i].callee);
    }
    free(singles.at);
}

/* A function passes on the root of its own count, so the rounds settle whatever the recursion. */
static void weigh_functions(struct estimator *e)
{
    for (int round = 0;; round++) {
        for (struct usage *usage = e->usages; usage < e->end; usage++) {
            usage->weight = round && usage->open_callers ? sqrtf(usage->calls) : 1;
            usage->calls = usage->escapes ? UNSEEN_CALLS : 0;
        }
        if (round == ROUNDS)
            break;
        for (const struct usage *caller = e->usages; caller < e->end; caller++)
            for (u32 i = caller->first_call; i < caller->end_call; i++)
                e->usages[caller->list->at[i].callee].calls += caller->list->at[i].count * caller->weight;
    }

    /* Little of a long function runs often. */
    for (struct usage *usage = e->usages; usage < e->end; usage++)
        usage->weight /= sqrtf(sqrtf(1 + usage->length / 32));
}

/* What counts is a block's share of the time, so the more of a program looks hot, the less any of it is. A small
 * program says little, so it is measured together with some typical code. */
static float bytes_per_heat(const struct estimator *e)
{
    const double BYTES = 7, HOTTEST = 32, TYPICAL_HEAT = 4, TYPICAL_INSNS = 10000;
    double sum = TYPICAL_HEAT * TYPICAL_INSNS, count = TYPICAL_INSNS;
    for (const struct usage *usage = e->usages; usage < e->end; usage++) {
        sum += MIN(usage->length * usage->weight, HOTTEST * usage->insn_count);
        count += usage->insn_count;
    }
    return (float)(BYTES / sqrt(sum / count));
}

static void scale_slice(void *context, const struct slice *slice)
{
    const struct estimator *e = context;
    for_each_function_in(function, slice) {
        const struct usage *usage = &e->usages[function->id];
        for_each_block(block, function)
            block->heat *= usage->open_callers || test_bit(e->repeats, block->id) ? e->scale * usage->weight : 0;
    }
}

void estimate_heat(struct program *prog, float scale)
{
    struct estimator e = { prog,
                           find_texts(prog),
                           new_bitset(prog->blocks.count),
                           new_bitset(prog->blocks.count),
                           allocate(prog->blocks.count, sizeof *e.owners),
                           .usages = allocate(prog->function_count, sizeof *e.usages),
                           .lists = allocate(slice_limit(prog), sizeof *e.lists) };
    e.end = e.usages + prog->function_count;
    e.lists_end = e.lists + slice_limit(prog);
    for_each_slice(prog, read_slice, &e);
    link_calls(&e);
    excuse_start_up(&e);
    close_single_calls(&e);
    weigh_functions(&e);
    e.scale = scale * bytes_per_heat(&e);
    for_each_slice(prog, scale_slice, &e);

    for (call_vec *list = e.lists; list < e.lists_end; list++)
        free(list->at);
    free(e.lists);
    free(e.texts);
    free(e.no_entries);
    free(e.repeats);
    free(e.owners);
    free(e.usages);
}
