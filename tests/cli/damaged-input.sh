#!/bin/sh
# Damage anywhere in a file gives an output or one message, never a crash or a hang. The damage is seeded.
. "${0%/*}/../common.sh"

sample_cxx before
table=$(readelf -h before | awk '/Start of section headers/ { print $5 }')
rounds=4
if full_matrix; then rounds=60; fi

# Lines of OFFSET SIZE: the headers at both ends, then each section.
{
    echo 16 500
    echo "$table" $(($(file_size before) - table))
    sections before | while read -r _ type _ offset size _; do
        [ "$type" = NOBITS ] || echo $((0x$offset)) $((0x$size))
    done
} | awk -v rounds=$rounds '
    function random(limit) { seed = (seed * 75 + 74) % 65537; return seed % limit }
    $2 { for (i = 0; i < rounds; i++) printf "%d %o\n", $1 + random($2), random(256) }' >damage

set +x
while read -r offset byte; do
    cp before damaged
    printf %b "\\0$byte" | dd of=damaged bs=1 seek="$offset" conv=notrunc status=none
    status=0
    timeout 20 "$PLEAT" damaged -o after 2>stderr || status=$?
    case $status/$(wc -l <stderr) in
    0/* | 1/1) ;;
    *) fail "status $status with byte 0$byte at offset $offset: $(cat stderr)" ;;
    esac
done <damage
