#!/bin/sh
# The same throwing call inside a try block, outside it, and where nothing may be thrown, keeps each meaning.
. "${0%/*}/../common.sh"

cat >regions.cc <<'END'
#include "case.h"
#include <exception>
#include <unistd.h>
OPAQUE uint32_t risky(uint32_t x, uint32_t k) { if (k-- == 0) throw x; return x + k; }
#define WORK MIX(x); x = risky(x, k); MIX(x); x = risky(x, k - 1); MIX(x)
#define DEFINE(n) \
    OPAQUE uint32_t inside##n(uint32_t x, uint32_t k) { \
        try { x += n; WORK; } catch (uint32_t e) { return e + n; } \
        k -= 2; WORK; return x + n; } \
    OPAQUE uint32_t outside##n(uint32_t x, uint32_t k) { x += n; WORK; return x + n; } \
    OPAQUE uint32_t never##n(uint32_t x, uint32_t k) noexcept { x += n; WORK; return x + n; }
REP8(DEFINE)
#define NAMES(n) inside##n, outside##n,
#define NEVER(n) printf("%x\n", never##n(1, 5));
int main() {
    for (auto function : std::initializer_list<uint32_t (*)(uint32_t, uint32_t)>{ REP8(NAMES) })
        for (uint32_t k = 0; k < 5; k++)
            try { printf("returned %x\n", function(1, k)); } catch (uint32_t e) { printf("threw %x\n", e); }
    REP8(NEVER)
    std::set_terminate([] { puts("terminated"); exit(0); });
    uint32_t (*volatile hidden)(uint32_t, uint32_t) = never3;
    try { hidden(1, 1); } catch (...) {}
    return 1;
}
END
cxx -include initializer_list regions.cc -o gcc-program
survives_both_levels gcc-program
clangxx -include initializer_list regions.cc -o clang-program
survives_both_levels clang-program
