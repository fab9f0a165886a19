#!/usr/bin/env bash
# Runs the fuzzer on the seeds, which include its past findings, and on what it makes of them. The
# arguments are libFuzzer's, such as -max_total_time=600. Findings land in the build folder.
set -euo pipefail

seeds=$(realpath "$(dirname "$0")/seeds")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/corpus" "$scratch/work"
cd "$scratch/work"
G_DEBUG=fatal-warnings "$MLIRSH_BUILD/test/fuzz" -max_len=1500 -timeout=60 -artifact_prefix="$MLIRSH_BUILD/" -verbosity=0 \
  -print_final_stats=1 "$@" ../corpus "$seeds"
