#!/bin/sh
# Kernels, their modules, signed files and runtimes with tables of their own are refused. These have their marks.
. "${0%/*}/../common.sh"

# marked NAME DECLARATION [FLAG]...
marked() {
    name=$1
    echo "$2 = 1; int main(void) { return 0; }" >"$name.c"
    shift 2
    cc "$name.c" -o "$name" "$@"
}
marked kernel '__attribute__((section("__ex_table"))) int entry'
refuses kernel 'kernel.*__ex_table'
marked module.ko '__attribute__((section(".modinfo"))) int entry' -c
refuses module.ko kernel
marked runtime 'int v8_Default_embedded_blob_code_'
refuses runtime 'own tables of addresses'
marked ocaml 'int caml_frametable'
refuses ocaml 'own tables of addresses'
marked hashed 'int BORINGSSL_bcm_text_hash'
refuses hashed 'hash of its own code'

marked plain 'int modinfo'
optimize plain -o after
{ cat plain && echo '~Module signature appended~'; } >signed
refuses signed signing
{ head -c 40 plain && head -c 8 /dev/zero && tail -c +49 plain; } >packed
refuses packed packed
