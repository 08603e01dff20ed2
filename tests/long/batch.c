/* Runs each of TESTS, a list of TEST(name), as the main function of a process of its own.
 * $MILLISECONDS limits the CPU time of each, and $SKIP lists those to leave out, as [name][name]. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef TESTS
#define TESTS
#endif

#ifdef STEPS
int call_main(int (*main)(int argc, char **argv), int argc, char **argv);
#else
#define call_main(main, argc, argv) main(argc, argv)
#endif

#define TEST(name) int name(int argc, char **argv);
TESTS
#undef TEST

int main(int argc, char **argv)
{
#define TEST(name) { #name, "[" #name "]", name },
    static const struct test {
        const char *name, *in_brackets;
        int (*main)(int argc, char **argv);
    } tests[] = { TESTS{ 0 } };
    const char *skip = getenv("SKIP"), *limit = getenv("MILLISECONDS");
    long time = limit ? strtol(limit, NULL, 10) : 10000;
    for (const struct test *test = tests; test->name; test++) {
        if (skip && strstr(skip, test->in_brackets))
            continue;
        printf("=== start %s\n", test->name);
        fflush(stdout);
        if (fork() == 0) {
            setitimer(ITIMER_PROF, &(struct itimerval){ .it_value = { time / 1000, time % 1000 * 1000 } }, NULL);
            exit(call_main(test->main, argc, argv));
        }
        int status = 1;
        wait(&status);
        printf("\n=== status %d\n", status);
    }
    return 0;
}
