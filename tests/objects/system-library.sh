#!/bin/sh
# The C++ library's demangler is large and repetitive. On ppc64le, a later round of outlining replaces code that an
# earlier one had made others call, which the check of paths must follow.
. "${0%/*}/../objects.sh"

"$triple-ar" x "$(cxx -print-file-name=libstdc++.a)" cp-demangle.o
shrink_object cp-demangle.o after.o -Oz
cat >main.c <<'END'
#include <stdio.h>
char *__cxa_demangle(const char *, char *, size_t *, int *);
int main(void) { return puts(__cxa_demangle("_Z1fIiEDTplfp_Li1EERKSt6vectorIT_SaIS2_EEPFvA3_cE", 0, 0, 0)) < 0; }
END
cc -c main.c
links_everywhere cc cp-demangle.o after.o main.o
