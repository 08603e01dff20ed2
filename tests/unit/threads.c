/* Tasks run once each, their refusals reach the caller, and they can share the table of forms while it grows. */
#include "ir/ir.h"
#include "support/diag.h"
#include "support/parallel.h"
#include "unit.h"
#include "x86_64/x86_64.h"

enum { THREADS = 4, OUTER = 7, INNER = 100, TASKS = 32, WORDS = 20000 };

static void count_run(void *runs, u32 index)
{
    expect(this_thread() < thread_count());
    ((u32 *)runs)[index]++;
}

static void run_inner_tasks(void *runs, u32 index)
{
    parallel_for(INNER, count_run, (u32 *)runs + (size_t)index * INNER);
}

START_TEST(nested_tasks_run_once)
{
    enum { ROUNDS = 50 };
    u32 runs[OUTER * INNER] = {};
    set_thread_count(THREADS);
    for (int round = 0; round < ROUNDS; round++)
        parallel_for(OUTER, run_inner_tasks, runs);
    for (u32 i = 0; i < COUNT_OF(runs); i++)
        expect(runs[i] == ROUNDS);
}
END_TEST

static void refuse_some(void *, u32 index)
{
    if (index % 10 == 7)
        refuse("task %u, 100%%", index);
}

static void run_refusing_tasks(void *, u32)
{
    parallel_for(INNER, refuse_some, nullptr);
    ck_abort_msg("went on after a refusal");
}

START_TEST(the_first_refusal_reaches_the_caller)
{
    set_thread_count(THREADS);
    char *message = refusal_from(run_refusing_tasks, nullptr, 0);
    ck_assert_pstr_eq(message, "task 7, 100%");
    free(message);
}
END_TEST

struct table {
    struct program prog;
    u32 ids[TASKS][WORDS];
};

/* Each task starts at another word, so that some add a form while others read it. */
static void intern_words(void *context, u32 task)
{
    struct table *table = context;
    const struct form *first = nullptr;
    u32 first_word = task * 997 % WORDS;
    for (u32 i = 0; i < WORDS; i++) {
        u32 word = (first_word + i) % WORDS, id = intern_data(&table->prog, (const u8 *)&word, sizeof word);
        first = first ? first : &table->prog.forms.at[id];
        expect(memcmp(table->prog.forms.at[id].bytes, &word, sizeof word) == 0);
        expect(memcmp(first->bytes, &first_word, sizeof word) == 0);
        table->ids[task][word] = id;
    }
}

START_TEST(threads_agree_on_forms)
{
    static struct table table = { .prog.arch = &x86_64 };
    set_thread_count(THREADS);
    init_program(&table.prog);
    parallel_for(TASKS, intern_words, &table);
    expect(table.prog.forms.count == WORDS + 1);
    for (u32 task = 1; task < TASKS; task++)
        expect(memcmp(table.ids[task], table.ids[0], sizeof table.ids[0]) == 0);
}
END_TEST

int main()
{
    TCase *tests = tcase_create("threads");
    tcase_add_test(tests, nested_tasks_run_once);
    tcase_add_test(tests, the_first_refusal_reaches_the_caller);
    tcase_add_test(tests, threads_agree_on_forms);
    return run_tests(tests);
}
