/* Propagates constants and addresses through the whole program, and removes what that makes needless.
 *
 *     f:  mov  w1, #4            f:  bl   g
 *         bl   g                     ...
 *         ...                        bl   g
 *         mov  w1, #4
 *         bl   g
 *
 *     g:  cbz  w1, 1f            g:  mov  w1, #4
 *         lsl  w0, w0, w1            lsl  w0, w0, w1
 *         ret                        ret
 *     1:  mov  w0, #-1
 *         ret
 *
 * steps.c has each function's definitions and uses turned into steps for the solver, constants.c runs them, and
 * globals.c stands for memory. The address of a function is one more constant, so the same solution tells which values
 * are called. */
#include "passes/propagate/propagate.h"

/* A function that never returns has no result, and a branch on that would go neither way. */
static void settle_results(struct propagation *p)
{
    for (u32 id = 0; id < p->prog->function_count; id++)
        if (value_of(&p->solver, p->result_keys[id]).kind == VALUE_UNDEFINED)
            raise_key(&p->solver, p->result_keys[id], OVERDEFINED);
}

static void find_unreached(struct propagation *p)
{
    p->unreached = new_bitset(p->prog->blocks.count);
    for_each(guard, &p->guards)
        if (!is_executable(&p->solver, guard->key))
            set_bit(p->unreached, guard->block);
}

static void forget_solution(struct propagation *p)
{
    free_solver(&p->solver);
    free_globals(&p->globals);
    free(p->actions.at);
    free(p->inputs.at);
    free(p->chances.at);
    free(p->entries.at);
    free(p->setups.at);
    free(p->result_keys);
    free(p->guards.at);
    free(p->unreached);
}

void propagate(struct pass_run *run)
{
    struct program *prog = run->prog;
    struct propagation p = { .run = run,
                             .prog = prog,
                             .liveness = shared_liveness(run),
                             .solver = { .merge = merge_constants, .transfer = run_action, .client = &p },
                             .followed = followed_registers(prog->arch) };
    start_solver(&p.solver);
    find_globals(&p);
    add_steps(&p);
    settle_results(&p);
    solve(&p.solver);
    find_unreached(&p);

    use_called_values(&p);
    use_constants(&p);
    use_constant_arguments(&p);
    forget_solution(&p);

    p.liveness = run->liveness = compute_strong_liveness(prog);
    delete_dead_definitions(&p);
    free(p.wipes.at);
}
