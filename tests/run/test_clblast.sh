# CLBlast's own tests, which compare with a BLAS on the host, pass under the layer.
. "$(dirname "$0")/common.sh"
require clblast_test_xdot

essence() { grep -E 'test\(s\)'; }
assert_same_under_layer '([.results[].name] | sort) == ["Xdot", "XdotEpilogue"] and
  .results[0].launches == .results[1].launches' clblast_test_xdot
