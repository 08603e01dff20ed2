#!/bin/sh
# Neighbours share an FDE and an exception table, and each still catches, cleans up and terminates as before.
# Fewer do at -Os, since an exception then has less to read.
. "${0%/*}/../common.sh"

cat >before.cc <<'END'
#include "case.h"
#include <exception>
static OPAQUE void raise(int n) { if (n == 1) throw 1; if (n == 2) throw 2L; }
struct Guard { int id; ~Guard() { printf("%d ", id); } };
#define DEFINE(k)                                                                                      \
    static OPAQUE int plain##k(int n) { raise(n); return k; }                                          \
    static OPAQUE int cleans##k(int n) { Guard guard = { k }; raise(n); return k; }                    \
    static OPAQUE int ints##k(int n) { try { raise(n); } catch (int) { return 10 + k; } return k; }    \
    static OPAQUE int longs##k(int n) { try { raise(n); } catch (long) { return 20 + k; } return k; }  \
    static OPAQUE int both##k(int n) { try { raise(n); } catch (long) { return 30; } catch (int) { return 40; } return k; } \
    static OPAQUE int stops##k(int n) noexcept { raise(n); return k; }
REP8(DEFINE)
#define ROW(k) plain##k, cleans##k, ints##k, longs##k, both##k,
#define STOP(k) stops##k,
int main(int, char **argv) {
    static int (*const functions[])(int) = { REP8(ROW) }, (*const stops[])(int) = { REP8(STOP) };
    for (auto function : functions)
        for (int n = 0; n < 3; n++)
            try { printf("%d\n", function(n)); } catch (...) { puts("escaped"); }
    std::set_terminate([] { puts("terminated"); exit(0); });
    try { stops[atoi(argv[1])](1); } catch (...) {}
    return 1;
}
END
fde_count() {
    readelf --debug-dump=frames "$1" | grep -c ' FDE '
}
for compiler in cxx clangxx; do
    $compiler -Os before.cc -o before
    for level in Os Oz; do
        rewrite before $level --passes=none -$level
        same_behaviour before $level 0
        same_behaviour before $level 5
    done
    [ "$(fde_count Oz)" -lt $(($(fde_count before) * 2 / 3)) ]
    [ "$(fde_count Oz)" -lt "$(fde_count Os)" ]
    [ "$(fde_count Os)" -lt "$(fde_count before)" ]
done
