#!/bin/sh
# A traceback table follows a return, and starts with a word that traps. It is no speculation barrier to be copied.
. "${0%/*}/../common.sh"

sample before
has_insn before main '\.long'
survives before -Oz
has_insn before.small 'OUTLINED_FUNCTION_.*' blr
not has_insn before.small 'OUTLINED_FUNCTION_.*' '\.long'
