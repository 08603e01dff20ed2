#!/bin/sh
# make install honours DESTDIR and a program prefix, what it installs works, and make uninstall removes it.
. "${0%/*}/../common.sh"

in_build() {
    make -C "$BUILD" prefix=/opt DESTDIR="$SCRATCH/root" program_transform_name='s,^,cross-,' "$1"
}
in_build install
[ -s root/opt/share/man/man1/cross-pleat.1 ]
[ -s root/opt/share/man/man1/cross-pleat-strip.1 ]
sample before
root/opt/bin/cross-pleat-strip before -o after
not has_section after .symtab
[ "$(code_size after)" -lt "$(code_size before)" ]
same_behaviour before after

# completes WORD...: what bash offers for the last word.
completes() {
    PATH=$SCRATCH/root/opt/bin:$PATH bash -c '. root/opt/share/bash-completion/completions/$1
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        read -r _ _ _ _ function _ < <(complete -p "$1")
        $function && echo "${COMPREPLY[*]}"' bash "$@"
}
[ "$(completes cross-pleat --skip-p)" = --skip-pass= ]
[ "$(completes cross-pleat-strip -O)" = '-Os -Oz' ]
[ "$(completes cross-pleat --passes = relax,outl)" = relax,outline ]

in_build uninstall
[ -z "$(find root ! -type d)" ]
