# For the scripts that try an installation.

# The command must end with that status and print the text. Usage: expect_exit STATUS TEXT COMMAND...
expect_exit() {
  local output status=0
  output=$("${@:3}" 2>&1) || status=$?
  if [[ $status != "$1" || $output != *"$2"* ]]; then
    printf '%s\nexpected "%s" and status %d, not %d, from: %s\n' "$output" "$2" "$1" "$status" "${*:3}"
    exit 1
  fi
}

expect_in() { expect_exit 0 "$@"; }
