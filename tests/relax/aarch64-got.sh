#!/bin/sh
# A load from the GOT becomes a direct address, unless the symbol can be overridden or may be null.
. "${0%/*}/../common.sh"

cat >library.s <<'END'
.include "aarch64.inc"
.data
.globl local, overridable
.hidden local
.weak absent
.type overridable, %object
.size overridable, 4
local: .word 1
overridable: .word 2
.text
.irp name, local, overridable, absent
.globl get_\name
.type get_\name, %function
get_\name:
    .cfi_startproc
    adrp x0, :got:\name
    ldr x0, [x0, :got_lo12:\name]
    ret
endproc get_\name
.endr
END
cat >client.c <<'END'
int overridable = 3, *get_local(void), *get_overridable(void), *get_absent(void);
int main(void) { return *get_local() != 1 || *get_overridable() != 3 || get_absent(); }
END
cc -shared library.s -o original.so
shrink original.so libsample.so --passes=relax
not has_insn libsample.so get_local ' ldr '
has_insn libsample.so get_overridable ' ldr '
has_insn libsample.so get_absent ' ldr '
cc client.c -L. -lsample -Wl,-rpath,. -o client
run ./client
