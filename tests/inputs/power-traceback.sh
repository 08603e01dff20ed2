#!/bin/sh
# A traceback table follows a return, and starts with a word that traps. It is no speculation barrier to be copied.
. "${0%/*}/../common.sh"

sample before
has_insn before main '\.long'
survives before -Oz

# A few such words are padding.
disassemble before.small | awk 'previous == "blr" { returns++; words += $2 == ".long" } { previous = $2 }
    END { exit !(2 * words < returns) }'
