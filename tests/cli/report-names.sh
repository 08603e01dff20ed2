#!/bin/sh
# Names with quotes, backslashes or bytes that are not UTF-8 stay text in the report.
. "${0%/*}/../common.sh"

sample plain
objcopy --redefine-sym 'leaf0=odd"\name' --redefine-sym "leaf1=$(printf 'odd\377')" plain renamed
name=$(printf 'a "b\\\376')
mv renamed "$name"
optimize --keep='odd*' --report=report.json "$name" -o after
is_rigid 'odd"\name'
report '[.rigid[].name | select(startswith("odd"))] | length == 2'
report '.file | startswith("a \"b\\")'
iconv -f UTF-8 -t UTF-8 report.json >/dev/null
