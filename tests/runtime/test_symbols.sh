#!/bin/sh
# Usage: test_symbols.sh NM LIBRARY
# Only dispatch.c may name a function of the OpenCL loader; see host/runtime/dispatch.h.
set -eu
calls=$("$1" -A -u "$2" | grep ' cl[A-Z]')
echo "$calls" | grep -q ':dispatch\.c\.o:.* clFinish$'
if echo "$calls" | grep -v ':dispatch\.c\.o:'; then
  echo "these calls bypass the dispatch table"
  exit 1
fi
