#!/bin/sh
# With a section for each block, the linker drops the FDE of an empty one, whose exception table then lies within its
# neighbour's.
. "${0%/*}/../common.sh"

need "$CLANG"
cat >blocks.cc <<'END'
volatile int seen;
struct noisy { ~noisy() { seen = 7; } };
int main() {
    try { noisy local; throw 3; } catch (int n) { return n + seen != 10; }
}
END
for kind in -fcf-protection=none -fcf-protection=full; do
    clangxx -fbasic-block-sections=all "$kind" blocks.cc -o program
    rewrite program program.small -Oz
    not cmp -s program program.small
    run ./program.small
done
