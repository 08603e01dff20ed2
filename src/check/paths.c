/* Walks the code as it was and as it is side by side, from every entry and along every branch. Jumps are followed, and
 * so are calls that only the new code has, which expands each outlined body where it is used. Everything else must be
 * the same instruction on both sides. A pair of places that was met before needs no second look. */
#include "arch.h"
#include "check/snapshot.h"
#include "ir/slices.h"
#include "support/bitset.h"
#include "support/diag.h"
#include "support/parallel.h"

#include <stdatomic.h>

enum { MOST_HOPS = 4096, DEEPEST = 32 };

struct walk {
    u32 old, new; /* Indices of steps. */
    i32 shift;    /* How much lower the new stack pointer is. */
    u32 depth;
    u32 returns[DEEPEST];
};

/* Each thread has one. */
struct walker {
    struct program *prog;
    const struct snapshot *old, *new;
    const char *step;
    atomic_uint *partners; /* By old block: the first new step that it was paired with, outside any body. */
    u64 *table_places;
    u64 *roots; /* The blocks that get a walk of their own. */

    /* The rest is its own. */
    const struct function *function; /* For the message. */
    struct interner other_pairs;
    vec(struct walk) work;
    struct interner rebase_ids;
    u32_vec rebased;
};

[[noreturn]] static void differ(const struct walker *w)
{
    blame_ourselves(true);
    refuse("%s changed what runs on a path from %s", w->step, w->function->name ? w->function->name : "nameless code");
}

static u32 start_in(const struct snapshot *s, u32 block)
{
    return block < s->block_count ? s->starts[block] : 0;
}

static u32 skip_gotos(const struct snapshot *s, u32 at)
{
    while (s->steps.at[at].kind == STEP_GOTO)
        at = s->starts[s->steps.at[at].to];
    return at;
}

/* Where a call of an old block comes to in the new code. One that was removed must have been just a jump. */
static u32 new_entry(const struct walker *w, u32 id)
{
    for (int hops = 0; hops < MOST_HOPS && id && !start_in(w->new, id); hops++) {
        const struct block *block = w->prog->blocks.at[id];
        struct step old = w->old->steps.at[start_in(w->old, id)];
        bool is_jump = block->count == 1 && block->insns->form && form_of(w->prog, block->insns)->kind == INSN_JUMP;
        id = is_jump && kind_of(block->insns->target) == TARGET_BLOCK ? block->insns->target
             : old.kind == STEP_GOTO                                  ? old.to
                                                                      : 0;
    }
    return skip_gotos(w->new, start_in(w->new, id));
}

/* Moves the old side to a block. Returns false if the two sides have been there together before. */
static bool enter(struct walker *w, struct walk *walk, u32 block)
{
    walk->old = w->old->starts[block];
    walk->new = skip_gotos(w->new, walk->new);
    if (!walk->depth && !walk->shift && walk->new) {
        u32 partner = w->partners[block];
        if (!partner && atomic_compare_exchange_strong(&w->partners[block], &partner, walk->new))
            return true;
        if (partner == walk->new)
            return false;
    }
    u32 known = w->other_pairs.entries.count;
    return intern(&w->other_pairs, walk, offsetof(struct walk, returns) + walk->depth * sizeof(u32)) > known;
}

static void put_off(struct walker *w, const struct walk *walk)
{
    reserve(&w->work, (size_t)w->work.count + 1);
    memcpy(&w->work.at[w->work.count++], walk, offsetof(struct walk, returns) + walk->depth * sizeof(u32));
}

static void pair_entries(struct walker *w, u32 old_block, u32 new_step)
{
    struct walk walk;
    walk.new = new_step;
    walk.shift = walk.depth = 0;
    if (enter(w, &walk, old_block))
        put_off(w, &walk);
}

static u64 *find_table_places(const struct program *prog)
{
    u64 *places = new_bitset(prog->places.entries.count + 1);
    for_each(table, &prog->tables)
        set_bit(places, find_interned(&prog->places, &table->at, sizeof table->at));
    return places;
}

