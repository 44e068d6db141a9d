# Debian's clpeak, which reads its own events' times, runs under the layer.
. "$(dirname "$0")/common.sh"
require clpeak

essence() { grep -E 'Platform|Device|latency' | sed -E 's/: [0-9.]+ us/: a time/'; }
assert_same_under_layer '.results[0].launches >= 20000 and .results[0].seconds > 0' \
  clpeak --platform 0 --device 0 --kernel-latency
assert_contains "$(essence <<<"$out")" "latency : a time"
