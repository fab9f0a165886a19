# Bash completion for mlirsh. Every candidate comes from `mlirsh --complete`.

_mlirsh() {
  local word=$2 previous=$3 typed candidate
  COMPREPLY=()
  if [[ $previous == -c ]]; then
    # The command is one shell word, but bash replaces only the part of it that it gave as $2.
    typed=${COMP_LINE:0:COMP_POINT}
    typed=${typed##* -c }
    typed=${typed#[\"\']}
    while IFS=$'\t' read -r candidate _; do
      COMPREPLY+=("${candidate:${#typed}-${#word}}")
    done < <("$1" --complete "$typed" --whole-lines 2>/dev/null)
    compopt -o nospace +o default 2>/dev/null
  elif [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <("$1" --complete "$word" 2>/dev/null)
  fi
  return 0
}

complete -o default -F _mlirsh mlirsh
