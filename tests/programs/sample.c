/* An ordinary C program with a little of everything: repeats in leaves and in callers, a switch, a loop, callbacks,
   pointers in constant and writable data, thread-local storage, a constructor and a longjmp. */
#include "case.h"

#include <setjmp.h>
#include <string.h>

__thread uint32_t per_thread = 3;
uint32_t counter;
static uint32_t values[32];
static jmp_buf escape;
static const char *names[] = { "zero", "one", "two", "three" };

#define DEFINE(n)                                         \
    OPAQUE uint32_t leaf##n(uint32_t x)                   \
    {                                                     \
        MIX(x);                                           \
        counter += x;                                     \
        MIX(x);                                           \
        return x + n;                                     \
    }                                                     \
    OPAQUE uint32_t caller##n(uint32_t x)                 \
    {                                                     \
        char text[32];                                    \
        x = leaf##n(x + per_thread);                      \
        MIX(x);                                           \
        snprintf(text, sizeof text, "%u", x);             \
        per_thread += strlen(text) + strtoul(text, 0, 9); \
        return x ^ per_thread ^ n;                        \
    }
REP8(DEFINE)

#define NAME(n) caller##n,
static uint32_t (*const callers[])(uint32_t) = { REP8(NAME) };

#define CASE(n)                    \
    case n:                        \
        return leaf##n(x + n) * x; \
    case n + 8:                    \
        return caller##n(x ^ n) - x;

OPAQUE uint32_t choose(uint32_t k, uint32_t x)
{
    switch (k) {
        REP8(CASE)
    }
    longjmp(escape, 1);
}

static int compare(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

__attribute__((constructor)) static void start(void)
{
    counter = ref(1);
    names[0] = "none";
}

int main(void)
{
    if (!setjmp(escape))
        for (uint32_t k = 0;; k++)
            values[k] = callers[k % 8](choose(k, counter));
    qsort(values, 16, sizeof *values, compare);
    for (int i = 0; i < 16; i++)
        printf("%s %08x\n", names[values[i] % 4], values[i]);
    return 0;
}
