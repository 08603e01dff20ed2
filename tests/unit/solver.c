/* The solver with a toy lattice: sets of up to three small numbers. */
#include "analysis/solver.h"

#include "unit.h"

enum { VALUE_SET = VALUE_CLIENT, MAX_MEMBERS = 3, MODULUS = 8, LONG = 300000 };

/* `to = from + amount`, or else `if (from == amount) goto to; else goto otherwise`. */
struct action {
    u32 from, to, amount, otherwise;
    u32 runs;
};

static struct solver solver;
static vec(struct action) actions;

static struct value set_of(u64 members)
{
    return __builtin_popcountll(members) > MAX_MEMBERS ? OVERDEFINED : (struct value){ VALUE_SET, members };
}

static struct value unite(struct value a, struct value b)
{
    return set_of(a.data | b.data);
}

static void transfer(struct solver *self, u32 id)
{
    struct action *action = &actions.at[id];
    struct value from = value_of(self, action->from);
    u64 members = from.kind == VALUE_OVERDEFINED ? (1 << MODULUS) - 1 : from.data, moved = members << action->amount;
    action->runs++;
    if (from.kind == VALUE_UNDEFINED)
        return;
    if (!action->otherwise)
        raise_key(self, action->to, set_of((moved | moved >> MODULUS) % (1 << MODULUS)));
    if (action->otherwise && members & 1 << action->amount)
        mark_executable(self, action->to);
    if (action->otherwise && members & ~(1 << action->amount))
        mark_executable(self, action->otherwise);
}

static void start()
{
    solver = (struct solver){ .merge = unite, .transfer = transfer };
    start_solver(&solver);
}

static void finish()
{
    free_solver(&solver);
}

static u32 number(u32 n)
{
    u32 key = new_key(&solver);
    raise_key(&solver, key, set_of(1 << n));
    return key;
}

static struct action act(u32 block, struct action action)
{
    add_step(&solver, block, actions.count, &action.from, 1);
    push(&actions, action);
    return action;
}

static u32 plus(u32 block, u32 from, u32 amount)
{
    return act(block, (struct action){ .from = from, .to = new_key(&solver), .amount = amount }).to;
}

static struct action branch(u32 block, u32 from, u32 amount)
{
    u32 equal = new_key(&solver), different = new_key(&solver);
    return act(block, (struct action){ .from = from, .to = equal, .amount = amount, .otherwise = different });
}

struct routine {
    u32 entry, argument, result;
};

static struct routine new_routine()
{
    u32 entry = new_key(&solver), argument = new_key(&solver);
    return (struct routine){ entry, argument, new_key(&solver) };
}

static u32 call(u32 block, struct routine callee, u32 argument)
{
    add_edge(&solver, block, callee.entry);
    add_copy(&solver, block, argument, callee.argument);
    return callee.result;
}

static bool holds(u32 key, u64 members)
{
    solve(&solver);
    return same_value(value_of(&solver, key), set_of(members));
}

START_TEST(only_feasible_edges_count)
{
    struct action test = branch(ALWAYS, number(1), 1);
    u32 merged = new_key(&solver);
    add_copy(&solver, test.to, number(2), merged);
    add_copy(&solver, test.otherwise, ANYTHING, merged);
    ck_assert(holds(merged, 1 << 2));
    ck_assert(is_executable(&solver, test.to) && !is_executable(&solver, test.otherwise));

    mark_executable(&solver, test.otherwise);
    ck_assert(holds(merged, UINT8_MAX));
}
END_TEST

START_TEST(calls_and_returns)
{
    struct routine next = new_routine();
    add_copy(&solver, next.entry, plus(next.entry, next.argument, 1), next.result);
    u32 result = call(ALWAYS, next, number(2));
    ck_assert(holds(result, 1 << 3));
    call(ALWAYS, next, number(4));
    ck_assert(holds(next.argument, 1 << 2 | 1 << 4) && holds(result, 1 << 3 | 1 << 5));
    call(ALWAYS, next, ANYTHING);
    ck_assert(holds(result, UINT8_MAX));
}
END_TEST

/* The store that would spoil the global runs only if the global is spoiled. */
START_TEST(globals)
{
    u32 global = number(0);
    struct routine setter = new_routine();
    add_copy(&solver, setter.entry, setter.argument, global);
    struct action test = branch(ALWAYS, global, 5);
    call(test.to, setter, ANYTHING);
    call(test.otherwise, setter, number(1));
    ck_assert(holds(global, 1 << 0 | 1 << 1));
}
END_TEST

/* f(n) = n == 2 ? 7 : f(n + step) */
START_TEST(recursion)
{
    struct routine f = new_routine();
    struct action test = branch(f.entry, f.argument, 2);
    add_copy(&solver, test.to, number(7), f.result);
    add_copy(&solver, test.otherwise, call(test.otherwise, f, plus(test.otherwise, f.argument, _i)), f.result);
    call(ALWAYS, f, number(0));
    ck_assert(holds(f.argument, _i ? UINT8_MAX : 1 << 0));
    ck_assert(_i ? holds(f.result, 1 << 7) : value_of(&solver, f.result).kind == VALUE_UNDEFINED);
}
END_TEST

START_TEST(unreached_functions_spoil_nothing)
{
    struct routine used = new_routine(), unused = new_routine();
    call(ALWAYS, used, number(3));
    call(unused.entry, used, plus(unused.entry, ANYTHING, 1));
    call(unused.entry, unused, ANYTHING);
    ck_assert(holds(used.argument, 1 << 3));
    ck_assert(!is_executable(&solver, unused.entry));
    ck_assert_uint_eq(last_of(&actions).runs, 0);
}
END_TEST

START_TEST(overdefined_goes_first)
{
    u32 narrow = new_key(&solver), wide = new_key(&solver), merged = new_key(&solver);
    add_copy(&solver, ALWAYS, narrow, merged);
    add_copy(&solver, ALWAYS, wide, merged);
    plus(ALWAYS, merged, 1);
    solve(&solver);
    last_of(&actions).runs = 0;
    raise_key(&solver, wide, OVERDEFINED);
    raise_key(&solver, narrow, set_of(1));
    ck_assert(holds(merged, UINT8_MAX));
    ck_assert_uint_eq(last_of(&actions).runs, 1);
}
END_TEST

START_TEST(long_call_chain)
{
    struct routine first = new_routine(), caller = first;
    for (u32 i = 0; i < LONG; i++) {
        struct routine callee = new_routine();
        add_copy(&solver, caller.entry, call(caller.entry, callee, caller.argument), caller.result);
        caller = callee;
    }
    add_copy(&solver, caller.entry, caller.argument, caller.result);
    ck_assert(holds(call(ALWAYS, first, number(6)), 1 << 6));
}
END_TEST

int main()
{
    TCase *tests = tcase_create("solver");
    tcase_add_checked_fixture(tests, start, finish);
    tcase_add_test(tests, only_feasible_edges_count);
    tcase_add_test(tests, calls_and_returns);
    tcase_add_test(tests, globals);
    tcase_add_loop_test(tests, recursion, 0, 2);
    tcase_add_test(tests, unreached_functions_spoil_nothing);
    tcase_add_test(tests, overdefined_goes_first);
    tcase_add_test(tests, long_call_chain);
    return run_tests(tests);
}
