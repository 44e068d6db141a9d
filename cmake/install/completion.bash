# Bash completion for nearside. Commands, options and choices are read from the program's help.

# Under a launcher only rank 0 prints.
_nearside_help() {
  local program
  program=$(type -P "${COMP_WORDS[0]/#\~\//$HOME/}") &&
    PMIX_RANK=0 "$program" "$@" --help 2>/dev/null
}

# The literal words of a form such as "FILE|unit|random[:SEED]" or "[all|dslash]".
_nearside_choices() {
  tr -s '|[] ' '\n' <<<"$1" | grep -xE '[a-z0-9][a-z0-9-]*'
}

# The form of what goes at the cursor: the value of the option before it, or the operands.
_nearside_form() {
  local help=$1 at=$COMP_CWORD
  [[ ${COMP_WORDS[at - 1]} == = ]] && ((at--))
  awk -v option="${COMP_WORDS[at - 1]}" '
    NR == 1 { form = $0; sub(/^Usage: nearside [^ ]* /, "", form); sub(/\[options\]( --)?/, "", form) }
    /^  --/ && $1 == option && index($0, option "  ") != 3 && NF > 1 { form = $2 }
    END { print form }' <<<"$help"
}

_nearside() {
  local word=${COMP_WORDS[COMP_CWORD]#=} words form='' help
  if [[ ${COMP_WORDS[1]} == run && " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
    # Another program's command line.
    form=FILE words=''
    [[ ${COMP_WORDS[COMP_CWORD - 1]} == -- ]] && words=$(compgen -c -- "$word")
  elif ((COMP_CWORD == 1)); then
    words="$(_nearside_help | awk '/^  [a-z]/ { print $1 }') --help --version"
  elif ! help=$(_nearside_help "${COMP_WORDS[1]}"); then
    return
  elif [[ $word == -* ]]; then
    words=$(awk '/^  --/ { print $1 }' <<<"$help")
  else
    form=$(_nearside_form "$help")
    words=$(_nearside_choices "$form")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  if [[ $form =~ FILE|OUT|FOLDER|DIR|\.[a-z] ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
  fi
}

complete -F _nearside nearside
