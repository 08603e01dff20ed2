#!/bin/sh
# The static relocations are consumed. Sections that say nothing about addresses are copied.
. "${0%/*}/../common.sh"

echo 'some notes' >notes
sample plain -Xassembler --noexecstack
objcopy --add-section .notes=notes plain before
has_section before .rela.text
survives before -Os
not has_section before.small '\.rela\.\(text\|data\|eh_frame\).*'
for section in .notes .comment; do
    readelf -p $section before >expected
    readelf -p $section before.small >actual
    diff expected actual
done
