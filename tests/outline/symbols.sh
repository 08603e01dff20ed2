#!/bin/sh
# Each body has a local function symbol with its size, and a name of its own.
. "${0%/*}/../common.sh"

sample before
outline before after -Oz
symbols after | grep ' OUTLINED_FUNCTION_' | sort >bodies
[ -s bodies ]
[ -z "$(awk '{ print $5 }' bodies | sort | uniq -d)" ]
previous_end=0
while read -r address length type binding name; do
    expr "$name" : 'OUTLINED_FUNCTION_[0-9][0-9]*$'
    [ "$type $binding" = 'FUNC LOCAL' ]
    [ "$length" -gt 0 ]
    [ $((0x$address)) -ge $previous_end ]
    previous_end=$((0x$address + length))
done <bodies
