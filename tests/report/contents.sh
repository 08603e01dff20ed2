#!/bin/sh
# The report accounts for each function and shared body, and --stats shows the same figures.
. "${0%/*}/../common.sh"

sample before
shrink before after -Oz --keep=leaf0 --stats >stats
report ".functions[] | select(.name == \"choose\") | .after == $(function_size after choose) and .after < .before"
report ".functions[] | select(.name == \"leaf0\") | .rigid and .after == $(function_size after leaf0)"
report '([.functions[].after] | add) + .code.shared <= .after.code and .code.shared > 0'
report '([.reasons[].size] | add) == .code.rigid'
report '.outlined[0] | .sites > 1 and .saved > 0 and (.code | length > 1) and (.callers | length > 0)'
report '.outlined | map(.saved) | . == (sort | reverse)'
body=$(jq -r '.outlined[0].name' report.json)
has_insn after "$(jq -r '.outlined[0].callers[0]' report.json)" "<[.]?${body}[+>]"

grep -Eq "^ +code +$(code_size before) +$(code_size after) +-[0-9.]+%\$" stats
grep -Eq "^ +outline +$(jq -r '.passes[] | select(.name == "outline") | "\(.changes) +\(.bytes_saved)"' report.json) " stats
grep -Eq '^ +kept +1 ' stats

# The file's size is the one after stripping.
optimize -s --report=report.json before -o bare
report ".after.file == $(file_size bare)"
cp before copy
not optimize --report=before before
cmp before copy
