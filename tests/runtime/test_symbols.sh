#!/bin/sh
# Usage: test_symbols.sh NM LIBRARY
# Only dispatch.c may name a function of the OpenCL loader; see host/runtime/dispatch.h.
set -eu
calls=$("$1" -A -u "$2" | grep ' cl[A-Z]')
# A routed function that the loader's table lacks would be a call through NULL.
routed=$(grep -oP '^#define \Kcl\w+' "$(dirname "$0")/../../host/runtime/dispatch.h")
for function in $routed; do
  if ! echo "$calls" | grep -q ":dispatch\.c\.o:.* $function\$"; then
    echo "$function is missing from NSD_OPENCL_FUNCTIONS"
    exit 1
  fi
done
if echo "$calls" | grep -v ':dispatch\.c\.o:'; then
  echo "these calls bypass the dispatch table"
  exit 1
fi

# Only commands.c enqueues; see host/runtime/commands.h.
cd "$(dirname "$0")/../.."
if grep -rn --include='*.c' 'clEnqueue[A-Za-z]*(' host io partition | grep -v '^host/runtime/commands\.c:'; then
  echo "these commands would be missing from counters and traces"
  exit 1
fi
