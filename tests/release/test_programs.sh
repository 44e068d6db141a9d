# Programs written against the release run with today's library, and compile with today's headers.
. "$(dirname "$0")/common.sh"
require clang
build_release
read -ra flags <<<"$CFLAGS $LDFLAGS"

# build_old SOURCE: makes ./program from the release's headers and library.
build_old() {
  quietly "$CC" "${flags[@]}" "$1" -o program -I "$old/host/include" -I "$old/build/include" \
    -I "$opencl_includes" -L "$old/build" -lnearside -lOpenCL -lm -Wl,--allow-shlib-undefined
}

# run_with FOLDER [ARGUMENT...]: runs it with the library in that folder.
run_with() {
  LD_LIBRARY_PATH=$1${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} ./program "${@:2}"
}

for example in "$old"/examples/*.c; do
  quietly "$CC" -fsyntax-only -Wall -Werror "$example" -I "$source_folder/host/include" \
    -I "$build_folder/include" -I "$opencl_includes"
  build_old "$example"
  quietly run_with "$build_folder"
done

# A saved choice belongs to one device, so the release saves it here.
build_old "$here/choice.c"
export NEARSIDE_CACHE=$scratch/cache
assert_equal "$(run_with "$old/build" third)" "third, timed"
assert_equal "$(run_with "$build_folder" second)" "third, recalled"

# The device headers, and the names in them, that the release's manual told users of.
manual=("$old"/docs/*.md "$old"/examples/*.c "$old"/host/include/nearside/*.h)
assert_kept "device headers" <(grep -ohP 'nearside/\K\w+/\w+\.clh' "${manual[@]}") \
  <(find "$source_folder/cl" -name '*.clh' -printf '%P\n')
names_in() {
  grep -rohE --exclude-dir=bench '\b(nsd|NSD)_\w+' "$@" | sort -u
}
assert_kept "device names" <(comm -12 <(names_in "${manual[@]}") <(names_in "$old/cl")) \
  <(names_in "$source_folder/cl")

# The release's benchmarks are its largest users of those headers.
mkdir nearside
ln -s "$source_folder"/cl/* nearside
ln -sfn "$old/cl/bench" nearside/bench
for kernel in "$old"/cl/bench/{cache,schedule}/*.cl; do
  read -ra options < <(sed -n 's|^// lint:||p' "$kernel"; echo)
  quietly clang -fsyntax-only -x cl -cl-std=CL1.2 -I . "${options[@]}" "$kernel"
done
