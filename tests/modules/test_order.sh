# No object files depend on each other in a circle, and a module uses only those on earlier lines of
# order.txt. Folders that a comma joins there are one module.
. "$(dirname "$0")/../install/common.sh"
require nm tsort
here=$source_folder/tests/modules

# Each line is a source file and one whose symbol it uses.
calls() {
  xargs -d '\n' nm --print-file-name --extern-only --portability <"$build_folder/tests/modules/objects.txt" |
    sed -E "s|^$build_folder/||; s|CMakeFiles/[^/]*/(\./)?||; s|[^/]*/[^/]*/__/__/||; s|\.o: | |" |
    awk '$3 == "U" { users[$2] = users[$2] " " $1; next }
         { home[$2] = $1 }
         END { for (symbol in users) if (symbol in home)
                 for (n = split(users[symbol], files); n > 0; n--) print files[n], home[symbol] }' |
    sort -u
}

# Each line is a file and a private header that it includes.
includes() {
  (cd "$source_folder" && grep -rE --include='*.[ch]' '^#include "(host|partition|io|bench)/' host partition io bench) |
    sed -E 's/:#include "(.*)"/ \1/'
}

# Prints the pairs that go against the order, or name a file in no module.
against_order() {
  awk 'function module_of(file,  folder) {
         for (folder in level) if (index(file, folder "/") == 1) return folder
       }
       NR == FNR { for (i = 1; i <= NF; i++) for (n = split($i, folders, ","); n > 0; n--) {
                     level[folders[n]] = NR; name[folders[n]] = $i }
                   next }
       $2 ~ /embedded/ || $1 ~ /embedded/ { next }
       { user = module_of($1); used = module_of($2) }
       !user || !used || (name[user] != name[used] && level[used] >= level[user])' "$here/order.txt" -
}

calls >calls.txt
assert_contains "$(cat calls.txt)" "host/lattice/solver/cg.c host/lattice/solver/krylov.c"
tsort calls.txt >/dev/null || fail "the files above depend on each other in a circle"
found=$({ cat calls.txt && includes; } | against_order)
[[ ! $found ]] || fail "these files use one that is not in an earlier module:"$'\n'"$found"

upward="host/runtime/device.c host/tune/race.c"
assert_equal "$(against_order <<<"$upward")" "$upward" "what the check makes of an upward call"
