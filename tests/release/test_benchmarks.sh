# The benchmarks have the release's rows and keys. Those depend on the kind of device.
. "$(dirname "$0")/common.sh"
require jq
"$nearside" devices --json | jq -e 'any(.results[]; .type == "cpu")' >/dev/null ||
  cannot_check "a CPU device"

"$nearside" bench all --quick --device cpu --json >today.json
assert_kept rows <(jq -r '.results[].name' "$kept/bench.json") <(jq -r '.results[].name' today.json)
assert_kept keys <(keys_of "$kept/bench.json") <(keys_of today.json)
