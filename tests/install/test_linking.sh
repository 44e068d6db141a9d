# An outside program builds and runs against an installed copy that has been moved.
. "$(dirname "$0")/common.sh"
require c++ pkg-config readelf
install_and_move

! grep -rIF -e "$scratch/first" -e "$build_folder/" -e "$source_folder/host" "$prefix" ||
  fail "an installed file names the first prefix, the build or the checkout"
assert_equal "$("$prefix/bin/nearside" --version)" "nearside $version"

export CXXFLAGS=$CFLAGS
for language in C CXX; do
  build_outside "$language" -DLANGUAGE="$language" -DCMAKE_PREFIX_PATH="$prefix" \
    -DMPI_C_COMPILER="$mpicc"
  assert_contains "$(needed_libraries "$language/squares")" "libnearside.so.${version%%.*}"
  [[ $(needed_libraries "$language/squares-static") != *nearside* ]] ||
    fail "nearside::static links the shared library"
  assert_squares "$language/squares"
  assert_squares "$language/squares-static"
done
((!have_mpi)) || assert_equal "$("$mpiexec" -n 2 C/ranks)" "2 ranks"

# link_with_pkg_config OUTPUT [PKG-CONFIG OPTIONS]
link_with_pkg_config() {
  local flags
  read -ra flags <<<"$CFLAGS $LDFLAGS $(pkg-config --cflags --libs "${@:2}" nearside)"
  quietly "$CC" "$outside/squares.c" -o "$1" "${flags[@]}"
}

export PKG_CONFIG_PATH=$prefix/$lib/pkgconfig
assert_equal "$(pkg-config --modversion nearside)" "$version"
link_with_pkg_config shared
LD_LIBRARY_PATH=$prefix/$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} assert_squares ./shared
rm "$prefix/$lib"/libnearside.so*
link_with_pkg_config static --static
assert_squares ./static
