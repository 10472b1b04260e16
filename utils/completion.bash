# Completes jebena's commands, programs, recipes and options in bash; anything else is a file name.
# shellcheck shell=bash

_jebena() {
  local word=${COMP_WORDS[COMP_CWORD]} launcher=${COMP_WORDS[0]/#\~/$HOME}
  mapfile -t COMPREPLY < <("$launcher" complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$word" 2>/dev/null)
  if [[ ${COMPREPLY[*]} == *= ]]; then compopt -o nospace 2>/dev/null || true; fi
}
complete -o default -F _jebena jebena
