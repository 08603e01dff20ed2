#!/bin/sh
# A folded function shows its twin's lines, and a removed one has none.
. "${0%/*}/../debug.sh"

cc -g -no-pie -fno-ipa-icf "$debuggee" -o before
stays_true before --passes=relax,fold
report '.passes[1].changes > 0'
readelf --debug-dump=info before.small | grep -q 'DW_AT_name.*: twin$'

debug before.small >session <<END
break debuggee.c:$(line_of in_original)
continue
continue
backtrace
kill
END
[ "$(grep -c "^Breakpoint 1.*original .* at :$(line_of in_original)" session)" = 2 ]
grep -q "^#1 *main .* at :$(($(line_of stepping) + 1))" session

cat >unused.c <<'END'
int unused(int x) { return x * 77 + 1; }
int main(void) { return 0; }
END
cc -g unused.c -o before
stays_true before --passes=relax,prune
not has_symbol before.small unused
readelf --debug-dump=decodedline before | grep -Eq '^unused.c +1 '
readelf --debug-dump=decodedline before.small | not grep -Eq '^unused.c +1 '
