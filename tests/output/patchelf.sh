#!/bin/sh
# patchelf can edit an output, and objcopy can split its debug information off.
. "${0%/*}/../common.sh"

need patchelf
sample before -g
shrink before after
objcopy --only-keep-debug after after.debug
[ "$(symbols after.debug | grep ' leaf3$')" = "$(symbols after | grep ' leaf3$')" ]
objcopy --strip-all --add-gnu-debuglink=after.debug after bare
same_behaviour before bare

# patchelf cannot edit every linker's output either.
edit() {
    patchelf --set-rpath "/$(seq -s / 200)" --add-needed libm.so.6 "$1" --output "$1.edited"
}
{ edit before && run ./before.edited >/dev/null; } || skip "patchelf breaks the input too"
for file in after bare; do
    edit $file
    same_behaviour before $file.edited
done
