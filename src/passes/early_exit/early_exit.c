/* Lets a function that often returns at once do so without building a frame.
 *
 *     f:  stp  x29, x30, [sp, #-32]!        f:  cbnz x0, f.body
 *         str  x19, [sp, #16]                   ret
 *         mov  x19, x0                      f.body:
 *         cbz  x19, 1f                          stp  x29, x30, [sp, #-32]!
 *         bl   g                                str  x19, [sp, #16]
 *         ...                                   mov  x19, x0
 *     1:  ldr  x19, [sp, #16]                   bl   g
 *         ldp  x29, x30, [sp], #32              ...
 *         ret
 *
 * No test and no load is done twice: the body starts where the tests left off. */
#include "analysis/flow.h"
#include "ir/strike.h"
#include "passes/early_exit/light.h"
#include "passes/pass.h"

enum { MOST_GROWTH = 16, MOST_GONE = (2 * MAX_TESTS + 1) * MAX_LINE };

/* What a light path would do to its function. */
struct plan {
    const struct light_path *path;
    struct block *gone[MOST_GONE]; /* Only the light path reached these. */
    u32 gone_count;
    enum { HEAVY_IS_FIRST, HEAVY_MOVES_UP, HEAVY_NEEDS_JUMP } entry;
    i64 growth;
    i32 added_steps;
};

static bool is_gone(const struct plan *plan, const struct block *block)
{
    for (u32 i = 0; i < plan->gone_count; i++)
        if (plan->gone[i] == block)
            return true;
    return false;
}

static void note_gone(const struct flow *flow, struct plan *plan, const struct line *line)
{
    for (u32 i = 0; i < line->count; i++) {
        struct block *block = line->blocks[i];
        bool is_reached = block == plan->path->heavy;
        for_each_predecessor(from, flow, node_of(flow, block))
            is_reached = is_reached || !is_gone(plan, flow->nodes.at[*from].block);
        if (!is_reached && !is_gone(plan, block))
            plan->gone[plan->gone_count++] = block;
    }
}

static const struct way *way_at(const struct light_path *path, u32 index)
{
    return &path->tests[index / 2].ways[index % 2];
}

static bool same_exit(const struct way *a, const struct way *b)
{
    bool is_same = a->kind == WAY_EXIT && b->kind == WAY_EXIT && a->exit_count == b->exit_count;
    for (u32 i = 0; is_same && i < a->exit_count; i++)
        is_same = a->exit[i].form == b->exit[i].form && a->exit[i].target == b->exit[i].target &&
                  (a->exit[i].region == b->exit[i].region || i + 1 == a->exit_count);
    return is_same;
}

/* Exits that do the same share the code of the last of them. */
static u32 shared_exit(const struct light_path *path, u32 index)
{
    u32 last = 2 * path->test_count - 1;
    while (last > index && !same_exit(way_at(path, last), way_at(path, index)))
        last--;
    return last;
}

static void plan_entry(const struct program *prog, struct plan *plan)
{
    const struct block *start = plan->path->first.blocks[0], *heavy = plan->path->heavy, *before = start;
    bool is_first = true, can_move = !start->function->has_tables && !start->function->falls_through;
    for (; before->next != heavy; before = before->next)
        is_first &= is_gone(plan, before->next) || (!before->next->count && !before->next->is_dead_end);
    for (const struct block *block = start; block; block = block->next)
        can_move &= !block->is_data;
    can_move &= is_gone(plan, before) || !fall_through(prog, before);
    plan->entry = is_first ? HEAVY_IS_FIRST : can_move ? HEAVY_MOVES_UP : HEAVY_NEEDS_JUMP;
}

static void make_plan(struct program *prog, const struct flow *flow, const struct light_path *path, u32 index,
                      struct plan *plan)
{
    *plan = (struct plan){ path, { path->first.blocks[0] }, 1, .added_steps = path->added_steps };
    note_gone(flow, plan, &path->first);
    plan->growth = size_of_insns(prog, path->light.at, path->light.count) +
                   size_of_insns(prog, path->prologue.at, path->prologue.count) +
                   size_of_insns(prog, path->first.blocks[0]->insns, index);
    for (u32 i = 0; i < path->test_count; i++)
        plan->growth += size_of_insns(prog, &path->tests[i].branch, 1);
    for (u32 i = 0; i < 2 * path->test_count; i++) {
        const struct way *way = way_at(path, i);
        if (way->kind != WAY_HEAVY)
            note_gone(flow, plan, &way->line);
        if (way->kind == WAY_EXIT && shared_exit(path, i) == i)
            plan->growth += size_of_insns(prog, way->exit, way->exit_count);
    }
    for (u32 i = 0; i < plan->gone_count; i++)
        plan->growth -= (i64)block_size(prog, plan->gone[i]);

