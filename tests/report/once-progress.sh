#!/bin/sh
# A run of more than a second shows progress on a terminal and erases it. A pipe or a short run gets none.
. "${0%/*}/../common.sh"

need script flock
sample before
on_terminal() {
    TERM=xterm script -qec "'$PLEAT' before -o after" /dev/null </dev/null
}
# Holding the file's lock makes the run last.
held() {
    exec 9<before
    flock 9
    "$@" >printed 2>&1 &
    sleep 2
    flock -u 9
    wait $!
}
held on_terminal
grep -q 'pleat: waiting' printed
[ "$(tail -c 4 printed)" = "$(printf '\r\033[K')" ]
held env TERM=xterm "$PLEAT" before -o after
[ ! -s printed ]
TERM=xterm script -qec "'$PLEAT' --skip-unsupported /bin/sh -o copy" /dev/null </dev/null >printed
not grep -q "$(printf '\033')" printed
