#!/bin/sh
# Each member of an archive shrinks, and so does the output of ld -r. Other members stay as they are.
. "${0%/*}/../objects.sh"

cc -c -Dmain=first_main "$debuggee" -o a-long-name-for-a-member.o
cxx -c "$programs/sample.cc" -o second.o
echo 'const char data[] = "only data";' | cc -xc -c - -o data.o
echo 'not an object' >notes.txt
printf '.text\n.type f, %%function\nf: nop\n' | cc -xassembler -c - -o fragment.o
cat >main.cc <<'END'
extern "C" int first_main(int, char **);
int status = first_main(1, nullptr);
END
cxx -c main.cc -o main.o

"$triple-ar" rcs before.a a-long-name-for-a-member.o data.o notes.txt second.o
optimize -Oz --report=report.json before.a -o after.a
report '.after.code < .before.code and any(.passes[]; .changes > 0)'
[ "$("$triple-ar" t after.a)" = "$("$triple-ar" t before.a)" ]
for jobs in 1 3; do
    optimize -Oz -j $jobs --report=again.json before.a -o again.a
    cmp after.a again.a
    cmp report.json again.json
done
"$triple-ar" p after.a data.o | cmp - data.o
"$triple-ar" p after.a notes.txt | cmp - notes.txt
"$triple-ar" d before.a notes.txt
optimize -Oz before.a -o after.a
links_everywhere cxx before.a after.a main.o

# Code that runs on into the next file's cannot move, and does not stop the others.
"$triple-ar" rcs mixed.a fragment.o second.o
"$PLEAT" -Oz mixed.a -o after.a 2>stderr
not cmp mixed.a after.a
"$triple-ar" p after.a fragment.o | cmp - fragment.o

"$triple-ld" -r a-long-name-for-a-member.o second.o data.o main.o -o before.o
shrink_object before.o after.o -Oz
links_everywhere cxx before.o after.o

"$triple-ar" rcsT thin.a second.o
refuses thin.a 'thin archive'
