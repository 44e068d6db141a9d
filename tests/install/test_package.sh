# The Debian package, unpacked away from the checkout, computes a correlator from a file.
. "$(dirname "$0")/common.sh"
require dpkg-deb dpkg-shlibdeps file
# A package can depend only on libraries that came from packages.
while read -r library; do
  [[ $library =~ ^(/usr)?/lib(64)?/ ]] || { echo "skipped: $library is not the system's" && exit 77; }
done < <(ldd "$build_folder/nearside" | awk '$2 == "=>" { print $3 }')

quietly "$cpack" --config "$build_folder/CPackConfig.cmake" -B "$scratch"
package=$(echo nearside_"$version"_*.deb)
assert_contains "$(dpkg-deb --field "$package" Depends)" libclblast
dpkg-deb --extract "$package" root
for file in include/nearside/nearside.h "$lib/libnearside.so.${version%%.*}" "$lib/libnearside.a" \
  "$lib/libnearside-layer.so" "$lib/pkgconfig/nearside.pc" \
  "$lib/cmake/nearside/nearside-config.cmake" share/man/man1/nearside.1 \
  share/bash-completion/completions/nearside; do
  [[ -s root/usr/$file ]] || fail "the package lacks $file"
done

assert_contains "$(root/usr/bin/nearside run -- root/usr/bin/nearside devices 2>&1)" \
  "from its first queue"

# CL2QCD's inverter test ref4 gives 1.83008474327911e-02, in units of (2 kappa)^2 / 4^3.
quietly root/usr/bin/nearside gauge unit --lattice 4^4 --write unit.ildg
result=$(root/usr/bin/nearside solve unit.ildg --kappa 0.15 --boundary periodic --axis z --json)
first=$(grep -A1 '"correlator": \[' <<<"$result" | tail -n 1)
awk -v first="$first" 'BEGIN { exit (first * 0.09 / 64 / 1.83008474327911e-02 - 1) ^ 2 > 1e-16 }' ||
  fail "the correlator begins with $first"
