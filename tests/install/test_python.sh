# The Python module works from a prefix that was moved.
. "$(dirname "$0")/common.sh"
quietly "$cmake" --install "$build_folder" --component python --prefix first
mv first moved
PYTHONPATH=$(echo "$PWD"/moved/lib/python*/site-packages) \
  bash "$source_folder/tests/python/python.sh" numpy -c '
import nearside
print(nearside.__file__, nearside.__version__, nearside.Gauge.unit((4, 4, 4, 4)).plaquette)' >said
assert_contains "$(<said)" "/moved/lib/"
assert_contains "$(<said)" " $version 1.0"
