#!/bin/sh
# Whatever the loader protected in the input is protected in the output, on small and large pages, stripped or not.
. "${0%/*}/../common.sh"

cat >probe.c <<'END'
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
extern char __init_array_start[], __fini_array_end[], _DYNAMIC[] __attribute__((weak));
static sigjmp_buf back;
static char writable[8] = "data";
static char *const pointers[1000] = { writable, [999] = writable };
static void on_fault(int signal) { siglongjmp(back, 1); }
static void probe(const char *name, volatile char *place) {
    if (sigsetjmp(back, 1)) printf("%s protected\n", name); else if (place) *place = *place;
}
__attribute__((destructor)) static void probe_all(void) {
    signal(SIGSEGV, on_fault);
    probe("first", (char *)pointers);
    probe("last", (char *)&pointers[999]);
    probe("constructors", __init_array_start);
    probe("destructors", __fini_array_end - 1);
    probe("dynamic", _DYNAMIC);
    probe("data", writable);
}
END
still_protected() {
    for runner in run run_on_large_pages; do
        $runner ./before | grep protected | sort >expected
        for file in after stripped; do
            $runner ./$file >printed
            [ -z "$(sort printed | comm -23 expected -)" ] || fail "$runner: $file has lost RELRO"
            not grep 'data protected' printed
        done
    done
}
for way in 'bfd -pie' 'bfd -static' 'bfd -Wl,-z,now' 'bfd -Wl,-z,separate-code' 'lld -pie' 'mold -pie'; do
    has_linker "${way% *}" || continue
    use_linker "${way% *}"
    sample before probe.c -fPIC -B "${way% *}" "${way#* }"
    run ./before | grep 'last protected'
    shrink before after
    strip -o stripped after
    relro_is_mapped stripped
    still_protected
done
