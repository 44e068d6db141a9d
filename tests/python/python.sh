# python.sh MODULE ARGUMENT...: runs a Python that has numpy and MODULE, or ends the test as skipped.
# The distribution's packages serve only its own Python, which may not be first on the path.
for python in python3 /usr/bin/python3; do
  if "$python" -c "import numpy, $1" 2>/dev/null; then
    exec "$python" -B "${@:2}"
  fi
done
echo "skipped: this needs a Python with numpy and $1" >&2
exit 77
