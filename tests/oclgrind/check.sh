# check.sh PROGRAM [clover|multigrid]: runs kernels.c under Oclgrind, and fails on any race or bad access.
set -euo pipefail
command -v oclgrind >/dev/null || { echo "skipped: this needs oclgrind" && exit 77; }
log=$(mktemp)
trap 'rm -f "$log"' EXIT

# Oclgrind is preloaded, ahead of a sanitizer, and keeps what it allocates.
simulate() {
  NEARSIDE_DEVICE=oclgrind NEARSIDE_CACHE=off ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0 \
    oclgrind --data-races --compute-units 2 --max-errors 1000000 --log "$log" "$@"
}

# A report begins in the first column. OpenCL 1.2 has no atomic load, so kernels use a volatile one:
# a race between that and an atomic function is meant.
findings() {
  awk 'function end() { if (report && !(race && meant == 2 && atomic)) print report }
       /^[A-Z]/ { end(); report = ""; race = /data race/; meant = atomic = 0 }
       /call .*@_Z[0-9]+atom/ { meant++; atomic++ }
       / load volatile / { meant++ }
       NF { report = report $0 "\n" }
       END { end() }' "$log"
}

simulate "$1" racy
[[ $(findings) == *"Kernel: racy"* ]] || { echo "FAILED: a plain race is not found" && exit 1; }

# Inlining leaves an intrinsic in the clover kernel that Oclgrind lacks. Without it, this takes minutes.
[[ ${2:-} != clover ]] || export OCLGRIND_BUILD_OPTIONS='-cl-opt-disable -Dalways_inline=unused'
simulate "$@"
found=$(findings)
[[ -z $found ]] || { head -n 100 <<<"$found" && exit 1; }
