#!/bin/sh
# --help names every documented option, and --version the program. Both go to standard output and succeed.
. "${0%/*}/../common.sh"

"$PLEAT" --help >help
for option in -o -O --passes --skip-pass --list-passes --keep --stats --report --print-after --verify-each --limit \
    --help --version; do
    grep -q -- " $option" help
done
"$PLEAT" --version | grep -Eq '^pleat [0-9]+\.[0-9]+'
