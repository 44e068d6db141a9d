# Bad flags and variables are refused before the program starts.
. "$(dirname "$0")/common.sh"

# refused STATUS WORDS OPTION...
refused() {
  assert_ends "$1" "$nearside" run "${@:3}" -- touch started
  assert_contains "$err" "$2"
  assert_equal "$(wc -l <<<"$err")" 1 "the number of lines in '$err'"
  [[ ! -e started ]] || fail "the program ran with ${*:3}"
}

for value in '' 1 /2 1/ 1/0 -1/2 0/2x 0.5/2 0/4294967298; do
  refused 2 "--partition '$value'" --partition "$value"
done
refused 2 "the last of 2 is 1/2" --partition 2/2
for value in '' 0 -1 1e3 lots 9999999T; do
  refused 2 "--memory '$value'" --memory "$value"
done
refused 2 "adaptive|off" --schedule fast
refused 2 "unknown counter 'bananas'" --counters cycles,bananas
refused 2 "unknown option '--json'" --json
NEARSIDE_RUN_MEMORY=lots refused 2 "NEARSIDE_RUN_MEMORY='lots'"
PMI_SIZE=2 PMI_RANK=0 refused 2 "--schedule" --schedule fast
TMPDIR=$scratch/missing refused 1 "set TMPDIR"
assert_ends 2 "$nearside" run --
assert_contains "$err" "needs PROGRAM"
NEARSIDE_RUN_MEMORY=lots assert_ends 0 "$nearside" run --memory 1.5G --output results.json -- true
assert_json results.json '.context.memory_bytes == 1610612736'

echo precious >notes.txt
for option in --output --trace; do
  refused 1 "cannot write missing/file" $option missing/file
  refused 1 "not a regular file" $option "$scratch"
  refused 2 "would overwrite notes.txt" $option notes.txt
  refused 2 "belongs to the program" $option -
done
refused 2 "both name" --output both --trace both

# Without the command, a bad variable keeps the program from running without its limits.
require_layers
for setting in PARTITION=3/2 MEMORY=lots SCHEDULE=fast COUNTERS=bananas TRACE=missing/file TRACE=notes.txt; do
  assert_ends 9 env OPENCL_LAYERS="$layer" "NEARSIDE_RUN_$setting" "$tenant" launch=1
  assert_contains "$err" "nearside: NEARSIDE_RUN_${setting%=*}"
  assert_contains "$err" "cannot find a device"
done
assert_equal "$(<notes.txt)" precious
