# Completion of quarkiln for bash. Commands, options and their choices come from the program's help.

_quarkiln() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words='' help value
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        words="--help --version $("$1" --help 2> /dev/null | sed -n 's/^  \([a-z]\+\) .*/\1/p')"
    else
        help=$("$1" "${COMP_WORDS[1]}" --help 2> /dev/null)
        value=$(awk -v option="$before" '/^  --/ && $1 == option && $2 ~ /[|]/ { print $2 }' <<< "$help")
        if [[ -n $value ]]; then
            # A choice in capitals, such as N, stands for something else.
            words=$(tr '|' '\n' <<< "$value" | grep '^[[:lower:]]')
        elif [[ $word == -* ]]; then
            words=$(awk '/^  --/ { print $1 }' <<< "$help")
        fi
    fi
    local candidate
    for candidate in $words; do
        [[ $candidate != "$word"* ]] || COMPREPLY+=("$candidate")
    done
}

complete -o default -F _quarkiln quarkiln
