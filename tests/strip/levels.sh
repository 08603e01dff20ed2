#!/bin/sh
# -s and -g strip in the same run, and leave the loaded bytes that a run without them writes.
. "${0%/*}/../common.sh"

sample before -g
shrink before whole
"$PLEAT" -g before -o without-debug 2>stderr
"$PLEAT" --strip-all before -o bare 2>>stderr
[ ! -s stderr ]
has_symbol without-debug leaf3
not has_section bare .symtab
has_section bare .comment
objcopy -O binary whole whole.image
for file in without-debug bare; do
    not has_section $file '.debug.*'
    no_new_complaints before $file
    same_behaviour before $file
    objcopy -O binary $file image
    cmp image whole.image
done

# A file that was shrunk before is still stripped.
"$PLEAT" -s whole
cmp whole bare
