#!/bin/sh
# Each variant of glibc's hand-written string functions still works, not just the one that this CPU would pick.
. "${0%/*}/../common.sh"

cat >strings.c <<'END'
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <wchar.h>
static _Alignas(64) char a[20000], b[20000];
static _Alignas(64) wchar_t wide[300], other[300];
static unsigned long hash;
static void note(long value) { hash = hash * 1000003 + value; }
static int sign(int order) { return (order > 0) - (order < 0); }
static long offset(const void *at, const void *from) { return at ? (const char *)at - (const char *)from : -1; }
int main(void) {
    for (int size = 0; size < 9000; size += 1 + size / 8)
        for (int skew = 0; skew < 34; skew++) {
            char *from = a + skew, *to = b + skew * 7 % 33;
            for (int i = 0; i < size + 80; i++)
                a[i] = 'a' + (i * i + size) % 23;
            from[size] = 0;
            memset(b, '#', size + 80);
            note(offset(mempcpy(to, from, size), to) + sign(memcmp(to, from, size + 1)));
            note(offset(stpcpy(to, from), to) + strlen(to) + strnlen(to, 40) + strspn(to, "abcde") + strcspn(to, "uv"));
            to[size / 2] ^= 32;
            note(sign(strcmp(to, from)) + 3 * sign(strcasecmp(to, from)) + 9 * sign(strncmp(to, from, skew)));
            note(offset(strchr(to, 'q'), to) + offset(strrchr(to, 'c'), to) + offset(memchr(to, 'w', size), to));
            note(offset(memrchr(to, 'b', size), to) + offset(strstr(to, "bej"), to));
            strncpy(to, from, size / 2 + 5);
            strncat(strcat(to, "end"), from, skew);
            memmove(to + skew, to, size);
            memmove(from, from + skew / 2, size);
            for (int i = 0; i < size + 40; i++)
                note(a[i] + 3 * b[i]);
            wmemset(wide, L'a' + skew, size % 256)[size % 256] = 0;
            note(wcslen(wcscpy(other, wide)) + sign(wcscmp(other + !!*other, wide)) + offset(wcschr(wide, L'c'), wide));
        }
    printf("%lx\n", hash);
}
END
cc -static -fno-builtin strings.c -o before
survives_both_levels before
for without in -AVX512VL -AVX512VL,-AVX2,-AVX_Fast_Unaligned_Load,-ERMS \
    -AVX512VL,-AVX2,-AVX,-AVX_Fast_Unaligned_Load,-Fast_Unaligned_Copy,-Fast_Unaligned_Load,-SSE4_2 \
    -AVX512VL,-AVX2,-AVX,-AVX_Fast_Unaligned_Load,-SSE4_2,-SSE4_1,-SSSE3; do
    export GLIBC_TUNABLES=glibc.cpu.hwcaps=$without
    same_behaviour before before.small
done
