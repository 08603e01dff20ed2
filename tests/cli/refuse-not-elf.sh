#!/bin/sh
# What is not an ELF file is refused.
. "${0%/*}/../common.sh"

echo '#!/bin/sh' >script
refuses script 'not an ELF'
: >empty
refuses empty 'not an ELF|empty'

mkdir folder
mkfifo pipe
for name in missing folder pipe; do
    status=0
    timeout 10 "$PLEAT" $name 2>stderr || status=$?
    [ $status = 1 ]
    [ "$(wc -l <stderr)" = 1 ]
    grep -q "^pleat: $name: " stderr
done
