# shellcheck shell=sh
# What every end-to-end test starts with. It moves to an empty folder and traces the commands that follow.
#
#   TARGET    the CPU under test
#   PLEAT     the program under test
#   BUILD     the build tree
#   SCRATCH   the folder, which is removed when the test passes
#
# A test leaves with status 0 (passed), 77 (skipped) or any other (failed).

set -eu
export LC_ALL=C
# pleat leaves its memory to the end of its process, and one test preloads a library.
export ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0:abort_on_error=1 UBSAN_OPTIONS=abort_on_error=1

tests=$(cd "${0%/*}/.." && pwd)
programs=$tests/programs
export PLEAT_STRIP="$PLEAT-strip"
: "${CLANG:=clang-22}" "${LLD:=ld.lld-22}" "${LLVM_STRIP:=llvm-strip-22}"

case $TARGET in
ppc64*) triple=powerpc${TARGET#ppc}-linux-gnu ;;
*) triple=$TARGET-linux-gnu ;;
esac

## Verdicts

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# For a test that makes no sense on this target.
skip() {
    echo "skipped: $*" >&2
    exit 77
}

need() {
    for tool; do
        command -v "$tool" >/dev/null && continue
        [ -z "${CI:-}" ] || fail "$tool is not installed"
        skip "$tool is not installed"
    done
}

# set -e ignores a command that starts with "!".
not() {
    if "$@"; then fail "unexpected success: $*"; fi
}

# TEST_MATRIX=full asks for the variants that are too slow for every run.
full_matrix() {
    [ "${TEST_MATRIX:-}" = full ]
}

is_sanitized() {
    grep -q __asan_init "$PLEAT"
}

## Building

# Each compiler takes the usual arguments, with -O2 and --emit-relocs as defaults.
compile() {
    compiler=$1
    shift
    need "$compiler"
    "$compiler" -O2 -I"$tests/cases" -I"$programs" -Wl,--emit-relocs "$@"
}

cc() { compile "$triple-gcc" -Wa,-I"$tests/cases" "$@"; }
cxx() { compile "$triple-g++" "$@"; }
clang() { compile "$CLANG" --target="$triple" -Qunused-arguments "$@"; }
clangxx() { clang --driver-mode=g++ "$@"; }

# build_with_callers OUTPUT SOURCE: a program whose f0 to f7 call the source's g0 to g7, to which no pointer leads.
build_with_callers() {
    {
        echo '#include "driver.h"'
        for n in 0 1 2 3 4 5 6 7; do echo "subject g$n; SUBJECT($n) { return g$n(x, p) * $((2 * n + 3)); }"; done
    } >callers.c
    cc "$2" callers.c "$programs/driver.c" -o "$1"
}

# build OUTPUT [FLAG]... <SOURCE: a program that prints what the source's functions f0 to f7 return (see driver.h).
build() {
    cat >"$1.c"
    cc -include driver.h "$1.c" "$programs/driver.c" -o "$@"
}

# The same from assembly, with the macros of cases/TARGET.inc.
assemble() {
    { echo ".include \"$TARGET.inc\"" && cat; } >"$1.s"
    cc "$1.s" "$programs/driver.c" -o "$@"
}

# link_shared COMPILER SOURCE OUTPUT [FLAG]...: with only the linker's flags, all tests use one object file.
link_shared() (
    driver=$1 code=$programs/$2 object=$BUILD/tests/on/$TARGET/$2.o
    shift 2
    if printf '%s\n' "$@" | sed 1d | grep -Eqvx -- '-Wl,.*|-B|bfd|gold|lld|mold|-static|-(static-|no-)?pie'; then
        object=$code
    elif [ ! -e "$object" ] || [ -n "$(find "$code" "$tests/cases/case.h" -newer "$object")" ]; then
        $driver -c "$code" -o "$object.$$"
        mv "$object.$$" "$object"
    fi
    $driver "$object" -o "$@"
)

# sample OUTPUT [FLAG]...: a program with a little of everything, in C or in C++.
sample() { link_shared cc sample.c "$@"; }
sample_cxx() { link_shared cxx sample.cc "$@"; }

# lld cannot link ELFv1.
has_linker() {
    [ "$TARGET/$1" != ppc64/lld ]
}

# After this, "-B NAME" makes a compiler link with bfd, gold, lld or mold.
use_linker() {
    has_linker "$1" || skip "$1 cannot link for $TARGET"
    case $1 in
    lld) linker=$LLD ;;
    mold) linker=ld.mold ;;
    *) linker=$triple-ld.$1 ;;
    esac
    need "$linker"
    mkdir -p "$1"
    printf '#!/bin/sh\nexec %s "$@"\n' "$linker" >"$1/ld"
    chmod +x "$1/ld"
    cp "$1/ld" "$1/$triple-ld"
}

## Running

# A miscompiled program may loop, allocate or print forever.
limited() (
    # shellcheck disable=SC3045 # Every shell on Linux has these options.
    ulimit -c 0 && ulimit -v 4000000 && ulimit -f 2000
    exec timeout 120 "$@"
)

