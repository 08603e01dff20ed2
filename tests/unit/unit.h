/* What unit tests share. */
#pragma once

#include "support/base.h"

#include <check.h>
#include <stdlib.h>

/* Unlike ck_assert, this does not write to the parent process each time it holds. */
#define expect(condition) ((condition) ? (void)0 : ck_abort_msg("%s", #condition))

static inline u32 random_below(unsigned *seed, u32 limit)
{
    return (u32)rand_r(seed) % limit;
}

/* Returns the exit status. */
static inline int run_tests(TCase *tests)
{
    Suite *suite = suite_create("pleat");
    tcase_set_timeout(tests, 120);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
