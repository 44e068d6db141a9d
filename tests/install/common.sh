# Sourced by each test here, whose argument is the file of settings that CMake wrote.
# The test then stands in an empty folder outside the checkout.
set -euo pipefail
export LC_ALL=C
# shellcheck source=/dev/null
. "$1"
outside=$source_folder/tests/install/outside
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Ends the test as skipped unless all of the named programs are there.
require() {
  local program
  for program in "$@"; do
    command -v "$program" >/dev/null || { echo "skipped: this needs $program" && exit 77; }
  done
}

# Runs a command, and shows its output only if it fails.
quietly() {
  "$@" >"$scratch/log" 2>&1 || { cat "$scratch/log" >&2 && fail "$*"; }
}

assert_equal() {
  [[ $1 == "$2" ]] || fail "${3:-a value} is '$1', not '$2'"
}

assert_contains() {
  [[ $1 == *"$2"* ]] || fail "'$2' is not in: $1"
}

# Installs the build and then moves it, to $prefix. Naming the component keeps CMake from
# overwriting the manifest of a real installation.
install_and_move() {
  prefix=$scratch/moved
  quietly "$cmake" --install "$build_folder" --component Unspecified --prefix "$scratch/first"
  mv "$scratch/first" "$prefix"
}

# build_outside FOLDER [CMAKE OPTIONS]: builds the project in outside/.
build_outside() {
  quietly "$cmake" -S "$outside" -B "$@"
  quietly "$cmake" --build "$1" --parallel "$(nproc)"
}

# assert_squares COMMAND...: runs a build of outside/squares.c.
assert_squares() {
  assert_equal "$("$@")" "nearside $version: 332833500" "the output of $*"
}

needed_libraries() {
  readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'
}
