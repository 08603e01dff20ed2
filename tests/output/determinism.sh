#!/bin/sh
# The output does not depend on the file's name, on what was in fresh memory, on the number of threads, or on the checks that ran.
. "${0%/*}/../common.sh"

sample_cxx before -static
cp before renamed
# One thread gives ThreadSanitizer nothing to see, so this run takes the plain build.
MALLOC_PERTURB_=85 "$BUILD/pleat" -j1 -Oz --no-check before -o first
MALLOC_PERTURB_=170 optimize -j5 -Oz --report=report.json renamed -o second
cmp first second
