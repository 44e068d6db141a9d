# The benchmarks have the release's rows and keys. Those depend on the kind of device.
. "$(dirname "$0")/common.sh"
require jq
"$nearside" devices --device cpu --json | jq -e '.results[] | select(.default)' >cpu.json ||
  cannot_check "a CPU device"

# The release ran on two compute units, so its partitions were half of the device and all of it.
jq --argjson units "$(jq .compute_units cpu.json)" '
  (.results[].name | select(startswith("partition/size/"))) |=
    .[:-1] + ([1, (.[-1:] | tonumber) * $units / 2 | floor] | max | tostring)' \
  "$kept/bench.json" >release.json

"$nearside" bench all --quick --device cpu --json >today.json
assert_kept rows <(jq -r '.results[].name' release.json) <(jq -r '.results[].name' today.json)
if ! jq -e .fp64 cpu.json >/dev/null; then
  echo "skipped: the keys of timed solves, since the device has no double precision"
  jq 'del(.results[] | select(.name | test("^solve/.*-vs-")))' "$kept/bench.json" >release.json
fi
assert_kept keys <(keys_of release.json) <(keys_of today.json)