static bool are_twin_places(const struct walker *w, target old, target new)
{
    const struct place *a = target_place(w->prog, old), *b = target_place(w->prog, new);
    return a && b &&
           ((a->block && b->block && a->offset == b->offset) ||
            (test_bit(w->table_places, id_of(old)) && test_bit(w->table_places, id_of(new))));
}

/* Twins have each their own jump tables, whose cases are compared at the jump. */
static void match_targets(struct walker *w, target old, target new)
{
    const struct jump_table *a = target_table(w->prog, old), *b = target_table(w->prog, new);
    if (a && b && a->targets.count == b->targets.count) {
        for (u32 i = 0; i < a->targets.count; i++)
            if (kind_of(a->targets.at[i]) == TARGET_BLOCK && kind_of(b->targets.at[i]) == TARGET_BLOCK)
                pair_entries(w, a->targets.at[i], start_in(w->new, b->targets.at[i]));
    } else if (target_block(w->prog, old) && target_block(w->prog, new)) {
        pair_entries(w, old, start_in(w->new, new));
    } else if (old != new && !are_twin_places(w, old, new)) {
        differ(w);
    }
}

static u32 shifted_form(struct walker *w, u32 form, i32 shift)
{
    struct program *prog = w->prog;
    if (!shift || !has_reg(prog->forms.at[form].reads, prog->arch->stack_pointer) || stack_growth(prog, form))
        return shift && stack_growth(prog, form) ? 0 : form;
    u32 id = intern(&w->rebase_ids, (u32[]){ form, shift }, 2 * sizeof(u32));
    if (id > w->rebased.count) {
        u32 rebased = prog->arch->rebase_stack(prog, form, shift);
        push(&w->rebased, rebased);
    }
    return w->rebased.at[id - 1];
}

static void leave_body(const struct walker *w, struct walk *walk)
{
    walk->new = walk->returns[--walk->depth];
    walk->shift -= w->prog->arch->call_depth;
}

/* Whether a body ends by jumping to what the old code calls. */
static bool closes_with(struct walker *w, const struct walk *walk, struct step old, struct step new)
{
    struct program *prog = w->prog;
    if (!walk->depth || !is_call(&prog->forms.at[old.form]))
        return false;
    if (old.kind == STEP_CALL && kind_of(old.to) == TARGET_BLOCK)
        return walk->new == new_entry(w, old.to);
    if (new.kind != STEP_LAST || new.to != old.to)
        return false;
    return old.kind == STEP_CALL || prog->forms.at[new.form].kind == INSN_JUMP_INDIRECT;
}

/* Whether the old code makes this call next, perhaps after branches that decided nothing and are gone. */
static bool calls_next(const struct walker *w, u32 at, target callee)
{
    const struct step *steps = w->old->steps.at;
    for (int hops = 0; hops < MOST_HOPS && steps[at].kind == STEP_BRANCH; hops++)
        at = skip_gotos(w->old, at + 1);
    return steps[at].kind == STEP_CALL && steps[at].to == callee;
}

/* Takes a step that only the new code has. */
static bool expand(struct walker *w, struct walk *walk, struct step new)
{
    if (new.kind == STEP_SHIFT) {
        walk->shift += stack_growth(w->prog, new.form);
        walk->new++;
    } else if (new.kind == STEP_RETURN && walk->depth) {
        leave_body(w, walk);
    } else if (new.kind == STEP_CALL && w->old->sharing == BY_CALLS && kind_of(new.to) == TARGET_BLOCK &&
               !calls_next(w, walk->old, new.to)) {
        if (walk->depth == DEEPEST)
            differ(w);
        walk->returns[walk->depth++] = walk->new + 1;
        walk->shift += w->prog->arch->call_depth;
        walk->new = w->new->starts[new.to];
    } else {
        return false;
    }
    return true;
}

