/* Sets up the problem: makes the keys that functions share, has threads translate them, and joins what they made. */
#include "ir/slices.h"
#include "passes/propagate/translator.h"

struct planner {
    struct propagation *p;
    struct common common;
    struct batch *batches; /* By slice. */
};

static void open_all_reached_from(const struct program *prog, const struct block *block, u64 *open)
{
    struct successors successors = successors_of(prog, block);
    set_bit(open, block->id);
    for (u32 id; (id = next_successor(prog, &successors));)
        set_bit(open, id);
    for_each_insn(insn, block)
        set_bit(open, branch_target_id(prog, insn));
}

static void add_entry(struct propagation *p, struct common *common, struct block *block)
{
    struct entry entry = { .block = block,
                           .arguments = live_in(p->liveness, block) & argument_registers(p->prog->arch),
                           .key = new_key(&p->solver),
                           .setups = p->setups.count };
    for_each_reg(reg, entry.arguments) {
        new_key(&p->solver);
        push(&p->setups, 0);
    }
    common->entry_ids[block->id] = p->entries.count;
    push(&p->entries, entry);
}

static void add_functions(struct propagation *p, struct common *common)
{
    const struct program *prog = p->prog;
    for_each_function(function, prog) {
        p->result_keys[function->id] = function->rigid ? ANYTHING : new_key(&p->solver);
        set_bit(common->entry_blocks, function->first->id);
        for (const struct block *block = function->first; block && function->rigid; block = block->next)
            open_all_reached_from(prog, block, common->open_blocks);
    }
    push(&p->entries, (struct entry){});
    for_each_bit(id, common->entry_blocks, prog->blocks.count)
        if (!is_open(common, prog->blocks.at[id]))
            add_entry(p, common, prog->blocks.at[id]);
}

static void add_numbers(struct propagation *p, struct common *common)
{
    const struct program *prog = p->prog;
    struct interner numbers = {};
    common->first_number = common->key_count = new_keys(&p->solver, 0);
    for (u32 id = 1; id < prog->forms.count; id++) {
        const struct form *form = &prog->forms.at[id];
        u64 number;
        if (prog->gists.at[id].flags & ~FORM_ADDS || any_reg(form->reads) || !is_pure(prog->arch, form) ||
            !makes_number(prog->arch, form, &number))
            continue;
        common->number_keys[id] = common->first_number + intern(&numbers, &number, sizeof number) - 1;
        if (common->number_keys[id] == common->key_count) {
            raise_key(&p->solver, new_key(&p->solver), number_value(number));
            common->key_count++;
        }
    }
    free_interner(&numbers);
}

static void translate_slice(void *context, const struct slice *slice)
{
    const struct planner *planner = context;
    const struct program *prog = planner->p->prog;
    struct translator t = { planner->p, prog, &planner->common, .traced = traced_registers(prog->arch) };
    for_each_function_in(function, slice)
        if (!function->rigid)
            translate_function(&t, function);
    planner->batches[slice->index] = t.out;
    free_flow(&t.flow);
    free_reaching(&t.reaching);
    free(t.facts.at);
    free(t.passages.at);
    free(t.needed.at);
}

/* A batch's keys from `first` on are `shift` higher in the solver. */
struct numbering {
    u32 first, shift;
};

static u32 final_key(struct numbering n, u32 key)
{
    return key < n.first ? key : key + n.shift;
}

static void join_action(struct propagation *p, const struct batch *batch, struct action action, u32 when,
                        struct numbering n)
{
    const u32 *inputs = batch->inputs.at;
    u32 first = p->inputs.count;
    for (u32 i = action.inputs; i < action.inputs + action.input_count; i++)
        push(&p->inputs, final_key(n, inputs[i]));
    action.inputs = first;
    action.outputs = final_key(n, action.outputs);
    add_step(&p->solver, when, p->actions.count, p->inputs.at + first, action.input_count);
    push(&p->actions, action);
}

/* The solver keeps no copy of what is already overdefined, so it solves as we go. */
static void join_steps(struct propagation *p, const struct batch *batch, struct numbering n)
{
    const struct action *action = batch->actions.at;
    for_each(step, &batch->steps) {
        if (step->to == ANYTHING)
            join_action(p, batch, *action++, final_key(n, step->when), n);
        else
            add_copy(&p->solver, final_key(n, step->when), final_key(n, step->from), final_key(n, step->to));
        solve(&p->solver);
    }
}

static bool is_lost(const struct solver *solver, const struct chance *chance)
{
    if (chance->kind == CHANCE_REPEAT || value_of(solver, chance->key).kind != VALUE_OVERDEFINED)
        return false;
    return chance->kind != CHANCE_BRANCH || is_executable(solver, chance->key + 1);
}

static void join_batch(struct propagation *p, const struct batch *batch, u32 first_key)
{
    struct numbering n = { first_key, new_keys(&p->solver, batch->key_count) - first_key };
    for_each(seed, &batch->seeds)
        raise_key(&p->solver, final_key(n, seed->key), seed->value);
    join_steps(p, batch, n);
    for_each(chance, &batch->chances) {
        chance->key = final_key(n, chance->key);
        chance->previous = final_key(n, chance->previous);
        if (!is_lost(&p->solver, chance))
            push(&p->chances, *chance);
    }
    for_each(guard, &batch->guards)
        if (!is_executable(&p->solver, final_key(n, guard->key)))
            push(&p->guards, (struct guard){ guard->block, final_key(n, guard->key) });
    for_each(origin, &batch->wipes) {
        extend(&p->wipes, *origin / 64 + 1);
        set_bit(p->wipes.at, *origin);
    }
}

static void free_batch(struct batch *batch)
{
    free(batch->seeds.at);
    free(batch->steps.at);
    free(batch->actions.at);
    free(batch->inputs.at);
    free(batch->wipes.at);
    free(batch->chances.at);
    free(batch->guards.at);
}

static void join_batches(struct propagation *p, struct batch *batches, u32 first_key)
{
    size_t keys = 0, steps = 0, actions = 0, chances = 0;
    for (u32 i = 0; i < slice_limit(p->prog); i++) {
        keys += batches[i].key_count;
        steps += batches[i].steps.count;
        chances += batches[i].chances.count;
        actions += batches[i].actions.count;
    }
    expect_more(&p->solver, keys, steps);
    reserve(&p->actions, actions);
    reserve(&p->chances, chances);
    for (u32 i = 0; i < slice_limit(p->prog); i++) {
        join_batch(p, &batches[i], first_key);
        free_batch(&batches[i]);
    }
}

void add_steps(struct propagation *p)
{
    const struct program *prog = p->prog;
    struct planner planner = { p,
                               { .entry_blocks = find_entries(prog),
                                 .wild_functions = find_wild_functions(prog, p->liveness),
                                 .open_blocks = new_bitset(prog->blocks.count),
                                 .entry_ids = allocate(prog->blocks.count, sizeof(u32)),
                                 .number_keys = allocate(prog->forms.count, sizeof(u32)) },
                               allocate(slice_limit(prog), sizeof(struct batch)) };
    struct common *common = &planner.common;
    p->result_keys = allocate(prog->function_count, sizeof *p->result_keys);
    add_functions(p, common);
    add_numbers(p, common);
    for_each_slice(prog, translate_slice, &planner);
    drop_liveness(p->run);
    free(common->entry_blocks);
    free(common->wild_functions);
    free(common->open_blocks);
    free(common->entry_ids);
    free(common->number_keys);

    join_batches(p, planner.batches, common->key_count);
    free(planner.batches);
}
