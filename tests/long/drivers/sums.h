/* What the drivers share: bytes to work on, and a line for each result. */
#pragma once

#include <stdio.h>

enum { INPUT_SIZE = 1 << 15 };

static unsigned char input[INPUT_SIZE], output[4 * INPUT_SIZE];
static unsigned sum;

/* Assembly has a path for each range of lengths. */
static const int lengths[] = { 16, 31, 48, 64, 80, 112, 129, 192, 256, 320, 513, 1024, 4096 };
enum { LENGTHS = sizeof lengths / sizeof *lengths };

__attribute__((constructor)) static void fill_input(void)
{
    for (unsigned i = 0; i < INPUT_SIZE; i++)
        input[i] = i * i * 2654435761U >> 24;
}

static inline void add(const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sum = sum * 33 + ((const unsigned char *)bytes)[i];
}

static inline void print_sum(const char *name)
{
    printf("%s %x\n", name, sum);
    fflush(stdout);
    sum = 0;
}
