# shellcheck shell=bash
# expect CLAIM GLOB COMMAND... waits until the command succeeds and its output matches.
expect() {
  local found deadline=$((SECONDS + 180))
  # shellcheck disable=SC2053
  until found=$("${@:3}" 2>&1) && [[ $found == $2 ]]; do
    if ((SECONDS > deadline)); then
      printf 'FAILED: %s\nexpected: %s\nfound: %s\n' "$1" "$2" "$found" >&2
      exit 1
    fi
    sleep 1
  done
  echo "ok: $1"
}
