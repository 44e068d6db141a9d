# The layer is found and loaded, with a loader that lacks layers too; or the reason is given.
. "$(dirname "$0")/common.sh"
require perl

# explains WORDS COMMAND...
explains() {
  capture "$nearside" run --output results.json -- "${@:2}"
  assert_contains "$err" "The layer did not load"
  assert_contains "$err" "$1"
  assert_json results.json '.context.layer_loaded == false and .context.device_seconds == null and
                            (.notes[-1] | contains("did not load"))'
}

# loads COMMAND...: which runs the tenant's step launch=2.
loads() {
  assert_ends 0 "$@"
  assert_equal "$out" "last 2050"
  [[ $err =~ bump\ +2\  ]] || fail "$* counted no launches: $err"
}

explains "does not link libOpenCL" true
explains "run-tenant made no OpenCL call" "$tenant"
OCL_ICD_FILENAMES='' OCL_ICD_VENDORS=$TMPDIR explains "finds no driver" "$tenant" launch=1
echo 'int main(void) { return 0; }' >empty.c
if "$CC" -static empty.c -o static 2>/dev/null; then
  explains "linked statically" ./static
fi
if cp /bin/true setuid && chown 1 setuid 2>/dev/null && chmod u+s setuid; then
  explains "is setuid" ./setuid
fi

loads "$nearside" run -- "$build_folder/tests/run/run-opener" \
  "$build_folder/tests/run/librun-tenant-module.so" launch=2

# The user's layers stay, but not another copy of this one.
OPENCL_LAYERS=/old/libnearside-layer.so:/my/layer.so assert_ends 0 "$nearside" run -- printenv OPENCL_LAYERS
assert_equal "$out" "$layer:/my/layer.so"

install_and_move
loads "$prefix/bin/nearside" run -- "$tenant" launch=2
# To a copy that asks for layers by another word, every loader lacks them.
perl -0777 -pe 's/OPENCL_LAYERS\0/OPENCL_LAYERZ\0/g' "$prefix/bin/nearside" >"$prefix/bin/other"
chmod +x "$prefix/bin/other"
NEARSIDE_RUN_MEMORY=1G nearside=$prefix/bin/other explains "Install ocl-icd 2.3.0" "$tenant" launch=1
assert_contains "${err%%$'\n'*}" "may run without its limits"
echo damaged >"$prefix/$lib/libnearside-layer.so"
nearside=$prefix/bin/nearside explains "$lib/libnearside-layer.so: file too short" "$tenant" launch=1
rm "$prefix/$lib/libnearside-layer.so"
assert_ends 1 "$prefix/bin/nearside" run -- true
assert_contains "$err" "cannot find libnearside-layer.so"

# A stand-in for the CUDA toolkit's loader: it has no layers, and knows OCL_ICD_FILENAMES.
grep -q OCL_ICD_PLATFORM_SORT "$loader" || { echo "skipped the rest: $loader is not ocl-icd" && exit 77; }
mkdir cuda vendors
{ perl -0777 -pe 's/OPENCL_LAYERS/OPENCL_LAYERZ/g' "$loader" && echo OCL_ICD_FILENAMES; } >cuda/libOpenCL.so.1
cuda=$scratch/cuda${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
assert_ends 0 env LD_LIBRARY_PATH="$cuda" OPENCL_LAYERS="$layer" "$tenant" launch=2
assert_equal "$err" "" "what the layer printed under the stand-in"
loads env LD_LIBRARY_PATH="$cuda" "$nearside" run -- "$tenant" launch=2
assert_contains "$err" "since $(realpath cuda/libOpenCL.so.1) has no layers"

# The drivers keep their order, and one that has two names comes once.
driver=$(sed -n 1p "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}"/*.icd)
ln -s "$loader" cuda/libfirst.so
echo libOpenCL.so.1 >vendors/again.icd
echo "$driver" >vendors/last.icd
named=libfirst.so:liba.so:libz.so:libb.so:liby.so:liba.so:cuda/libOpenCL.so.1
# shellcheck disable=SC2016
LD_LIBRARY_PATH=$cuda OCL_ICD_FILENAMES=$named OCL_ICD_VENDORS=vendors assert_ends 0 "$nearside" run -- \
  sh -c 'cd "$OCL_ICD_VENDORS" && cat $(ls -U | grep "icd$") | xargs echo "$OCL_ICD_PLATFORM_SORT"'
assert_equal "$out" "none libfirst.so liba.so libz.so libb.so liby.so cuda/libOpenCL.so.1 $driver"

# A program's RPATH comes before LD_LIBRARY_PATH.
quietly "$CC" -DCL_TARGET_OPENCL_VERSION=120 -I"$opencl_includes" "$source_folder/tests/run/tenant.c" \
  cuda/libOpenCL.so.1 -Wl,--disable-new-dtags,-rpath,"$scratch/cuda" -o pinned
loads "$nearside" run -- ./pinned launch=2
