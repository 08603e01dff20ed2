#!/bin/sh
# Profiles spelled out here, so that each format stays readable whatever the tools come to write; and what is no profile.
. "${0%/*}/../common.sh"
. "$tests/heat/profiled.inc"

build_sides before
symbols before | awk '$5 ~ /^_Z(L5local|4workILi0E)/' | sort | awk '/local/ && !seen++ { next } 1' >hot
[ "$(wc -l <hot)" = 2 ]
text=$(sections before | awk '$1 == ".text" { print "0x" $4 " - 0x" $3 }')

echo 'pleat-profile 1' >version-1
echo 'no_lbr cycles:u:' >samples
echo '  before 7 1.5: 250000 cycles:u: ffffffff81701d76 schedule+0x46 ([kernel.kallsyms])' >script
while read -r address size _ _ name; do
    # shellcheck disable=SC2004 # dash evaluates only a number without the $.
    offset=$((0x$address + $text))
    printf '1000 %x %s /opt/my files/before\n' $offset "$(od -An -v -tx1 -j $offset -N "$size" before | tr -d ' \n')" >>version-1
    case $name in
    *local*) bolt="2 $name/2" perf='<a::B<fn() -> u8> as c::D>::local::{closure#0}' ;;
    *) bolt="1 $name" perf='work<0, unsigned int>' ;;
    esac
    for at in $(disassemble before | awk -v from="$(printf %x "0x$address")" -v to="$(printf %x $((0x$address + size)))" '
        $1 "" == from { inside = 1 } $1 "" == to { exit } inside { print $1 }'); do
        printf '%s %x 50\n' "$bolt" $((0x$at - 0x$address)) >>samples
        printf 'my program 7 [001] 2.5: 1 cycles:u: %x %s+0x%x (/opt/my files/before)\n' \
            $((0x$at + 0x55550000)) "$perf" $((0x$at - 0x$address)) >>script
    done
done <hot
printf '0 [unknown] 0 9\n1 printf@PLT 0 3\n4 main 0 3 [unknown] 10 1\n' >>samples
for profile in version-1 samples script; do
    spares left $profile
    reads_the_same "$profile"
done

rejects before missing 'cannot open'
rejects before . 'cannot read'
rejects before before 'not ASCII or UTF-8'
: >empty
rejects before empty 'names no code'
rejects before subjects.cc 'cannot understand line'
sed '1s/1/2/' version-1 >future
rejects before future 'version 2'
sed 's/^1000/0/' version-1 >idle
rejects before idle 'counts nothing'
{ cat samples && echo '1 main'; } >truncated
rejects before truncated "line $(wc -l <truncated) "
sed 's/_Z4work/_Z4rest/' samples >renamed
rejects before renamed 'does not fit'
head -c 1100000 /dev/zero | tr '\0' a >endless
rejects before endless 'over 1 MiB'

ar rc library.a left.o
for unlinked in left.o library.a; do
    not "$PLEAT" --profile=samples $unlinked 2>stderr
    [ "$(grep '^pleat: ' stderr | sed 's/;.*//')" = "pleat: $unlinked: a profile describes a linked file" ]
done
