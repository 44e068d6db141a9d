# An outside project fetches nearside from a git URL. To save a build, this is also the one without
# MPI and PAPI.
. "$(dirname "$0")/common.sh"
require git readelf

# A repository of the files as they are now, committed or not.
snapshot() {
  GIT_CONFIG_GLOBAL=/dev/null git -C "$source_folder" --git-dir="$scratch/nearside.git" \
    --work-tree=. -c user.name=test -c user.email=test@example.invalid "$@"
}
quietly git init --bare nearside.git
quietly snapshot symbolic-ref HEAD refs/heads/main
quietly snapshot add CMakeLists.txt README.md bench cl cmake docs examples host io partition
quietly snapshot commit -m Snapshot

build_outside build -DLANGUAGE=C -DREPOSITORY="file://$scratch/nearside.git" \
  -DNEARSIDE_MPI=OFF -DNEARSIDE_PAPI=OFF -DNEARSIDE_PROGRAM=ON -DNEARSIDE_WERROR=ON
assert_squares build/squares
assert_squares build/squares-static
grep -qx 'CMAKE_BUILD_TYPE:STRING=' build/CMakeCache.txt || fail "the user's build type was changed"

build_folder=build
install_and_move
program=$prefix/bin/nearside
for file in "$program" "$prefix"/lib*/libnearside.so; do
  needed=$(needed_libraries "$file")
  assert_contains "$needed" libOpenCL
  ! grep -E 'mpi|papi|sde' <<<"$needed" || fail "$file needs MPI or PAPI"
done
[[ ! -e $prefix/include/nearside/mpi.h ]] || fail "mpi.h is installed without MPI"
refusal=$("$cmake" -S "$outside" -B refused -DLANGUAGE=C -DCOMPONENTS=MPI \
  -DCMAKE_PREFIX_PATH="$prefix" 2>&1) && fail "a project that needs MPI accepts this copy"
assert_contains "$(tr -s ' \n' ' ' <<<"$refusal")" "set nearside_FOUND to FALSE"
assert_contains "$("$program" gauge unit --lattice 4^4 --json)" '"plaquette": 1.0'
assert_contains "$(PMI_SIZE=2 "$program" devices 2>&1)" "this build has no MPI"
