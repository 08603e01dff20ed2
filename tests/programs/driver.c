/* Prints the results of a test's functions, for comparison between an input and its output. */
#include "driver.h"

#pragma weak miss

uint32_t callee(uint32_t x)
{
    return x * 7 + 3;
}

uint32_t many(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h, u64 i, u64 j, u64 k)
{
    return (a + b + c + d + e + f) ^ (g << 1) ^ (h << 2) ^ (i << 3) ^ (j << 4) ^ (k << 5);
}

int main(void)
{
    static subject *const subjects[] = { f0, f1, f2, f3, f4, f5, f6, f7, miss };
    static uint32_t words[64];
    for (uint32_t i = 0; i < 64; i++)
        words[i] = i * i + 5;
    for (int n = 0; n < 9 && subjects[n]; n++)
        for (uint32_t x = 0; x < 80; x += 1 + x / 8)
            printf("%d %u %08x\n", n, x, subjects[n](x, words));
    return 0;
}
