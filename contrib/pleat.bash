# shellcheck shell=bash
# Completion for pleat and pleat-strip. The options and the passes come from the program itself.
_pleat() {
    local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} choices prefix=

    # bash splits --option=value into three words.
    if [[ $word == = ]]; then
        word=
    elif [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    case $option/$word in
    --passes/* | --skip-pass/* | --print-after/*)
        choices=$("$program" --list-passes | cut -d ' ' -f 1)
        prefix=${word%"${word##*,}"}
        ;;
    */-*) choices="-Os -Oz $("$program" --help | grep -Eo -- '--[a-z-]+=?' | grep -v -- '-$' | sort -u)" ;;
    *) return 0 ;;
    esac
    mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$choices" -- "${word#"$prefix"}")
    if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace 2>/dev/null; fi
    return 0
}

# This file is installed under each program's name, which may have a prefix.
complete -o default -F _pleat "${BASH_SOURCE[0]##*/}"
