# A program of Debian's PyOpenCL runs under the layer.
. "$(dirname "$0")/common.sh"
/usr/bin/python3 -c 'import pyopencl' 2>/dev/null || { echo "skipped: this needs python3-pyopencl" && exit 77; }

export XDG_CACHE_HOME=$scratch/cache
cat >sums.py <<'END'
import numpy, pyopencl, pyopencl.array

context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
queue = pyopencl.CommandQueue(context)
values = pyopencl.array.to_device(queue, numpy.arange(1000, dtype=numpy.int32))
square = pyopencl.Program(context, """
    kernel void square(global int *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }""").build()
square.square(queue, values.shape, None, values.data)
print(pyopencl.array.sum(values).get())
END
essence() { cat; }
assert_same_under_layer '.results | length > 1 and any(.name == "square" and .launches == 1)' \
  /usr/bin/python3 sums.py
assert_equal "$out" 332833500
