# shellcheck shell=sh
# Steps through the debuggee before and after, and compares what GDB says of every variable in every frame.

# trace PROGRAM: lines of ADDRESS FUNCTION NAME VALUE, at each instruction from `first` until `third` is called.
# `marker` lives in memory, which holds anything until it is set.
trace() {
    debug "$1" <<'END' >session
set print entry-values no
set print frame-info location
set trust-readonly-sections on
set suppress-cli-notifications on
tbreak first
continue
break third
info breakpoints
set $end = $_
delete
while $pc != $end
    printf "@%lx\n", $pc
    backtrace full
    stepi
end
kill
END
    awk '
        /^@/ { stop = "0x" substr($1, 2) }
        /^#/ {
            name = $2
            count = split($0, words, /[(), ]+/)
            for (i = 3; i <= count; i++) if (sub("=", " ", words[i])) print stop, name, words[i]
        }
        $2 == "=" { print stop, name, $1, $3 }' session | grep -E '^0x.* -?[0-9]+$' | grep -v ' marker ' | sort -u
}

# keeps_values PROGRAM PERCENT [OPTION]...: a variable has a value that it had at that instruction of the input, or is
# optimized out; and that share of the values is kept. Where the input shows none, and in or at calls to shared code, any
# value that it ever had will do.
keeps_values() {
    traced=$1 least=$2
    shift 2
    stays_true "$traced" "$@"
    trace "$traced" >values.before
    trace "$traced.small" >values.after
    pairs map code 1 >origins

    # The program's values are small. Where the input shows a large one, the compiler's own description is wrong.
    awk -v least="$least" '
        FILENAME == "origins" { old[$1] = $2; next }
        { variable = $2 " " $3 }
        FILENAME == "values.before" {
            shows[$1, variable] = had[$1, variable, $4] = had["", variable, $4] = 1
            if ($4 < 0 || $4 > 100000) is_garbage[$1, variable] = is_garbage["", variable] = 1
            total[$1]++
            next
        }
        { stop = (old[$1], variable) in shows ? old[$1] : "" }
        !((stop, variable, $4) in had) && !((stop, variable) in is_garbage) { print "never had:", $0, stop }
        stop { kept++ }
        END {
            for (new in old) if (old[new] in total) wanted += total[old[new]]
            print "kept", kept, "of", wanted >"/dev/stderr"
            if (wanted < 100 || 100 * kept < least * wanted) print "too few values:", kept, "of", wanted
        }' origins values.before values.after >lies
    [ ! -s lies ] || fail "$(head lies)"
}
