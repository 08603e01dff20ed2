#!/bin/sh
# Whatever an indirect branch may reach still starts with endbr64, and jumps through tables keep their prefix.
. "${0%/*}/../common.sh"

cxx -fcf-protection=full -Wl,-z,ibt,-z,shstk "$programs/sample.cc" -o exceptions
sample tables -fcf-protection=full -Wl,-z,ibt,-z,shstk
count() {
    disassemble "$1" | grep -c "$2" || :
}
for file in exceptions tables; do
    survives $file -Oz --passes=relax,outline,relax
    readelf -n $file.small | grep -q 'IBT, SHSTK'
    [ "$(count $file.small endbr64)" = "$(count $file endbr64)" ]
    [ "$(count $file.small notrack)" = "$(count $file notrack)" ]
done
survives tables -Oz
disassemble tables.small main | head -n 1 | grep -q endbr64
has_insn tables.small choose 'notrack jmp'
