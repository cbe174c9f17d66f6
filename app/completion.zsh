#compdef quarkiln
# Completion of quarkiln for zsh. Commands, options and their choices come from the program's help.

local program=${~words[1]}
local -a entries
if (( CURRENT == 2 )); then
    entries=(${(f)"$($program --help 2>/dev/null | sed -n 's/^  \([a-z]\+\) \+/\1:/p')"})
    _describe command entries
    return
fi

local help=$($program $words[2] --help 2>/dev/null)
entries=(${(s:|:)"$(awk -v option=$words[CURRENT-1] \
    '/^  --/ && $1 == option && $2 ~ /[|]/ { print $2 }' <<< $help)"})
if (( $#entries )); then
    compadd -- ${(M)entries:#[[:lower:]]*}
elif [[ $PREFIX == -* ]]; then
    compadd -- ${(f)"$(awk '/^  --/ { print $1 }' <<< $help)"}
else
    _files
fi
