#!/bin/sh
# The figures in the JSON report are those of the files.
. "${0%/*}/../common.sh"

sample before
shrink before after -Oz
report '.file == "before"'
for file in before after; do
    report ".$file.code == $(code_size $file)"
    report ".$file.loaded == $(loaded_size $file)"
    report ".$file.file == $(file_size $file)"
    report ".$file.unwind > 0 and .$file.unwind < .$file.loaded"
done
report '.passes[] | select(.name == "outline") | .changes > 0 and .bytes_saved > 0'
report '.code.understood > 0 and .code.understood + .code.rigid <= .before.code'
report 'all(.rigid[]; .name != "" and .reason != "")'
