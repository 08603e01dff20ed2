#!/bin/sh
# The manual and --help name the same options, and the manual names every pass.
. "${0%/*}/../common.sh"

need mandoc
options() {
    grep -Eo -- '(^| )(--[a-z-]+|-[A-Za-z?])' | tr -d ' ' | sort -u
}
"$PLEAT" --help | grep -E '^ {2,6}-' | sed -E 's/^ +//; s/  .*//; s/(LEVEL|=[A-Z,]+) .*//' | options >in-help
sed -n '/^.Sh OPTIONS/,/^.Sh PASSES/s/^.It //p' "$tests/../man/pleat.1" | sed 's/\\&//g; s/Fl /-/g' | options >in-manual
grep -qx -- --keep in-help
diff in-help in-manual

"$PLEAT" --version | grep -Eq '^pleat [0-9]+\.[0-9]+'
"$PLEAT" --list-passes | cut -d ' ' -f 1 | sort >listed
sed -n '/^.Sh PASSES/,/^.El/s/^.It Cm //p' "$tests/../man/pleat.1" | sort | diff listed -
