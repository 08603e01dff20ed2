#!/bin/sh
# At every instruction, and in every frame, a variable has a value that it had there in the input, or is optimized out.
. "${0%/*}/../debug.sh"

# values PROGRAM COLUMN: stops at the addresses in that column of `stops`, and prints lines of STOP FUNCTION NAME VALUE.
# `marker` lives in memory, which holds anything until it is set. `original` may stand in for its twin.
values() {
    {
        printf '%s\n' 'set print entry-values no'
        awk -v column="$2" '{ printf "hbreak *%s\ncommands\nsilent\necho @%s\\n\nbacktrace full\ncontinue\nend\n", $column, substr($2, 3) }' stops
        echo continue
    } | debug "$1" | awk '
        /^@/ { stop = $1 }
        /^#/ {
            name = $2
            count = split($0, words, /[(), ]+/)
            for (i = 3; i <= count; i++) if (sub("=", " ", words[i])) print stop, name, words[i]
        }
        $2 == "=" { print stop, name, $1, $3 }' | grep -E ' -?[0-9]+$' | grep -Ev ' (marker|original) ' | sort -u
}

try() {
    "$@" -g -no-pie "$debuggee" -o before

    # A folded function shows its twin's variables.
    for level in -Os -Oz; do
        stays_true before $level --skip-pass=fold
        disassemble before.small "first|second$(full_matrix && echo '|record|main')" | awk '{ print "0x" $1 }' | sort >instructions
        pairs map code 1 | sort | join - instructions >stops
        values before 2 >values.before
        values before.small 1 >values.after

        # The program's values are small. Where the input shows a large one, the compiler's own description is wrong.
        awk '$4 > 100000 || $4 < 0 { print $1, $2, $3, "" }' values.before >garbage
        comm -13 values.before values.after | { grep -vFf garbage || :; } >lies
        [ ! -s lies ] || fail "values that the input never had: $(head lies)"
        echo "kept $(wc -l <values.after) of $(wc -l <values.before) values"
        [ $((10 * $(wc -l <values.after))) -gt $((8 * $(wc -l <values.before))) ]
        full_matrix || break
    done
}

try cc -O2
if full_matrix; then
    try cc -Os
    try clang -O2
    try clang -Oz
fi
