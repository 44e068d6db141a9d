# Today's shared library has the release's functions, types and macros.
. "$(dirname "$0")/common.sh"
require abidiff abidw
build_release
build_library "$source_folder" "$work/today"

# describe SOURCE BUILD: the public interface. The members of an opaque struct are left out.
describe() {
  local opaque
  opaque=$(sed -nE 's/^typedef struct (nsd_\w+) \1;/\1/p' "$1"/host/include/nearside/*.h | paste -sd '|')
  printf '[suppress_type]\nname_regexp = ^(%s)$\ndrop = yes\n' "$opaque" >opaque.suppr
  abidw --suppressions opaque.suppr "$2/libnearside.so.0"
}

# Only option structs, and those that the library hands out by pointer, may grow.
may_grow=$(cat "$old"/host/include/nearside/*.h |
  grep -oE 'NSD_DEFAULTS\(nsd_\w+\)|^const nsd_\w+ \*nsd_' | sed -E 's/^[^(]*\(|^const |[ )].*//g')

# Prints what abidiff finds between two descriptions, apart from growth at the end of such a struct.
breaks() {
  local status=0
  abidiff --leaf-changes-only --no-added-syms --no-default-suppression "$1" "$2" >changes || status=$?
  (((status & 3) == 0)) || fail "abidiff could not compare: $(cat changes)"
  awk -v may_grow="$may_grow" -f "$here/breaks.awk" changes
}

describe "$old" "$old/build" >old.xml
describe "$source_folder" "$work/today" >new.xml
found=$(breaks old.xml new.xml)
[[ ! $found ]] || fail "the ABI of $release is broken:"$'\n'"$found"

# The check can fail: a member that has moved is found.
sed "/<class-decl name='nsd_box'/,/<\/class-decl>/s/offset-in-bits='128'/offset-in-bits='160'/" \
  new.xml >moved.xml
assert_contains "$(breaks old.xml moved.xml)" nsd_box

macros_of() {
  "$CC" -dM -E -I "$1/host/include" -I "$2/include" -I "$opencl_includes" \
    "$1/host/include/nearside/nearside.h" | awk '$2 ~ /^NSD_/ { sub(/\(.*/, "", $2); print $2 }'
}
assert_kept macros <(macros_of "$old" "$old/build") <(macros_of "$source_folder" "$work/today")