/* A branch may lead to one like it, which is then sure to be taken too. Returns where that leads, or 0. */
static u32 after_repeat(const struct walker *w, u32 at, struct step branch)
{
    struct step next = w->new->steps.at[skip_gotos(w->new, at)];
    bool repeats =
        next.form == branch.form && next.is_inverted == branch.is_inverted && kind_of(next.to) == TARGET_BLOCK;
    return repeats ? w->new->starts[next.to] : 0;
}

/* Skips such branches as far as the block that the old one led to. If that is gone, it skips those that the old code
 * lacks. One in a callee is matched there. */
static u32 skip_repeats(const struct walker *w, u32 old_block, u32 start, struct step branch)
{
    if (!after_repeat(w, start, branch))
        return start;
    struct step old = w->old->steps.at[skip_gotos(w->old, w->old->starts[old_block])];
    u32 callee = old.kind == STEP_CALL && kind_of(old.to) == TARGET_BLOCK ? new_entry(w, old.to) : 0;
    u32 goal = new_entry(w, old_block), at = start;
    for (int hops = 0; hops < MOST_HOPS; hops++) {
        u32 next = after_repeat(w, at, branch);
        if (skip_gotos(w->new, at) == goal || skip_gotos(w->new, at) == callee)
            return at;
        if (!next)
            break;
        at = next;
    }
    return old.form == branch.form ? start : at;
}

/* A branch may be gone, if both ways do the same. */
static void match_branch(struct walker *w, struct walk *walk, struct step old, struct step new)
{
    bool is_kept = new.kind == STEP_BRANCH && new.form == old.form && kind_of(new.to) == TARGET_BLOCK;
    if (!is_kept && any_reg(w->prog->forms.at[old.form].writes))
        differ(w);
    u32 old_next = walk->old + 1, new_next = walk->new + is_kept;
    u32 new_taken = is_kept ? w->new->starts[new.to] : walk->new;
    bool is_swapped = old.is_inverted != new.is_inverted;
    if (is_kept && !any_reg(w->prog->forms.at[old.form].writes))
        new_taken = skip_repeats(w, is_swapped ? w->old->steps.at[old_next].to : old.to, new_taken, new);
    walk->new = is_swapped ? new_next : new_taken;
    if (enter(w, walk, old.to))
        put_off(w, walk);
    walk->old = old_next;
    walk->new = is_swapped ? new_taken : new_next;
}

/* Returns false where the path ends. */
static bool match(struct walker *w, struct walk *walk, struct step old, struct step new)
{
    if (old.kind == STEP_BRANCH && kind_of(old.to) == TARGET_BLOCK) {
        match_branch(w, walk, old, new);
        return true;
    }
    if (old.kind != new.kind || (old.form && shifted_form(w, old.form, walk->shift) != new.form))
        differ(w);
    if (old.to != new.to || kind_of(old.to) == TARGET_TABLE)
        match_targets(w, old.to, new.to);
    else if (old.kind == STEP_CALL && kind_of(old.to) == TARGET_BLOCK && !test_bit(w->roots, old.to))
        pair_entries(w, old.to, start_in(w->new, new.to));
    bool ends = old.kind == STEP_LAST || old.kind == STEP_RETURN;
    if (ends && (walk->depth || walk->shift))
        differ(w);
    walk->old++;
    walk->new++;
    return !ends;
}

/* Whether both ways lead to the same step. */
static bool is_idle_branch(const struct snapshot *s, u32 at)
{
    struct step step = s->steps.at[at];
    return step.kind == STEP_BRANCH && kind_of(step.to) == TARGET_BLOCK &&
           skip_gotos(s, s->starts[step.to]) == skip_gotos(s, at + 1) && !any_reg(s->prog->forms.at[step.form].writes);
}

/* An idle branch may be gone, and must then not be paired with one like it that comes next. */
static bool has_vanished(const struct walker *w, const struct walk *walk)
{
    const struct step *steps = w->old->steps.at;
    return is_idle_branch(w->old, walk->old) &&
           steps[skip_gotos(w->old, walk->old + 1)].form == steps[walk->old].form && !is_idle_branch(w->new, walk->new);
}

