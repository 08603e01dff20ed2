#!/bin/sh
# A file whose functions disagree about r2 is refused.
. "${0%/*}/../common.sh"

for n in 1 2; do
    {
        seq 5000 | sed "s/.*/int v${n}_&;/"
        echo "int sum$n(void) { return 0"
        seq 5000 | sed "s/.*/+ v${n}_&/"
        echo '; }'
    } >part$n.c
done
echo 'int sum1(void), sum2(void); int main(void) { return sum1() + sum2(); }' >main.c
cc -O0 -fPIC -mcmodel=small main.c part1.c part2.c -o two
run ./two
refuses two 'several TOCs'
