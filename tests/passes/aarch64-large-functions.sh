#!/bin/sh
# A function of 200,000 blocks and loops nested 1,000 deep go through every pass on a small stack.
. "${0%/*}/../common.sh"

awk 'BEGIN {
    print "proc f0\nprologue\ncbz w0, 2f"
    for (i = 0; i < 50000; i++) {
        printf "tbz w0, %d, 1f\nadd w0, w0, %d\neor w0, w0, 4\nb 3f\n", i % 7, i % 4001
        printf "1: mov w2, %d\nadd w0, w0, w2\neor w0, w0, 4\n3: tbz w0, 30, 2f\nlsr w0, w0, 3\n2:\n", i % 977
    }
    print "epilogue\nret\nendproc f0\nproc f1\nmov w3, 0"
    for (i = 0; i < 1000; i++) printf "head%d: mov w2, %d\nadd w0, w0, w2\n", i, i % 9 + 1
    for (i = 999; i >= 0; i--) printf "add w3, w3, 1\ntst w3, 2047\nadd w4, w3, 1\nb.eq head%d\n", i
    print "mov w2, 0\nret\nendproc f1"
    for (i = 2; i < 8; i++) print "proc f" i "\nret\nendproc f" i
}' | assemble before
every_pass=$("$PLEAT" --list-passes | awk '{ print $1 }' | paste -sd, -)
for level in -Os -Oz; do
    # shellcheck disable=SC3045 # Every shell on Linux has this option.
    (ulimit -s 256 && optimize --passes="early-exit,licm,sink,propagate,$every_pass" --report=report.json $level before -o after)
    same_behaviour before after
    report '.passes[] | select(.name == "sink") | .changes >= 50000'
done