static bool advance(struct walker *w, struct walk *walk)
{
    struct step old = w->old->steps.at[walk->old];
    if (old.kind <= STEP_GOTO)
        return old.kind == STEP_GOTO && enter(w, walk, old.to);
    if (old.kind == STEP_SHIFT) {
        walk->shift -= stack_growth(w->prog, old.form);
        walk->old++;
        return true;
    }
    walk->new = skip_gotos(w->new, walk->new);
    if (has_vanished(w, walk)) {
        walk->old++;
        return true;
    }
    struct step new = w->new->steps.at[walk->new];
    if (closes_with(w, walk, old, new)) {
        if (old.kind == STEP_CALL && kind_of(old.to) == TARGET_BLOCK)
            pair_entries(w, old.to, walk->new);
        else if (old.kind != STEP_CALL &&
                 w->prog->arch->call_as_jump(w->prog, shifted_form(w, old.form, walk->shift)) != new.form)
            differ(w);
        leave_body(w, walk);
        walk->old++;
        return true;
    }
    return expand(w, walk, new) || match(w, walk, old, new);
}

/* Most code is as it was. */
static void skip_equal_steps(const struct walker *w, struct walk *walk)
{
    const struct step *old = w->old->steps.at + walk->old, *new = w->new->steps.at + walk->new;
    u32 count = 0;
    while (!walk->shift && old[count].kind == STEP_PLAIN && memcmp(old + count, new + count, sizeof *old) == 0)
        count++;
    walk->old += count;
    walk->new += count;
}

static void walk_from(struct walker *w, const struct block *block)
{
    w->function = block->function;
    pair_entries(w, block->id, w->new->starts[block->id]);
    while (w->work.count) {
        struct walk walk = pop(&w->work);
        do
            skip_equal_steps(w, &walk);
        while (advance(w, &walk));
    }
}

static void find_roots(void *context, const struct slice *slice)
{
    const struct walker *w = context;
    for_each_function_in(function, slice)
        for_each_block(block, function)
            if ((block == function->first || block->escapes || block->is_label || block->is_pad) &&
                start_in(w->old, block->id))
                set_shared_bit(w->roots, block->id);
}

static void walk_slice(void *context, const struct slice *slice)
{
    struct walker *walkers = context, w = walkers[this_thread()];

    /* A refusal leaves by a jump, and the thread's next slice must not find memory that has moved. */
    struct walker *own = &walkers[this_thread()];
    own->other_pairs = own->rebase_ids = (struct interner){};
    own->work = (typeof(own->work)){};
    own->rebased = (u32_vec){};
    for_each_function_in(function, slice)
        for_each_block(block, function)
            if (test_bit(w.roots, block->id))
                walk_from(&w, block);
    *own = w;
}

static void walk_all(const struct walker *model)
{
    struct walker *walkers = allocate(thread_count(), sizeof *walkers), *end = walkers + thread_count();
    for (struct walker *w = walkers; w < end; w++)
        *w = *model;
    for_each_slice(model->prog, walk_slice, walkers);
    for (struct walker *w = walkers; w < end; w++) {
        free_interner(&w->other_pairs);
        free(w->work.at);
        free_interner(&w->rebase_ids);
        free(w->rebased.at);
    }
    free(walkers);
}

void check_same_paths(struct snapshot *before, const char *step)
{
    if (!before)
        return;
    struct program *prog = before->prog;
    struct snapshot *after = take_snapshot(prog, before->sharing);
    struct walker w = { prog,
                        before,
                        after,
                        step,
                        allocate(before->block_count, sizeof *w.partners),
                        find_table_places(prog),
                        .roots = new_bitset(prog->blocks.count) };
    for_each_slice(prog, find_roots, &w);
    walk_all(&w);
    free(w.roots);
    free(w.partners);
    free(w.table_places);
    free_snapshot(before);
    free_snapshot(after);
}
