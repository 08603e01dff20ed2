#!/bin/sh
# The PLT entry of a function that only dead code called goes, and the others still bind, lazily or at once.
. "${0%/*}/../common.sh"

cat >before.c <<'END'
#include "case.h"
#include <string.h>
#include <unistd.h>
int dead(const char *name) { return access(name, 0) + chdir(name) + symlink(name, name) + unlink(name) + atoi(name); }
int main(int argc, char **argv) { printf("%d %d\n", getpid() > 0, !strchr(argv[0], '/')); return puts("end") < 0; }
END
stubs() {
    disassemble "$1" | grep -c ' std r2,'
}
for name in bfd lld mold; do
    has_linker $name || continue
    use_linker $name
    for binding in lazy now; do
        cc -B $name -Wl,-z,$binding before.c -o before
        survives before --passes=prune
        case $TARGET in
        ppc64*) # The loader finds each slot by its position, so only the stub goes.
            [ "$(stubs before.small)" -le $(($(stubs before) - 4)) ]
            ;;
        *)
            [ "$(detail prune 'PLT entry')" -ge 4 ]
            has_insn before.small main 'getpid[@$]plt|<_PROCEDURE'
            ;;
        esac
    done
done
