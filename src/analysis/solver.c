#include "analysis/solver.h"

/* A block is executable when its key is overdefined. */
struct key {
    u64 data;
    u32 kind;
    u32 last_watcher;
};

enum { NO_COPY = UINT32_MAX };

struct step {
    u32 block;
    u32 action; /* For a copy, the key that it reads. */
    u32 copy_to;
};

/* A step that lies in a block or reads a key. */
struct watcher {
    u32 step, next;
};

void start_solver(struct solver *solver)
{
    push(&solver->keys, (struct key){ .kind = VALUE_OVERDEFINED });
    push(&solver->watchers, (struct watcher){});
}

void free_solver(struct solver *solver)
{
    free(solver->keys.at);
    free(solver->steps.at);
    free(solver->watchers.at);
    free(solver->overdefined.at);
    free(solver->changed.at);
    free(solver->unvisited.at);
}

void expect_more(struct solver *solver, size_t keys, size_t steps)
{
    reserve(&solver->keys, solver->keys.count + keys);
    reserve(&solver->steps, solver->steps.count + steps);
    reserve(&solver->watchers, solver->watchers.count + steps);
}

u32 new_key(struct solver *solver)
{
    push(&solver->keys, (struct key){});
    return solver->keys.count - 1;
}

u32 new_keys(struct solver *solver, u32 count)
{
    size_t first = solver->keys.count;
    extend(&solver->keys, first + count);
    return first;
}

struct value value_of(const struct solver *solver, u32 key)
{
    return (struct value){ solver->keys.at[key].kind, solver->keys.at[key].data };
}

bool is_executable(const struct solver *solver, u32 block)
{
    return solver->keys.at[block].kind == VALUE_OVERDEFINED;
}

/* An overdefined key never changes again, so nothing need watch it. */
static void watch(struct solver *solver, u32 id)
{
    struct key *key = &solver->keys.at[id];
    if (key->kind == VALUE_OVERDEFINED)
        return;
    push(&solver->watchers, (struct watcher){ solver->steps.count, key->last_watcher });
    key->last_watcher = solver->watchers.count - 1;
}

static void add(struct solver *solver, struct step step, const u32 *inputs, u32 input_count)
{
    for (u32 i = 0; i < input_count; i++)
        watch(solver, inputs[i]);
    watch(solver, step.block);
    if (is_executable(solver, step.block))
        push(&solver->unvisited, solver->steps.count);
    push(&solver->steps, step);
}

void add_step(struct solver *solver, u32 block, u32 action, const u32 *inputs, u32 input_count)
{
    add(solver, (struct step){ block, action, NO_COPY }, inputs, input_count);
}

void add_copy(struct solver *solver, u32 block, u32 from, u32 to)
{
    if (from == to || solver->keys.at[to].kind == VALUE_OVERDEFINED)
        return;
    if (is_executable(solver, block) && solver->keys.at[from].kind == VALUE_OVERDEFINED)
        raise_key(solver, to, OVERDEFINED);
    else
        add(solver, (struct step){ block, from, to }, &from, 1);
}

void add_edge(struct solver *solver, u32 from, u32 to)
{
    add_copy(solver, from, ALWAYS, to);
}

void raise_key(struct solver *solver, u32 id, struct value value)
{
    struct value old = value_of(solver, id);
    if (old.kind == VALUE_OVERDEFINED || value.kind == VALUE_UNDEFINED || same_value(old, value))
        return;
    if (old.kind != VALUE_UNDEFINED && value.kind != VALUE_OVERDEFINED)
        value = solver->merge(old, value);
    if (same_value(old, value))
        return;

    struct key *key = &solver->keys.at[id];
    key->kind = value.kind;
    key->data = value.data;
    u32_vec *list = value.kind == VALUE_OVERDEFINED ? &solver->overdefined : &solver->changed;
    if (key->last_watcher)
        push(list, id);
}

void mark_executable(struct solver *solver, u32 block)
{
    raise_key(solver, block, OVERDEFINED);
}

static void run_step(struct solver *solver, u32 id)
{
    struct step step = solver->steps.at[id];
    if (!is_executable(solver, step.block))
        return;
    if (step.copy_to == NO_COPY)
        solver->transfer(solver, step.action);
    else
        raise_key(solver, step.copy_to, value_of(solver, step.action));
}

static void tell_watchers(struct solver *solver, u32 key)
{
    for (u32 id = solver->keys.at[key].last_watcher; id; id = solver->watchers.at[id].next)
        run_step(solver, solver->watchers.at[id].step);
}

/* Overdefined keys go first: they take others straight to the top, past the values in between. */
void solve(struct solver *solver)
{
    for (;;) {
        if (solver->overdefined.count) {
            tell_watchers(solver, pop(&solver->overdefined));
        } else if (solver->changed.count) {
            u32 key = pop(&solver->changed);
            if (solver->keys.at[key].kind != VALUE_OVERDEFINED)
                tell_watchers(solver, key);
        } else if (solver->unvisited.count) {
            run_step(solver, pop(&solver->unvisited));
        } else {
            return;
        }
    }
}
