# Fish completion for mlirsh. Every candidate comes from `mlirsh --complete`.

function __mlirsh_candidates
    set -l typed (commandline --current-token --cut-at-cursor | string replace --regex '^["\']' '' | string replace --all '\\ ' ' ')
    set -l words (commandline --tokenize --cut-at-cursor)
    $words[1] --complete "$typed" --whole-lines 2>/dev/null
end

complete --command mlirsh --short-option c --exclusive --description 'Run a command' --arguments '(__mlirsh_candidates)'
complete --command mlirsh --condition 'string match --quiet -- "--*" (commandline --current-token)' --arguments '(__mlirsh_candidates)'
