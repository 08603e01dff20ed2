#!/bin/sh
# A seeded sample of the long suite: Csmith's programs, each built in another way, behave the same at both levels.
. "${0%/*}/../common.sh"

need csmith python3 "$CLANG" "$LLD" ld.mold
XDG_CACHE_HOME=$PWD PYTHONDONTWRITEBYTECODE=1 "$tests/long/run" --pleat="$PLEAT" --targets="$TARGET" --first=3 csmith >summary ||
    fail "$(cat summary)"
grep -E ' [1-9][0-9]+ passed, 0 failed, 0 refused' summary
