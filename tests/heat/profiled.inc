# shellcheck shell=sh
# Two kinds of function that look alike, of which the program's argument makes one kind hot. C++ has overloads and
# templates, and each file has a local function of the same name.
cat >subjects.cc <<'END'
#include "case.h"
#define STIR(i) x ^= x >> (i + 3); x += x << (i + 2); x ^= x >> (i + 11);
#define FENCE(n) __asm__ volatile("" : "+r"(x)); x += n; __asm__ volatile("" : "+r"(x));
#define BODY(n) { while (trips--) { x = next(x); if (x & 1) { FENCE(n) STIR(0) STIR(1) STIR(2) STIR(3) FENCE(n) } } return x; }
static OPAQUE uint32_t next(uint32_t x) { return x * 5 + (x >> 9) + SIDE; }
static OPAQUE uint32_t local(uint32_t x, int trips) BODY(SIDE + 1)
template <int N, class T> OPAQUE T work(T x, int trips) BODY(N + 3)
OPAQUE uint32_t NAME(int trips) { return local(1, trips) + work<SIDE>(2u, trips) + work<SIDE + 2>(3u, trips); }
#if SIDE
uint32_t left(int trips);
extern "C" void bulk() { __asm__(".rept 8000; nop; .endr"); } // The repeat must be a small part of the code.
int main(int, char **argv) { printf("%x\n", (*argv[1] == 'l' ? left : right)(atoi(argv[2]))); }
#endif
END

# build_sides OUTPUT [FLAG]...
build_sides() {
    cxx -DSIDE=0 -DNAME=left -c subjects.cc -o left.o "${2:--O2}"
    cxx -DSIDE=1 -DNAME=right subjects.cc left.o -o "$@"
}

# The sides on which a function still has the repeat, in order of address: "right", "left", both or none.
sides_with_repeat() {
    "${triple:?}-objdump" -d --no-show-raw-insn after | awk -v local="$1" '
        /^[0-9a-f]+ </ { side = "" }
        local && /^[0-9a-f]+ <[.]?_ZL5local/ { side = seen++ ? "left" : "right" }
        !local && /^[0-9a-f]+ <[.]?_Z4workILi[01]E/ { side = /ILi0E/ ? "left" : "right" }
        side && /[ \t][ex]or[ \t]/ && ++count[side] == 8 { print side }'
}

# outline_by PROFILE [OPTION]...
outline_by() {
    rewrite before after --passes=outline --keep=bulk --profile "$@"
}

# spares SIDE PROFILE [OPTION]...: the outliner leaves that side alone, and takes the repeat from the other.
spares() {
    side=$1 profile=$2
    shift 2
    outline_by "$profile" "$@"
    same_behaviour before after "$side" 9
    [ "$(sides_with_repeat '')" = "$side" ]
    [ "$(sides_with_repeat local)" = "$side" ]
}

# rejects FILE PROFILE PATTERN: one line names both files, a cause that matches and a remedy, and nothing is written.
rejects() {
    status=0
    "$PLEAT" --skip-unsupported --profile="$2" "$1" -o unwanted 2>stderr || status=$?
    cat stderr
    [ "$status $(wc -l <stderr)" = '1 1' ]
    grep -F "pleat: $1: " stderr | grep -F -- "$2" | grep -Eq -- "$3.*; ."
    [ ! -e unwanted ]
}

# However an editor or another system has spaced it, the profile gives the same output.
reads_the_same() {
    "$PLEAT" --keep=bulk --profile="$1" before -o plain
    sed 's/$/\r/' "$1" >variant.crlf
    tr '\n' '\r' <"$1" >variant.cr
    { printf '\357\273\277\n# A comment\n' && sed 's/$/\n \t/' "$1"; } >variant.blank
    sed -E 's/ +/ \t /g; s/^/  /; s/$/ /' "$1" >variant.wide
    printf %s "$(sed -E 's/[ \t]+/ /g; s/^ //' "$1")" >variant.narrow
    for variant in variant.*; do
        "$PLEAT" --keep=bulk --profile=/dev/stdin before -o other <"$variant"
        cmp plain other
    done
}
