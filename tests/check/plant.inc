# shellcheck shell=sh

# is_caught STAGE FAULT FILE PATTERN: the check names the fault, and asks for a report.
is_caught() {
    not "$BUILD/tests/check/plant" "$1" "$2" "$3" 2>stderr
    cat stderr
    grep -Eq "^pleat: $3: .*own check: .*$4.*; .*please report" stderr
}
