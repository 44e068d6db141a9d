# The installed headers are complete, compile as C and C++, and are just what the library exports.
. "$(dirname "$0")/common.sh"
require gcc c++ nm
install_and_move
export CPATH=$prefix/include
export C_INCLUDE_PATH=$mpi_includes${C_INCLUDE_PATH:+:$C_INCLUDE_PATH}
[[ $opencl_includes == /usr/include ]] || CPATH+=:$opencl_includes
strict=(-Wall -Wextra -Wshadow -Wconversion -Wundef -pedantic -Werror -fsyntax-only)
headers=("$prefix"/include/nearside/*.h)

for header in "${headers[@]##*/}"; do
  printf '#include <nearside/%s>\nint not_empty;\n' "$header" >"alone-${header%.h}.c"
done
quietly gcc -std=c99 "${strict[@]}" alone-*.c

((!have_mpi)) || echo '#include <mpi.h>' >all.c
echo '#include <nearside/nearside.h>' >>all.c
included=$(gcc -M all.c)
for header in "${headers[@]}"; do
  [[ $included == *"$header"* ]] || fail "nearside.h does not include ${header##*/}"
done

# The compiler lists the functions that the headers declare.
gcc -fsyntax-only -aux-info prototypes all.c
grep -F "$prefix/include/nearside/" prototypes |
  sed -n 's|^/\* [^ ]* \*/ extern [^(]*[ *]\([A-Za-z0-9_]*\) (.*|\1|p' | sort -u >declared
nm -D --defined-only "$prefix/$lib/libnearside.so" |
  awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort >exported
assert_contains "$(<declared)" nsd_version
diff declared exported || fail "what is declared (<) is not what is exported (>)"

# Names that begin with an underscore are the compiler's.
! nm -g --defined-only "$prefix/$lib/libnearside.a" | grep -E ' [A-Z] [^_]' | grep -v ' nsd_' ||
  fail "the static library defines names that may clash with a user's"

! nm -u "$prefix/$lib/libnearside.a" | grep -w mremap ||
  fail "UCX's hook loses mremap()'s destination: make the system call itself"

# From C++: every function links under its C name, and every option struct starts as in C.
{
  echo '#include <nearside/nearside.h>'
  echo 'int main() { bool right = true;'
  grep -ho 'define NSD_[A-Z_]*_INIT\b' "${headers[@]}" | while read -r _ macro; do
    type=${macro%_INIT}
    echo "{ const ${type,,} options = $macro; right &= options.size == sizeof options; }"
  done
  grep -v '^nsd_comm_from_mpi' declared | sed 's/.*/{ volatile auto used = \&&; (void)used; }/'
  echo 'return !right; }'
} >all.cc
quietly c++ -std=c++11 "${strict[@]}" all.cc
read -ra flags <<<"$CFLAGS $LDFLAGS"
quietly c++ "${flags[@]}" all.cc -o all "$prefix/$lib/libnearside.so" -Wl,-rpath,"$prefix/$lib"
./all || fail "an _INIT macro does not set its struct's size in C++"