# emulate [QEMU-OPTION]... ./PROGRAM [ARGUMENT]...
emulate() {
    limited "qemu-$TARGET" -L "/usr/$triple" "$@"
}

run() {
    if [ "$TARGET" = "$(uname -m)" ] && [ -z "${QEMU_CPU:-}" ]; then limited "$@"; else emulate "$@"; fi
}

has_link_register() {
    [ "$TARGET" != x86_64 ]
}

has_large_pages() {
    [ "$TARGET" != x86_64 ]
}

run_on_large_pages() {
    if has_large_pages; then emulate -p 65536 "$@"; else run "$@"; fi
}

# same_behaviour BEFORE AFTER [ARGUMENT]...: both succeed and print the same. BEFORE runs only the first time.
same_behaviour() {
    original=$1 rewritten=$2
    shift 2
    printed=printed.$(echo "$original $*" | cat - "$original" | md5sum | cut -c -16)
    [ -e "$printed" ] || run "./$original" "$@" >"$printed" || fail "$original fails before it is rewritten"
    cp "$printed" expected
    run "./$rewritten" "$@" >actual || fail "$rewritten exits with status $?: $(tail -n 3 actual)"
    diff expected actual
}

## Reading ELF files

readelf() { "$triple-readelf" -W "$@"; }
strip() { "$triple-strip" "$@"; }
objcopy() { "$triple-objcopy" "$@"; }
file_size() { wc -c <"$1"; }

# Lines of NAME TYPE ADDRESS OFFSET SIZE ENTRY-SIZE FLAGS..., with numbers in bare hexadecimal.
sections() {
    readelf -S "$1" | sed -n 's/^ *\[ *[1-9][0-9]*\] //p'
}

# Lines of TYPE OFFSET ADDRESS PHYSICAL-ADDRESS FILE-SIZE MEMORY-SIZE FLAGS... ALIGNMENT.
segments() {
    readelf -l "$1" | awk '$2 ~ /^0x/'
}

# section_bytes FILE AWK-CONDITION
section_bytes() {
    sum="$(sections "$1" | awk "$2"' { printf "0x%s + ", $5 }') 0"
    # shellcheck disable=SC2004 # dash evaluates only a number without the $.
    echo $(($sum))
}

# shellcheck disable=SC2016 # These are awk's fields.
{
    code_size() { section_bytes "$1" '$7 ~ /X/'; }
    loaded_size() { section_bytes "$1" '$7 ~ /A/ && $2 != "NOBITS"'; }
}

has_section() {
    sections "$1" | cut -d ' ' -f 1 | grep -qx -- "$2"
}

# Lines of VALUE SIZE TYPE BINDING NAME, from .symtab.
symbols() {
    readelf --sym-base=10 -s "$1" | sed "1,/'.symtab'/d" | awk '$1 ~ /[0-9]:/ { print $2, $3, $4, $5, $NF }'
}

has_symbol() {
    symbols "$1" | grep -q " $2\$"
}

function_size() {
    symbols "$1" | awk "/ FUNC .* [.]?$2\$/ { print \$2 }"
}

