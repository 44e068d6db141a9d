# The benchmarks have the release's rows and keys. Those depend on the kind of device.
. "$(dirname "$0")/common.sh"
require jq
"$nearside" devices --json | jq -e 'any(.results[]; .type == "cpu")' >/dev/null ||
  cannot_check "a CPU device"

"$nearside" bench all --quick --device cpu --json >today.json
# The release ran on two compute units, so its partitions were half of the device and all of it.
units=$("$nearside" devices --device cpu --json | jq -e '.results[] | select(.default).compute_units')
assert_kept rows <(jq -r '.results[].name' "$kept/bench.json" |
  sed -E "/^partition.size/{s|/2\$|/$units|;t;s|/1\$|/$((units > 1 ? units / 2 : 1))|}") \
  <(jq -r '.results[].name' today.json)
assert_kept keys <(keys_of "$kept/bench.json") <(keys_of today.json)
