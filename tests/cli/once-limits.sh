#!/bin/sh
# A file past a limit is refused at once, with next to no time or memory. The files are sparse, and little-endian.
. "${0%/*}/../common.sh"

if is_sanitized; then skip "the sanitizers reserve too much address space"; fi
[ "$TARGET" != ppc64 ] || skip "the headers are patched in the other byte order"
sample program
table=$(readelf -h program | awk '/Start of section headers/ { print $5 }')

# poke OFFSET WIDTH VALUE
poke() {
    for i in $(seq 0 $(($2 - 1))); do printf %b "\\0$(printf %o $(($3 >> 8 * i & 255)))"; done |
        dd of=huge bs=1 seek="$1" conv=notrunc status=none
}

# stretch SECTION MEGABYTES
stretch() {
    index=$(readelf -S program | sed -n "s/^ *\[ *\([0-9]*\)\] $1 .*/\1/p")
    poke $((table + 64 * index + 32)) 8 $(($2 * 1024 * 1024))
}

# is_refused MEGABYTES PATTERN: the file is mapped, and little else may be.
is_refused() {
    truncate -s "$1M" huge
    status=0
    prlimit --cpu=2 --as=$((($1 + 100) * 1024 * 1024)) "$PLEAT" huge -o after 2>stderr || status=$?
    [ $status = 1 ]
    grep "^pleat: huge: .*$2.*; " stderr
    cp program huge
}

cp program huge
is_refused 4097 'larger than 4 GiB'
poke 60 2 65270
is_refused 10 '65,000 sections'
stretch .symtab 720
is_refused 730 '30 million symbols'
stretch .rela.text 2400
is_refused 2410 '100 million relocations'
stretch .comment 9
stretch .strtab 9
is_refused 10 overlap
