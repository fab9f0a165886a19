#!/usr/bin/env bash
# Runs a command script, and checks both of its streams against its own CHECK lines. Its comments
# may give "# FLAGS: ...", an "# EXIT: N" other than 0, and a "# PROGRAM: PATH" in the build folder.
set -uo pipefail

script=$1
read -ra flags < <(sed -n 's/^# FLAGS: //p' "$script")
expected=$(sed -n 's/^# EXIT: //p' "$script")
program=$(sed -n 's/^# PROGRAM: //p' "$script")

output=$("$MLIRSH_BUILD/${program:-bin/mlirsh}" "${flags[@]}" -f "$script" 2>&1 </dev/null)
status=$?
"$LLVM_PREFIX/bin/FileCheck" "$script" <<<"$output" || exit 1
if ((status != ${expected:-0})); then
  printf '%s\nexit status %d, expected %d\n' "$output" "$status" "${expected:-0}"
  exit 1
fi
