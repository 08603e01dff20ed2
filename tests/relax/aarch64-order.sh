#!/bin/sh
# A block that only one jump leads to moves to just after it. One that code falls into stays.
. "${0%/*}/../common.sh"

cat >subjects.s <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    tbnz w0, 0, 1f
    add w0, w0, 3 + \n
    b 2f
1:  eor w0, w0, w0, lsl 1 + \n
    END_OF_OTHER
2:  mul w0, w0, w0
    ret
endproc f\n
.endr
END
sed 's/END_OF_OTHER/ret/' subjects.s | assemble apart
rewrite apart after --passes=relax
same_behaviour apart after
not has_insn after 'f[0-7]' ' b '

sed '/END_OF_OTHER/d' subjects.s | assemble joined
rewrite joined after --passes=relax
same_behaviour joined after
has_insn after f3 ' b '
