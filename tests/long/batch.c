/* Runs each of TESTS, a list of TEST(name), as the main function of a process of its own. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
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
#define TEST(name) { #name, name },
    static const struct test {
        const char *name;
        int (*main)(int argc, char **argv);
    } tests[] = { TESTS{ 0 } };
    for (const struct test *test = tests; test->name; test++) {
        printf("=== start %s\n", test->name);
        fflush(stdout);
        if (fork() == 0) {
            setrlimit(RLIMIT_CPU, &(struct rlimit){ 10, 10 });
            exit(call_main(test->main, argc, argv));
        }
        int status = 1;
        wait(&status);
        printf("\n=== status %d\n", status);
    }
    return 0;
}
