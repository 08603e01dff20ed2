/* Keeps one of each set of equal functions.
 *
 *     f:  ...                  f:  ...
 *         bl   g               h:  bl   f
 *     g:  ...                  g:  b    f     (the program takes the addresses of f and g)
 *         bl   h
 *     h:  ...
 *         bl   f
 *
 * Functions of one shape are taken to be equal until something that they refer to tells them apart. */
#include "passes/fold/fold.h"

#include "arch.h"
#include "check/check.h"
#include "passes/tidy.h"
#include "support/bitset.h"

struct folder {
    struct pass_run *run;
    u64 *pins;
    u32 *classes;              /* By function. */
    struct function **leaders; /* By class: the one that stays. */
    u32 *twins;
    vec(struct function *) folded;
};

static u64 hash_forms(const struct function *function)
{
    u64 hash = 0;
    for_each_block(block, function)
        for_each_insn(insn, block)
            hash = (hash + insn->form) * HASH_FACTOR;
    return hash;
}

/* Most functions share their forms with no other, and need no closer look. */
static u64 *find_candidates(const struct program *prog, const u64 *pins)
{
    u64 *candidates = new_bitset(prog->function_count);
    struct interner hashes = {};
    u32_vec firsts = {};
    for_each_function(function, prog) {
        if (!is_replaceable(function, pins))
            continue;
        u32 id = intern(&hashes, &(u64){ hash_forms(function) }, sizeof(u64));
        if (id > firsts.count) {
            push(&firsts, function->id);
        } else {
            set_bit(candidates, firsts.at[id - 1]);
            set_bit(candidates, function->id);
        }
    }
    free_interner(&hashes);
    free(firsts.at);
    return candidates;
}

static void find_classes(struct folder *f, const u64 *candidates)
{
    const struct program *prog = f->run->prog;
    struct shaper shaper = new_shaper(prog, candidates);
    struct interner shapes = {};
    for_each_function(function, prog)
        if (test_bit(candidates, function->id)) {
            write_shape(&shaper, function);
            f->classes[function->id] = intern(&shapes, shaper.words.at, shaper.words.count * sizeof(u32));
        }
    free_interner(&shapes);
    refine_classes(f->classes, prog->function_count, &shaper.edges);
    free_shaper(&shaper);
}

/* The leader of a class is as hard to replace as any of it. */
static int rank(const struct folder *f, const struct function *function)
{
    return 2 * test_bit(f->pins, function->first->id) + function->first->escapes;
}

/* Whether a call through a pointer must land on the block's first instruction, or one like it. */
static bool starts_with_landing(const struct program *prog, const struct block *block)
{
    return form_of(prog, block->insns)->flags & (FORM_PINNED | FORM_SIGNS_RETURN);
}

static bool is_worth_a_stub(struct program *prog, const struct function *function)
{
    const struct block *first = function->first;
    if (!first->count)
        return false;
    u32 jump = prog->arch->make(prog, INSN_JUMP);
    u64 size = prog->forms.at[jump].size;
    if (starts_with_landing(prog, first)) {
        const struct form *landing = form_of(prog, first->insns);
        if (landing->kind != INSN_PLAIN || (first->count == 1 && (!fall_through(prog, first) || !first->next->count)))
            return false;
        size += landing->size;
    }
    return (float)size + first->heat < (float)function_size(prog, function);
}

/* The stub keeps the function's landing pad. If that changes a register, it must not run twice. */
static void make_stub(struct program *prog, struct function *function, struct block *twin)
{
    struct block *first = function->first;
    struct emitter stub = { prog, .model = *first->insns };
    stub.model.region = 0;
    if (starts_with_landing(prog, first)) {
        emit(&stub, stub.model.form, stub.model.target);
        if (any_reg(form_of(prog, first->insns)->writes)) {
            twin = twin->count > 1 ? split_block(prog, twin, 1) : twin->next;
            stub.model.row = twin->insns->row;
        }
    }
    emit(&stub, prog->arch->make(prog, INSN_JUMP), twin->id);
    splice(first, 0, first->count, &stub);
    first->is_dead_end = false;
    first->next = nullptr;
    function->has_tables = false;
    free(stub.insns.at);
}

static void choose_twins(struct folder *f, const u64 *candidates)
{
    struct program *prog = f->run->prog;
    for_each_function(function, prog) {
        struct function **leader = &f->leaders[f->classes[function->id]];
        if (test_bit(candidates, function->id) && (!*leader || rank(f, function) > rank(f, *leader)))
            *leader = function;
    }
    for_each_function(function, prog) {
        struct function *leader = f->leaders[f->classes[function->id]];
        bool is_pinned = test_bit(f->pins, function->first->id);
        if (!test_bit(candidates, function->id) || function == leader ||
            (is_pinned && !is_worth_a_stub(prog, function)) || !may_change(f->run, is_pinned ? "stub" : "function"))
            continue;
        push(&f->folded, function);
        leader->is_part |= function->is_part;
        leader->first->escapes |= function->first->escapes && !is_pinned;
        for (struct block *block = function->first, *twin = leader->first; block; block = block->next) {
            f->twins[block->id] = twin->id;
            twin->is_pad |= block->is_pad;
            twin->is_shared |= block->is_shared;
            twin->heat += block->heat;
            twin = twin->next;
        }
    }
}

static void replace_functions(struct folder *f)
{
    struct program *prog = f->run->prog;
    u32 old_count = prog->blocks.count;
    for_each(function, &f->folded)
        if (test_bit(f->pins, (*function)->first->id))
            make_stub(prog, *function, prog->blocks.at[f->twins[(*function)->first->id]]);
    u64 *kept = new_bitset(prog->blocks.count);
    for (u32 id = 1; id < prog->blocks.count; id++)
        if (id >= old_count || !f->twins[id] || test_bit(f->pins, id))
            set_bit(kept, id);
    remove_blocks(prog, kept);
    redirect_to_twins(prog, f->twins, old_count);
    free(kept);
}

void fold(struct pass_run *run)
{
    struct program *prog = run->prog;
    thread_landing_pads(run);

    struct folder f = { run, find_pins(prog), allocate(prog->function_count, sizeof *f.classes),
                        allocate(prog->function_count, sizeof(void *)),
                        .twins = allocate(prog->blocks.count, sizeof *f.twins) };
    u64 *candidates = find_candidates(prog, f.pins);
    find_classes(&f, candidates);
    choose_twins(&f, candidates);
    if (f.folded.count) {
        struct snapshot *before = take_snapshot(prog, BY_JUMPS);
        replace_functions(&f);
        check_same_paths(before, "fold");
    }
    free(candidates);
    free(f.pins);
    free(f.classes);
    free(f.leaders);
    free(f.twins);
    free(f.folded.at);
    if (run->smallest)
        chain_cleanups(run);
}
