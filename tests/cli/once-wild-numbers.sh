#!/bin/sh
# A wild address or alignment in any section's header, or a wild addend, costs neither time nor space.
. "${0%/*}/../common.sh"

[ "$TARGET" != ppc64 ] || skip "the headers are patched in the other byte order"

# try FILE OFFSET OCTAL-BYTE
try() {
    cp "$1" wild
    printf %b "\\0$3" | dd of=wild bs=1 seek="$2" conv=notrunc status=none
    status=0
    prlimit --cpu=10 --fsize=1000000 "$PLEAT" wild -o after 2>stderr || status=$?
    if [ $status -gt 1 ] || grep -E 'too large|Sanitizer' stderr; then fail "status $status for byte $2 of $1"; fi
}

cat >small.c <<'END'
__asm__(".section .empty,\"aw\"\n.globl empty\nempty:\n.text");
static int __attribute__((noipa)) twice(int x) { return 2 * x; }
static int __attribute__((noipa)) double_of(int x) { return 2 * x; }
int (*volatile pointer)(int) = twice;
int main(int argc, char **argv) { return pointer(argc) != double_of(argc); }
END
cc small.c -o program
cc -c small.c -o object
set +x
for file in program object; do
    table=$(readelf -h $file | awk '/Start of section headers/ { print $5 }')
    for header in $(seq $((table + 64)) 64 $(($(file_size $file) - 64))); do
        try $file $((header + 23)) 2
        try $file $((header + 23)) 300
        cp $file unaligned
        dd if=/dev/zero of=unaligned bs=1 seek=$((header + 48)) count=8 conv=notrunc status=none
        try unaligned $((header + 51)) 100
    done
done
sections object | while read -r _ type _ offset size _; do
    [ "$type" = RELA ] || continue
    for entry in $(seq $((0x$offset)) 24 $((0x$offset + 0x$size - 24))); do try object $((entry + 19)) 10; done
done
