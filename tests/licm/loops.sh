#!/bin/sh
# An invariant leaves a nest of loops and its copy goes; what only the exit needs moves there; what is dead goes. What
# varies stays, and so does a load, since anything may be volatile.
. "${0%/*}/../common.sh"

case $TARGET in
aarch64) set_to='mov %w0, %1' add_to='add %w0, %w1, %2' ;;
x86_64) set_to='movl %1, %0' add_to='leal %c2(%q1), %0' ;;
*) set_to='li %0, %1' add_to='addi %0, %1, %2' ;;
esac
build before -O1 -DSET_TO="\"$set_to\"" -DADD_TO="\"$add_to\"" <<'END'
/* The compiler leaves these where they are. */
#ifdef __powerpc64__
#define INPUT "b"
#else
#define INPUT "r"
#endif
#define SET(n) ({ uint32_t t; __asm__ volatile(SET_TO : "=r"(t) : "i"(n)); t; })
#define ADD(x, n) ({ uint32_t t; __asm__ volatile(ADD_TO : "=r"(t) : INPUT(x), "i"(n)); t; })

static OPAQUE uint32_t nest(uint32_t x, volatile uint32_t *p) {
    uint32_t i = x % 5 + 1;
    do {
        uint32_t j = 3;
        do {
            p[j] ^= SET(1111);
            p[j + 8] += SET(1111);
            p[20] += ADD(j, 2222);
        } while (--j);
    } while (--i);
    return p[1] + p[9] + p[20];
}
static OPAQUE uint32_t search(uint32_t x, volatile uint32_t *p) {
    uint32_t found;
    do {
        found = ADD(x, 3333);
        (void)SET(4444);
        p[30]++;
    } while (p[30] & 3);
    return found;
}
#define DEFINE(n) SUBJECT(n) { fflush(stdout); return (n % 2 ? nest(x, p) : search(x, p)) + 1; }
REP8(DEFINE)
SPARE_BYTES
END
rewrite before after --passes=relax,prune,licm
same_behaviour before after

# depth FILE FUNCTION PATTERN: for each matching instruction, how many backward branches pass over it.
depth() {
    disassemble "$1" "$2" | awk -v pattern="$3" '
        { line[$1] = NR; $1 = ""; sub(" //.*", "") }
        $0 ~ pattern { found[++count] = NR }
        $NF ~ /^</ { to = $(NF - 1); sub(".*,", "", to); for (i = line[to]; i && i <= NR; i++) over[i]++ }
        END { for (i = 1; i <= count; i++) printf "%d ", over[found[i]] }'
}
[ "$(depth before nest '1111|0x457')" = '2 2 ' ]
[ "$(depth after nest '1111|0x457')" = '0 ' ]
[ "$(depth after nest '2222|0x8ae')" = '2 ' ]
[ "$(depth before search '3333|0xd05')" = '1 ' ]
[ "$(depth after search '3333|0xd05')" = '0 ' ]
[ "$(depth before search '4444|0x115c')" = '1 ' ]
[ "$(depth after search '4444|0x115c')" = '' ]

rewrite before smallest --passes=relax,prune,licm -Oz
same_behaviour before smallest
report '.passes[] | select(.name == "licm") | .changes > 0 and .bytes_saved >= 0'
