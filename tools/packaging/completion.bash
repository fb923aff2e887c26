# Bash completion for xover. It asks the command itself for commands, options and kernels.
# shellcheck shell=bash

_xover_kernels() {
    "$1" kernels --json 2>/dev/null | grep -o '"kernel": *"[^"]*"' | cut -d '"' -f 4
}

_xover() {
    local xover=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} help choices
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        choices="$("$xover" --help 2>/dev/null | awk '/^  [a-z]/ { print $1 }') --help --version"
    else
        help=$("$xover" "$command" --help 2>/dev/null) || return 0
        if [[ $previous == --kernel ]]; then
            choices=$(_xover_kernels "$xover")
        elif [[ $previous == --device ]]; then
            choices="cpu cuda opencl"
        elif [[ $previous == --resident ]]; then
            choices="host cuda:0 opencl:0"
        elif [[ $previous == -o || $help == *"  $previous "[A-Z]* ]]; then
            return 0 # the option's value, for which bash offers files
        elif [[ $word == -* ]]; then
            choices=$(awk '/^  --/ { print $1 }' <<<"$help")
        elif [[ $command == explain ]]; then
            choices=$(_xover_kernels "$xover")
        else
            return 0
        fi
    fi
    # Not compgen, which would expand a kernel's name from the database as if it were typed.
    local choice all
    read -r -d '' -a all <<<"$choices" || true
    for choice in "${all[@]}"; do
        if [[ $choice == "$word"* ]]; then COMPREPLY+=("$choice"); fi
    done
}

complete -o default -F _xover xover
