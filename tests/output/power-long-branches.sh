#!/bin/sh
# The linker's stubs for calls beyond 32 MiB give way to branches that reach, and their table keeps nothing rigid.
. "${0%/*}/../common.sh"

cat >near.c <<'END'
uint32_t far(uint32_t);
#define DEFINE(n) SUBJECT(n) { return far(x + n) + 1; }
REP8(DEFINE)
END
echo 'unsigned total, callee(unsigned); unsigned far(unsigned x) { return callee(total += x) + 1; }' >far.c
for n in 1 2 3 4; do
    printf '.include "%s.inc"\nfn gap%s\nblr\n.fill 2800000, 4, 0x60000000\nblr\nendfn gap%s\n' "$TARGET" $n $n >gap$n.s
    cc -c gap$n.s
done
for linker in bfd lld; do
    has_linker $linker || continue
    use_linker $linker
    for flag in -pie -no-pie; do
        cc -B "$linker" $flag -include driver.h near.c "$programs/driver.c" gap?.o far.c -o before
        symbols before | grep -Eq 'plt_branch|long_branch'
        rewrite before after --keep='gap*'
        same_behaviour before after
        not is_rigid far
        full_matrix || break 2
    done
done
