# Sourced by each test here.
. "$(dirname "$0")/../install/common.sh"
require jq
nearside=$build_folder/nearside
layer=$(realpath "$build_folder/libnearside-layer.so")
tenant=$build_folder/tests/run/run-tenant
mkdir temporary
export TMPDIR=$scratch/temporary
unset OPENCL_LAYERS "${!NEARSIDE_RUN_@}"

loader=$(ldd "$tenant" | awk '/libOpenCL/ { print $3 }')

# For what follows, the layer must load without the command's help.
require_layers() {
  grep -q OPENCL_LAYERS "$loader" || { echo "skipped the rest: $loader has no layers" && exit 77; }
}

# Runs a command, and sets $status, $out and $err.
capture() {
  status=0
  "$@" >"$scratch/out" 2>"$scratch/err" || status=$?
  out=$(<"$scratch/out") err=$(<"$scratch/err")
  assert_equal "$(compgen -G "$TMPDIR/nearside*")" "" "what $* left behind"
}

# assert_ends STATUS COMMAND...
assert_ends() {
  capture "${@:2}"
  [[ $status == "$1" ]] || fail "${*:2} ended with $status, not $1: $out $err"
}

# assert_json FILE CONDITION
assert_json() {
  jq -e "$2" "$1" >/dev/null || fail "$1 fails $2: $(head -c 4000 "$1")"
}

# For other people's programs. `essence` filters their output down to what must not change.
# assert_same_under_layer CONDITION COMMAND...
assert_same_under_layer() {
  assert_ends 0 "${@:2}"
  local plain options
  plain=$(essence <<<"$out")
  [[ $plain ]] || fail "${*:2} printed nothing to compare: $out"
  for options in '' '--partition 0/2'; do
    [[ $options && $(nproc) -lt 2 ]] && continue
    # shellcheck disable=SC2086
    assert_ends 0 "$nearside" run $options --output results.json -- "${@:2}"
    assert_equal "$(essence <<<"$out")" "$plain" "the output with options '$options'"
    assert_json results.json "$1"
  done
}