    plan_entry(prog, plan);
    if (plan->entry == HEAVY_NEEDS_JUMP) {
        u32 jump = prog->arch->make(prog, INSN_JUMP);
        plan->growth += prog->forms.at[jump].size;
        plan->added_steps++;
    }
}

static void emit_all(struct emitter *out, const struct insn *insns, u32 count)
{
    struct insn model = out->model;
    for (const struct insn *insn = insns; insn < insns + count; insn++) {
        out->model.origin = insn->origin ? insn->origin : model.origin;
        out->model.region = may_throw(out->prog, form_of(out->prog, insn)) ? insn->region : out->model.region;
        emit(out, insn->form, insn->target);
    }
    out->model.origin = model.origin;
}

static const char *body_name(struct program *prog, const char *name)
{
    if (!name)
        return nullptr;
    size_t size = strlen(name) + sizeof ".body";
    char *text = arena_allocate(&prog->arena, size);
    snprintf(text, size, "%s.body", name);
    return text;
}

static void move_heavy_up(struct block *prologue, struct block *heavy)
{
    struct block *before = prologue, *last = heavy;
    while (before->next != heavy)
        before = before->next;
    while (last->next)
        last = last->next;
    last->next = prologue->next;
    prologue->next = heavy;
    before->next = nullptr;
}

/* Takes every block after the first test. */
static struct block *split_off_body(struct program *prog, const struct plan *plan)
{
    const struct light_path *path = plan->path;
    struct block *start = path->first.blocks[0];
    struct function *function = start->function, *body = new_function(prog, function->section, FUNCTION_BODY);
    body->name = body_name(prog, function->name);
    body->next = function->next;
    body->disturbed = function->disturbed |= path->renamed;
    body->falls_through = function->falls_through;
    body->has_tables = function->has_tables;
    body->is_part = function->is_part;
    body->may_need_alignment = function->may_need_alignment;
    body->first = start->next;
    function->next = body;
    function->falls_through = function->has_tables = false;
    start->next = nullptr;

    struct block *prologue = new_block(prog, body, nullptr);
    prologue->origin = path->prologue.at->origin;
    prologue->address = start->address;
    prologue->heat = start->heat;
    struct emitter out = { .prog = prog, .model = *path->heavy->insns };
    for (u32 i = 0; i < path->frame_count; i++)
        push(&out.insns, path->prologue.at[i]);
    emit_all(&out, path->prologue.at + path->frame_count, path->prologue.count - path->frame_count);
    if (plan->entry == HEAVY_NEEDS_JUMP)
        emit(&out, prog->arch->make(prog, INSN_JUMP), path->heavy->id);
    splice(prologue, 0, 0, &out);
    free(out.insns.at);

    if (plan->entry == HEAVY_MOVES_UP)
        move_heavy_up(prologue, path->heavy);
    for_each_block(block, body) {
        block->function = body;
        if (is_gone(plan, block))
            clear_block(block);
    }
    return prologue;
}

/* The way that falls through: on to the next test, or else to the last exit. */
static int falling_way(const struct test *test)
{
    return test->ways[1].kind == WAY_ON || (test->ways[0].kind != WAY_ON && test->ways[1].kind == WAY_EXIT);
}

static struct block *add_block(struct program *prog, struct block *previous)
{
    struct block *block = new_block(prog, previous->function, previous);
    block->origin = previous->origin;
    block->address = previous->address;
    block->heat = previous->heat;
    return block;
}

