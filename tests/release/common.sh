# Sourced by each test here. Its arguments are the install tests' settings and a released commit.
. "$(dirname "$0")/../install/common.sh"
release=$2
here=$source_folder/tests/release
kept=$here/$release
nearside=$build_folder/nearside
work=$build_folder/tests/release/work
mkdir -p "$work"

# In CI a release that cannot be checked is a failure, not a skip.
cannot_check() {
  [[ ${CI:-} != true ]] || fail "this needs $1"
  echo "skipped: this needs $1" && exit 77
}

require() {
  local program
  for program in "$@"; do
    command -v "$program" >/dev/null || cannot_check "$program"
  done
}

# build_library SOURCE BUILD: the shared library alone, with the debug information that abidiff reads.
build_library() {
  CFLAGS='' LDFLAGS='' quietly "$cmake" -S "$1" -B "$2" -DCMAKE_BUILD_TYPE=Debug \
    -DNEARSIDE_PROGRAM=OFF -DNEARSIDE_TESTS=OFF -DNEARSIDE_MPI="$have_mpi" -DNEARSIDE_PAPI=OFF
  quietly "$cmake" --build "$2" --parallel "$(nproc)" --target nearside-shared
}

# Takes the release's source from the history into $old, and builds its library in $old/build.
build_release() {
  old=$work/$release
  require git flock
  git -C "$source_folder" cat-file -e "$release^{commit}" 2>/dev/null ||
    cannot_check "commit $release in the checkout's history"
  (
    flock 9
    [[ -d $old ]] || git -C "$source_folder" archive --prefix="$release/" "$release" | tar -xC "$work"
    build_library "$old" "$old/build"
  ) 9>"$old.lock"
}

# assert_kept WHAT OLD NEW: each line of the file OLD is in the file NEW.
assert_kept() {
  local before lost
  before=$(sort -u "$2")
  [[ $before ]] || fail "$release has no $1 to compare"
  lost=$(comm -23 - <(sort -u "$3") <<<"$before")
  [[ ! $lost ]] || fail "these $1 of $release are gone:"$'\n'"$lost"
}

# The keys of a document, by experiment. Those that explain a figure come and go with the machine.
keys_of() {
  jq -r '(del(.results) | paths | map(strings) | join(".")),
         (.results[] | "\(.experiment // "result"): \(paths | map(strings) | join("."))")' "$1" |
    grep -vE '([ _]reason|_source| remark)$'
}
