/* Code that repeats, so that it is outlined, with values that a debugger can print. The tests find lines by the
 * names in comments. */
#include <stdio.h>

#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

volatile unsigned state = 1;

/* No value stays in a scratch register across it, so the code after it is the same everywhere. */
static void (*volatile pause_here)(void);

static void do_nothing(void)
{
}

#define STIR()               \
    do {                     \
        pause_here();        \
        state *= 9;          \
        state ^= state >> 3; \
        state += 77;         \
        state ^= state << 7; \
        pause_here();        \
    } while (0)

OPAQUE int record(int value, int weight, int bias, int scale)
{
    state += (value * weight + bias) * scale; /* in_record */
    return (int)(state % 100);
}

static inline __attribute__((always_inline)) int twice(int half)
{
    return record(half, 1001, 1002, 1003) + half; /* in_twice */
}

#define WORKER(name, seed)                                 \
    OPAQUE int name(int count)                             \
    {                                                      \
        int total = count + (seed);                        \
        total += record(count, 1001, 1002, 1003) + (seed); \
        STIR();                                            \
        return record(total, seed, count, 2) + total;      \
    }
WORKER(second, 2)
WORKER(third, 3)
WORKER(fourth, 4)
WORKER(fifth, 5)

OPAQUE int first(int count, int step)
{
    volatile int marker = count * 100 + step;
    int total = record(step, count, 1, 1); /* first_line */
    STIR();                                /* stirring */
    total += count * step;                 /* after_stirring */
    total += twice(count);                 /* inlining */
    STIR();
    STIR();
    for (long i = 0; i < count; i++)
        total += record((int)i, total, step, 3);                          /* in_loop */
    return record(total, count, step, 4) + total + count + step + marker; /* last_line */
}

OPAQUE int original(int value)
{
    return record(value, value + 5, value * 3, value >> 1) * 7; /* in_original */
}

OPAQUE int twin(int value)
{
    return record(value, value + 5, value * 3, value >> 1) * 7; /* in_twin */
}

int main(int argc, char **argv)
{
    (void)argv;
    pause_here = do_nothing;
    int sum = first(argc + 2, argc + 10); /* in_main */
    sum += second(sum) + third(sum) + fourth(sum) + fifth(sum);
    sum += original(sum); /* stepping */
    sum += twin(sum);
    printf("%d %u\n", sum, state);
    return 0;
}
