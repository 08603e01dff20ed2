#!/bin/sh
# Each kind of mistake in the finished file is caught, by the check that is meant for it.
. "${0%/*}/../common.sh"
. "$tests/check/plant.inc"

sample_cxx throws
cc "$tests/cases/switch-tables.c" -o switches
"$BUILD/tests/check/plant" output nothing throws
"$BUILD/tests/check/plant" output nothing switches

is_caught output entry throws 'entry point'
is_caught output writable-code throws 'other rights|header is lost'
is_caught output short-relro throws 'RELRO no longer protects'
is_caught output long-relro throws 'RELRO is not all mapped'
is_caught output instruction throws 'not the one that was meant'
is_caught output branch throws 'instruction holds the wrong address'
is_caught output pointer throws 'data holds the wrong address'
is_caught output table switches 'wrong case'
is_caught output no-row throws 'lost its unwind data'
is_caught output row throws 'wrong unwind rules'
is_caught output handler throws 'wrong handler'
is_caught output index throws 'index of the unwind data'
