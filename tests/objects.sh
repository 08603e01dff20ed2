# shellcheck shell=sh
# What the tests of object files share.
. "${0%/*}/../debug.sh"

# shrink_object INPUT OUTPUT [OPTION]...: without a word, the output has less code and no new faults.
shrink_object() {
    input=$1 output=$2
    shift 2
    optimize --report=report.json "$@" "$input" -o "$output" 2>stderr || fail "$(cat stderr)"
    not grep -v '^+' stderr
    no_new_complaints "$input" "$output"
    [ "$(code_size "$output")" -lt "$(code_size "$input")" ] || fail "$output has no less code than $input"
}

linkers() {
    for name in bfd lld mold; do
        # mold 1.10 makes programs for ELFv1 that do not start.
        if has_linker $name && [ "$TARGET/$name" != ppc64/mold ]; then echo $name; fi
    done
}

# links_everywhere DRIVER BEFORE AFTER [ARGUMENT]...: with each linker, both files give programs that do the same.
links_everywhere() {
    driver=$1 old=$2 new=$3
    shift 3
    for kind in $(linkers); do
        use_linker "$kind"
        $driver -B "$kind" -Wl,--fatal-warnings "$@" "$old" -o "$kind.before"
        $driver -B "$kind" -Wl,--fatal-warnings "$@" "$new" -o "$kind.after"
        same_behaviour "$kind.before" "$kind.after"
    done
}
