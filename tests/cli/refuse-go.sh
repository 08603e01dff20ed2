#!/bin/sh
# Go's runtime has its own table of code addresses, so its programs are refused. This one has the sections of one.
. "${0%/*}/../common.sh"

cat >go.s <<'END'
.section .gopclntab, "a"
    .long 0xfffffff1, 0
.section .go.buildinfo, "aw"
    .ascii "\377 Go buildinf:"
.section .note.go.buildid, "a", %note
    .balign 4
    .long 4, 4, 4
    .ascii "Go\0\0abcd"
.section .note.GNU-stack, "", %progbits
END
sample program go.s
refuses program '\bGo\b'
