# Assembler macros that the test programs share.

.set ELFV1, 1
.set TOC_SLOT, 40
.include "ppc64le.inc"
