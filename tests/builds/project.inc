# shellcheck shell=sh
# What the tests of the recipes in docs/build-systems.md share: a program and a library, in ./source.
: "${tests:?}" "${programs:?}"
mkdir source
cp "$programs/client.c" "$programs/library.c" "$tests/cases/case.h" source/
PATH=${PLEAT%/*}:$PATH

# installed PROGRAM LIBRARY BUILT-PROGRAM BUILT-LIBRARY: the first two are stripped, have less code, and work.
installed() {
    for file in "$1" "$2"; do not has_section "$file" .symtab; done
    has_section "$1" .note.pleat
    [ "$(code_size "$2")" -lt "$(code_size "$4")" ]
    LD_LIBRARY_PATH=${4%/*} run "$3" >expected
    LD_LIBRARY_PATH=${2%/*} run "$1" >actual
    diff expected actual
}
