/* A shared library for client.c. */
#include "case.h"

uint32_t exported_data = 5;
__thread uint32_t exported_tls = 6;
static uint32_t started;

/* These two are equal here, but the client overrides the second. */
uint32_t kept(uint32_t x)
{
    MIX(x);
    return x;
}

uint32_t overridden(uint32_t x)
{
    MIX(x);
    return x;
}

uint32_t call_kept(uint32_t x)
{
    return kept(x) + x;
}

uint32_t call_overridden(uint32_t x)
{
    return overridden(x) + x;
}

#define DEFINE(n)                                    \
    uint32_t exported##n(uint32_t x)                 \
    {                                                \
        MIX(x);                                      \
        x = overridden(x + exported_data) + started; \
        MIX(x);                                      \
        return (exported_tls += x) + n;              \
    }
REP8(DEFINE)

void *own_address(void)
{
    return exported0;
}

/* The loader relocates the table to labels inside the function. */
uint32_t interpret(const char *code, uint32_t x)
{
#define ADDRESS(n) &&op##n,
#define OPERATION(n) \
    op##n : MIX(x);  \
    x += 3 * n;      \
    goto *labels[*code++ - '0'];
    static const void *const labels[] = { &&done, REP8(ADDRESS) };
    goto *labels[*code++ - '0'];
    REP8(OPERATION)
done:
    return x;
}

__attribute__((constructor)) static void start(void)
{
    started = 9;
}

__attribute__((destructor)) static void finish(void)
{
    printf("finished %u\n", started);
}