build_id() {
    readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

# disassemble FILE [FUNCTION]: lines of ADDRESS MNEMONIC OPERANDS. FUNCTION is an extended regular expression.
disassemble() {
    "$triple-objdump" -d --no-show-raw-insn "$1" | awk -v name="^<[.]?(${2:-.*})>:\$" '
        /^[0-9a-f]+ </ { inside = $2 ~ name }
        inside && /^ *[0-9a-f]+:/ { sub(":", ""); $1 = $1; print }'
}

# has_insn FILE FUNCTION PATTERN
has_insn() {
    disassemble "$1" "$2" >disassembly
    [ -s disassembly ] || fail "$1 has no function $2"
    grep -Eq -- "$3" disassembly
}

insn_count() {
    disassemble "$1" "$2" | wc -l
}

# aligned_count FILE FUNCTION MNEMONIC: how many such instructions start at a multiple of 16.
aligned_count() {
    disassemble "$1" "$2" | grep -c "0 $3 " || :
}

is_outlined() {
    has_insn "$1" "$2" OUTLINED_FUNCTION_
}

## Judging an output

# eu-elflint dislikes something in most linkers' files, so only new complaints count, less three that it also makes of
# lld's files and of stripped ones. It takes .relro_padding for a relocation section; it finds the segment of .bss by
# file offset, and so picks the padded one; and it wants a symbol table for a static program's relocations.
complaints() {
    eu-elflint --gnu-ld --quiet "$1" 2>&1 | sed -E "/'.relro_padding'/d; /(bss|plt|freeres_ptrs)' not fully contained/d
        /'.rela.(dyn|i?plt)': relocation [0-9]+: invalid symbol index/d; s/\[ *[0-9]+\]|0x[0-9a-f]+|\b[0-9]+\b//g" | sort -u
}

no_new_complaints() {
    complaints "$1" >complaints.before
    complaints "$2" | comm -13 complaints.before - >complaints.new
    [ ! -s complaints.new ] || fail "eu-elflint objects to $2: $(cat complaints.new)"
}

# A kernel refuses to protect a range that is not mapped, but qemu-user lets that pass.
relro_is_mapped() {
    segments "$1" >segment-table
    grep GNU_RELRO segment-table >relro || return 1
    read -r _ _ relro_start _ _ relro_size _ <relro
    while read -r type _ start _ _ size _; do
        end=$(((start + size + 4095) / 4096 * 4096))
        if [ "$type" = LOAD ] && [ $((start <= relro_start && relro_start + relro_size <= end)) = 1 ]; then return; fi
    done <segment-table
    return 1
}

## Rewriting

optimize() {
    "$PLEAT" --verify-each "$@"
}

# rewrite INPUT OUTPUT [OPTION]...: the output is well formed. Leaves report.json.
rewrite() {
    input=$1 output=$2
    shift 2
    optimize --report=report.json "$@" "$input" -o "$output"
    no_new_complaints "$input" "$output"
    if relro_is_mapped "$input"; then relro_is_mapped "$output" || fail "$output has no RELRO inside a PT_LOAD"; fi
    [ "$(loaded_size "$output")" -le "$(loaded_size "$input")" ] || fail "$output loads more bytes than $input"
}

# The same, and the output has less code.
shrink() {
    rewrite "$@"
    [ "$(code_size "$2")" -lt "$(code_size "$1")" ] || fail "$2 has no less code than $1, so nothing was tested"
}

# survives PROGRAM OPTION...: it shrinks and behaves the same.
survives() {
    program=$1
    shift
    shrink "$program" "$program.small" "$@"
    still_works "$program"
}

# still_works PROGRAM: PROGRAM.small behaves the same, both as written and stripped on 64 KiB pages.
still_works() {
    program=$1
    same_behaviour "$program" "$program.small"
    strip -o "$program.stripped" "$program.small"
    if relro_is_mapped "$program"; then relro_is_mapped "$program.stripped" || fail "strip breaks RELRO"; fi
    if run_on_large_pages "./$program.stripped" >actual && cmp expected actual; then return; fi
    # Unless the input fails on large pages too.
    not run_on_large_pages "./$program"
    same_behaviour "$program" "$program.stripped"
}

survives_both_levels() {
    survives "$@" -Os
    survives "$@" -Oz
}

# report JQ-CONDITION: it holds of the last report.
report() {
    jq -e "$1" report.json >/dev/null || fail "not true of the report: $1: $(jq -c . report.json | cut -c -2000)"
}

is_rigid() {
    jq -e --arg name "$1" 'any(.rigid[]; .name == $name)' report.json >/dev/null
}

# outline INPUT OUTPUT [OPTION]...: runs the outliner alone, and not on main or the start-up code.
outline() {
    rewrite "$@" --passes=outline --keep=main --keep='_*' --keep='*_clones' --keep=frame_dummy --keep='call_*' \
        --keep='*plt_call*'
    same_behaviour "$1" "$2"
}

# sparing_stepper shrink|rewrite ARGUMENT...: leaves alone the code of programs/every-instruction.c.
sparing_stepper() {
    "$@" --keep=main --keep=store --keep=on_illegal --keep='visit*' --keep='walk_*'
}

# sites FORM: how many sites the outliner gave that call form.
sites() {
    detail outline "$1"
}

# detail PASS KIND: how many changes of that kind the pass made.
detail() {
    jq --arg pass "$1" --arg kind "$2" '[.passes[] | select(.name == $pass) | .details[$kind]] | add // 0' report.json
}

# same_code FILE NAME NAME: both symbols lead to the same instructions.
same_code() {
    has_symbol "$1" "$2" || fail "$1 has no $2"
    has_symbol "$1" "$3" || fail "$1 has no $3"
    [ "$(code_address "$1" "$2")" = "$(code_address "$1" "$3")" ]
}

code_address() {
    "$triple-nm" --synthetic "$1" | awk -v name="$2" '$2 ~ /[tTW]/ && ($3 == name || $3 == "." name) { print $1 }' |
        sort | head -n 1
}

# refuses FILE PATTERN: one line gives the file, a cause that matches, and a remedy. Nothing is written.
refuses() {
    mkdir refused
    cp "$1" refused/
    for destination in '' refused/output; do
        status=0
        "$PLEAT" ${destination:+-o "$destination"} "refused/$1" >stdout 2>stderr || status=$?
        cat stderr
        [ "$status" = 1 ] || fail "status $status for $1"
        [ ! -s stdout ]
        [ "$(wc -l <stderr)" = 1 ]
        sed -n "s|^pleat: refused/$1: \(..*; .\)|\1|p" stderr | grep -Eiq -- "$2"
        [ "$(ls -A refused)" = "$1" ]
        cmp "$1" "refused/$1"
    done
    rm -r refused
}

need "$triple-gcc" "$triple-objdump" "qemu-$TARGET" eu-elflint jq
rm -rf "$SCRATCH"
mkdir -p "$SCRATCH"
cd "$SCRATCH"
trap '[ $? != 0 ] || rm -rf "$SCRATCH"' EXIT
set -x
