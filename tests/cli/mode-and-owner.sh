#!/bin/sh
# The output has the input's mode, whatever the umask, and a file rewritten in place keeps its owner.
. "${0%/*}/../common.sh"

sample before
umask 077
for mode in 755 644 550 4751; do
    rm -f file
    cp before file
    if [ "$(id -u)" = 0 ]; then chown 1234:5678 file; fi
    chmod $mode file
    wanted=$(stat -c '%a %u:%g' file)
    optimize file
    not cmp -s file before
    [ "$(stat -c '%a %u:%g' file)" = "$wanted" ]
done
chmod 751 before
optimize before -o after
[ "$(stat -c %a after)" = 751 ]
