# The table, the document and the trace hold what the program did, also after a crash.
. "$(dirname "$0")/common.sh"

launches() { echo "(.results[] | select(.name == \"$1\") | .launches)"; }
spans() { echo "[.traceEvents[] | select(.ph == \"X\" and .name == \"$1\")]"; }

assert_table() {
  assert_equal "$(grep -cE "^bump +$1 .*%" <<<"$err")" 1 "the number of rows of bump in $err"
  assert_equal "$(grep -c '^joules ' <<<"$err")" 1 "the number of rows of energy in $err"
}

assert_ends 0 "$nearside" run --output results.json --trace trace.json \
  --counters perf::PAGE-FAULTS -- "$tenant" launch=7 fork chdir launch=3
assert_equal "$out" $'last 2060\nlast 2052'
assert_table 10
assert_json results.json ".schema == 1 and (.results | length) == 2 and $(launches bump) == 10 and
  $(launches twice) == 2 and all(.results[]; .seconds > 0 and (.setting | type) == \"string\")"
assert_json results.json '[.transfers[] | select(.bytes == 8192 and .count == 2)] | length == 2'
assert_json results.json '([.results[], .transfers[] | .share] | add - 1 | fabs) < 1e-9 and
  .context.device_seconds < .context.wall_seconds and .context.exit_status == 0 and
  (.context.device | length) > 0 and (.processes | length) == 1'
assert_json results.json '(.counters[] | select(.name == "perf::PAGE-FAULTS") | .value > 0) and
  (.counters[] | select(.name == "joules") | .value > 0 or (.reason | length) > 0)'
seconds=$(jq '.results[] | select(.name == "bump").seconds' results.json)
assert_json trace.json "$(spans bump) | length == 10 and (map(.dur) | add * 1e-6 - $seconds | fabs) < 1e-9"

assert_ends 0 "$nearside" run --schedule off --output off.json -- "$tenant" launch=1
assert_ends 0 "$nearside" report results.json off.json --output page.html --csv rows.csv
for words in 'Time in each kernel' 'Time in transfers' 'schedule off' 'counters perf::PAGE-FAULTS'; do
  assert_contains "$(<page.html)" "$words"
done
assert_equal "$(grep -c '^bump,' rows.csv)" 2
jq '.results[0].seconds = 0.25 | .results[1].seconds = 1e-6 | .notes = ["<b>"] | .plots |= .[:1]' off.json >edited.json
assert_ends 0 "$nearside" report edited.json --output -
for words in '<div class=amount>250<' '<div class=amount>0.001<' '<p class=note>&#60;b&#62;'; do
  assert_contains "$out" "$words"
done
[[ $out != *'log scale'* ]] || fail "the totals have a logarithmic axis"
for damage in '.transfers = 1' '.transfers = [1]' '.notes = "text"' '.plots[0].y_scale = "big"'; do
  jq "$damage" off.json >edited.json
  assert_ends 1 "$nearside" report edited.json --output -
  assert_contains "$err" "must be"
done

# The processes of a script are merged, and share one clock.
# shellcheck disable=SC2016
assert_ends 0 "$nearside" run --output results.json --trace trace.json -- \
  sh -c '"$0" launch=2 && "$0" launch=3' "$tenant"
assert_table 5
assert_json trace.json "$(spans bump) | group_by(.pid) | map(length) == [2, 3] and
  (.[0] | map(.ts) | max) < (.[1] | map(.ts) | min)"

# The second step makes the layer account for the first.
for ending in kill:137 _exit:7; do
  assert_ends "${ending#*:}" "$nearside" run --output results.json --trace trace.json -- \
    "$tenant" launch=500 launch=500 "${ending%:*}"
  assert_json results.json "$(launches bump) >= 500 and any(.notes[]; contains(\"did not reach exit\"))"
  assert_contains "$err" "The trace lacks 1 process."
  assert_json trace.json '.traceEvents == []'
done

# A program cannot make the command misread.
# shellcheck disable=SC2016
assert_ends 0 "$nearside" run -- sh -c '"$0" launch=2 && cd "$NEARSIDE_RUN_FOLDER" &&
  head -c 100 ./*.ledger >short && mv short short.ledger && mkfifo pipe.ledger' "$tenant"
assert_table 2
assert_equal "$(grep -c 'is left out' <<<"$err")" 2

# A file that cannot be written at the end is a failure, but the table is still printed.
mkdir gone
# shellcheck disable=SC2016
assert_ends 1 "$nearside" run --output gone/results.json -- sh -c 'rmdir gone && "$0" launch=4' "$tenant"
assert_table 4
assert_contains "$err" "cannot write gone/results.json"

# The flags reach the layer.
assert_ends 9 "$nearside" run --memory 1k --output results.json -- "$tenant" launch=1
assert_json results.json '.context.exit_status == 9 and any(.notes[]; contains("budget is 1.0 KiB"))'

# A made-up meter of the CPU, which gains 3 J while the program is waiting for its input.
if [[ $(jq -r .context.platform off.json) == Portable* ]]; then
  meter=sys/class/powercap/intel-rapl:0
  mkdir -p $meter
  mkfifo input
  echo package-0 >$meter/name
  echo 262143328850 >$meter/max_energy_range_uj
  echo 1000000 >$meter/energy_uj
  # shellcheck disable=SC2094
  NEARSIDE_SYSFS=$scratch/sys "$nearside" run --output results.json -- \
    "$tenant" launch=1 sleep=1500 launch=1 input <input 2>/dev/null |
    { read -r && read -r && echo 4000000 >$meter/energy_uj; } 3>input
  assert_json results.json '.counters[] | select(.name == "joules") | .value == 3'
fi

# The layer alone does the same.
require_layers
assert_ends 0 env OPENCL_LAYERS="$layer" NEARSIDE_RUN_TRACE=alone.json "$tenant" launch=6 fork chdir
assert_table 6
assert_json alone.json "$(spans bump) | length == 6"
assert_ends 9 env OPENCL_LAYERS="$layer" NEARSIDE_RUN_PARTITION=0/999999 "$tenant" launch=1
assert_contains "$err" 999999

if [[ -x $tenant-papi ]]; then
  assert_ends 0 "$tenant-papi" launch=1 papi
  plain=$out
  assert_ends 0 "$nearside" run -- "$tenant-papi" launch=1 papi
  assert_equal "$out" "$plain"
  assert_contains "$err" "uses PAPI itself"
fi
