# The program takes the release's flags, opens its files, and prints its keys and its answers.
. "$(dirname "$0")/common.sh"
require jq

# Each line is a command and a flag, with one of the words that it takes if it takes any.
words_of_flags() {
  awk '{ print $1, $2; n = split($3, words, "|")
         for (i = 1; i <= n; i++) if (words[i] ~ /^[a-z0-9]+$/) print $1, $2, words[i] }'
}
todays_flags() {
  local command
  for command in $(cut -d ' ' -f 1 "$kept/flags.txt" | uniq); do
    "$nearside" "$command" --help | awk -v command="$command" '/^  --/ { print command, $1, $2 }'
  done
}
assert_kept flags <(words_of_flags <"$kept/flags.txt") <(todays_flags | words_of_flags)

# assert_same_answers OLD NEW: the figures that depend on the input alone agree.
assert_same_answers() {
  local differing
  differing=$(jq -rn --slurpfile old "$1" --slurpfile new "$2" '
    def agree($a; $b): if ($a | type) == "number" and ($b | type) == "number"
                       then ($a - $b | fabs) <= 1e-6 * ($a | fabs) else $a == $b end;
    ($old[0].results[0] | {plaquette, link_trace, checksum, lattice, format, norm2, correlator,
                           vertices, edges, reached, levels, components, rows}) as $answers
    | $answers | paths(scalars | . != null) as $path
    | select(agree(getpath($path); $new[0].results[0] | getpath($path)) | not) | $path | join(".")')
  [[ ! $differing ]] || fail "these answers differ from those in $1: $differing"
}

# Each command starts among the files that the release wrote, and may replace them.
while read -ru 3 name arguments; do
  rm -rf files && cp -r --no-preserve=mode "$kept" files
  read -ra arguments <<<"$arguments"
  (cd files && "$nearside" "${arguments[@]}" --json) >today.json 2>errors || fail "$(cat errors)"
  ! grep warning errors || fail "${arguments[*]} does not recognise a file of $release"
  assert_kept "keys of '$name'" <(keys_of "$kept/$name.json") <(keys_of today.json)
  assert_same_answers "$kept/$name.json" today.json
done 3<"$kept/commands.txt"

for results in "$kept"/*.json; do
  "$nearside" report "$results" --output report.html --csv rows.csv --json >today.json
  assert_equal "$(jq -c '[.results[].rows] | unique' today.json)" \
    "$(jq -c '[.results | length]' "$results")" "the number of rows reported from $results"
done
