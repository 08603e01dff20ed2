#!/bin/sh
# Set-ID bits never pass to another owner, and a file of another user keeps its owner.
. "${0%/*}/../common.sh"

[ "$(id -u)" = 0 ] || skip "only root can make files of other users"
need setpriv
sample before
shrink before after
chown 1234:5678 before
chmod 6755 before
optimize before -o copy
[ "$(stat -c '%a %u' copy)" = '755 0' ]

# The other user may not be able to reach this folder by its full name.
public=$(mktemp -d)
trap 'rm -rf "$public"' EXIT
cp -p "$PLEAT" before "$public"
cp after "$public/after"
cd "$public"
as_user() {
    setpriv --reuid=4321 --regid=4321 --clear-groups ./pleat "$@"
}
chmod 755 .
not as_user before 2>stderr
grep -q 'cannot write before: Permission denied' stderr
chmod 777 .
not as_user before
not cmp -s before after
chmod 6777 before
as_user before
cmp before after
[ "$(stat -c %u:%g before)" = 1234:5678 ]
not test -u before
[ "$(ls -A)" = "$(printf '%s\n' after before pleat stderr)" ]
