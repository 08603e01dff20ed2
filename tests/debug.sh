# shellcheck shell=sh
# What the tests of debug information share.
. "${0%/*}/../common.sh"

: "${DWARFDUMP:=llvm-dwarfdump-22}" "${ADDR2LINE:=llvm-addr2line-22}"
need "$DWARFDUMP" "$ADDR2LINE"

# The kinds of fault that LLVM and binutils find.
dwarf_faults() (
    set +x
    {
        # LLVM's verifier never ends on a call site inside a block, which only GCC writes.
        "$DWARFDUMP" --debug-info "$1" >entries
        if grep -q '"GNU C' entries && grep -q call_site entries; then part=--debug-line; else part=--all; fi
        limited "$DWARFDUMP" --verify $part "$1" | grep -E '^(error|warning)' || :
        readelf --debug-dump=info,loc,Ranges,aranges,rawline,macro,frames "$1" >dump
    } 2>&1 | sed -E 's/0x[0-9a-f]+|[0-9]+//g' | sort -u
)

no_new_dwarf_faults() {
    dwarf_faults "$1" >faults.before
    dwarf_faults "$2" | comm -13 faults.before - >faults.new
    [ ! -s faults.new ] || fail "$2 has new faults: $(cat faults.new)"
}

# pairs MAP KIND STEP: lines of NEW OLD, at every STEP bytes of what the map lists under that kind.
pairs() {
    awk -v kind="$2" -v step="$3" '
        function number(text,    value, i) {
            for (i = 3; i <= length(text); i++) value = value * 16 + index("0123456789abcdef", substr(text, i, 1)) - 1
            return value
        }
        $4 == kind {
            new = number($1); old = number($3); size = number($2)
            for (i = 0; i < size; i += step) printf "0x%x 0x%x\n", new + i, old + (kind == "code" ? i : 0)
        }' "$1"
}

# source_of FILE <ADDRESSES: the line of each, and of every call that it is inlined at.
source_of() {
    "$ADDR2LINE" --inlines --pretty-print --no-debuginfod -e "$1"
}

# same_lines BEFORE AFTER MAP: each instruction that is not shared has its old line, and shared code has line 0.
same_lines() {
    pairs "$3" code 4 >moved
    cut -d ' ' -f 2 moved | source_of "$1" >lines.before
    cut -d ' ' -f 1 moved | source_of "$2" >lines.after
    grep -q ':[1-9]' lines.before || fail "$1 has no lines"
    diff lines.before lines.after >lines.diff || fail "lines differ: $(head -n 20 lines.diff)"
    grep OUTLINED_FUNCTION "$3" >bodies || return 0
    pairs bodies shared 4 | cut -d ' ' -f 1 | source_of "$2" | not grep -v '<shared code>:[0?]$'
}

# stays_true PROGRAM [OPTION]...: it shrinks, without a word, to PROGRAM.small, and its debug information holds.
stays_true() {
    program=$1
    shift
    "$PLEAT" --verify-each --report=report.json --map=map "$@" "$program" -o "$program.small" 2>stderr
    [ ! -s stderr ] || fail "$(cat stderr)"
    [ "$(code_size "$program.small")" -lt "$(code_size "$program")" ] || fail "$program did not shrink"
    same_behaviour "$program" "$program.small"
    no_new_dwarf_faults "$program" "$program.small"
    same_lines "$program" "$program.small" map
}

## GDB

debuggee=$programs/debuggee.c

# The number of the line with that comment.
line_of() {
    grep -n "/\* $1 \*/" "$debuggee" | cut -d : -f 1
}

# debug PROGRAM <COMMANDS: runs it under qemu's stub, and prints what GDB says, without addresses.
debug() {
    need gdb-multiarch
    cat >commands
    rm -f stub
    emulate -g "$PWD/stub" "./$1" >/dev/null &
    until [ -S stub ]; do
        kill -0 $!
        sleep 0.05
    done
    timeout 120 gdb-multiarch -batch -nx -iex 'set auto-load off' -iex 'set auto-solib-add off' \
        -iex "set sysroot /usr/$triple" -iex 'set width 0' -ex "target remote $PWD/stub" -x commands "$1" >said 2>&1 ||
        fail "GDB: $(cat said)"
    wait $! || :
    sed -E 's/0x[0-9a-f]+( in )?//g; s/ at [^ ]*debuggee.c/ at /' said
}