static void split(struct program *prog, const struct plan *plan, u32 index)
{
    const struct light_path *path = plan->path;
    struct block *start = path->first.blocks[0], *last = start, *targets[2 * MAX_TESTS];
    struct emitter out = { .prog = prog, .model = start->insns[index] };
    struct block *body = split_off_body(prog, plan);

    for (u32 i = 2 * path->test_count; i-- > 0;) {
        const struct way *way = way_at(path, i);
        targets[i] = shared_exit(path, i) == i ? body : targets[shared_exit(path, i)];
        if (way->kind != WAY_EXIT || shared_exit(path, i) != i)
            continue;
        targets[i] = last = add_block(prog, last);
        emit_all(&out, way->exit, way->exit_count);
        splice(last, 0, 0, &out);
    }
    for (u32 i = 0, done = 0; i < path->test_count; done = path->tests[i++].end, index = 0) {
        const struct test *test = &path->tests[i];
        struct insn branch = test->branch;
        int falls = falling_way(test);
        branch.form = falls ? branch.form : prog->arch->semantics->invert(prog, branch.form);
        branch.target = targets[2 * i + !falls]->id;
        emit_all(&out, path->light.at + done, test->end - done);
        emit_all(&out, &branch, 1);
        last = i ? add_block(prog, last) : start;
        splice(last, index, last->count - index, &out);
    }
    free(out.insns.at);
}

/* Landing pads for indirect branches, and what else must come first, stay where they are. */
static struct block *find_start(const struct program *prog, const struct function *function, u32 *index)
{
    for_each_block(block, function)
        for (*index = 0; *index < block->count; ++*index) {
            const struct insn *insn = &block->insns[*index];
            const struct form *form = form_of(prog, insn);
            if (block->is_data || landing_pad(prog, insn) || (insn->row && !is_frameless(prog, insn->row)))
                return nullptr;
            if (form->kind != INSN_PLAIN || form->flags != FORM_PINNED)
                return block;
        }
    return nullptr;
}

/* What the heavy path loses in time, beyond what the light one gains by neither building a frame nor taking it down. */
static float lost_time(const struct plan *plan)
{
    const struct light_path *path = plan->path;
    float all = path->first.blocks[0]->heat, heavy = MIN(path->heavy->heat, all);
    return heavy * (float)plan->added_steps - (all - heavy) * (float)(2 * path->frame_count);
}

static bool pays(const struct pass_run *run, const struct plan *plan)
{
    float cost = (float)plan->growth + MAX(lost_time(plan), 0);
    return plan->added_steps <= 1 && cost <= (run->smallest ? 0 : MOST_GROWTH);
}

static bool is_better(const struct plan *a, const struct plan *b)
{
    if (MAX(a->added_steps, 0) != MAX(b->added_steps, 0))
        return a->added_steps < b->added_steps;
    return a->path->exit_count != b->path->exit_count ? a->path->exit_count > b->path->exit_count
                                                      : a->growth < b->growth;
}

/* The start will have no frame, so the body must not come back to it. */
static bool is_passed_once(const struct flow *flow, const struct block *start)
{
    for (u32 node = 1; node <= node_of(flow, start); node++)
        for_each_predecessor(from, flow, node)
            if (*from >= node)
                return false;
    return true;
}

static void improve_function(struct pass_run *run, struct finder *finder, struct flow *flow, const u64 *entries,
                             struct function *function)
{
    struct program *prog = run->prog;
    u32 index;
    struct block *start = find_start(prog, function, &index);
    if (!start)
        return;
    find_light_paths(finder, start, index);
    if (!finder->found.count || (start->insns[index].row && start->insns[index].row != entry_row(prog)))
        return;
    build_flow(flow, prog, function, entries);
    if (!is_passed_once(flow, start))
        return;

    struct plan best = {}, plan;
    for_each(path, &finder->found) {
        make_plan(prog, flow, path, index, &plan);
        if (pays(run, &plan) && (!best.path || is_better(&plan, &best)))
            best = plan;
    }
    if (best.path && may_change(run, "functions"))
        split(prog, &best, index);
}

void early_exit(struct pass_run *run)
{
    struct program *prog = run->prog;
    u64 *entries = find_entries(prog);
    struct finder finder = { .prog = prog, .liveness = shared_liveness(run) };
    struct flow flow = {};
    for_each_function(function, prog)
        if (!function->rigid && function->kind == FUNCTION_INPUT && has_prefix(function->section->name, ".text"))
            improve_function(run, &finder, &flow, entries, function);
    free(entries);
    free_flow(&flow);
    free(finder.attempts.at);
    free(finder.found.at);
}
