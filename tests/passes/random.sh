#!/bin/sh
# Seeded random programs behave the same after each of the passes that reason about values, and after all of them.
. "${0%/*}/../common.sh"

unclever='-fno-shrink-wrap -fno-crossjumping -fno-tree-tail-merge -fno-move-loop-invariants -fno-tree-loop-im'
for seed in ${SEEDS:-1 2}; do
    awk -v seed="$seed" -v count=40 -f "$programs/random.awk" >random.c
    # shellcheck disable=SC2086 # A list of words.
    case $((seed % 4)) in
    0) clang -w -Oz random.c -o before ;;
    1) cc -w -Os $unclever random.c -o before ;;
    2) cc -w -O1 $unclever random.c -o before ;;
    3) cc -w -O2 random.c -o before ;;
    esac
    for passes in propagate licm sink early-exit early-exit,licm,propagate,sink,propagate,licm,early-exit; do
        for level in -Os -Oz; do
            optimize --passes=relax,prune,$passes $level before -o after
            [ "$(code_size after)" -lt "$(code_size before)" ]
            same_behaviour before after
        done
    done
done
