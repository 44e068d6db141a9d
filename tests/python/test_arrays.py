import numpy as np
import pytest

import nearside
import plain


@pytest.fixture(scope="module")
def cache():
    return nearside.Cache(1 << 20)


@pytest.fixture
def opened(tmp_path, cache):
    def open_saved(values, mode="r"):
        np.save(tmp_path / "table.npy", values)
        return nearside.open_array(tmp_path / "table.npy", mode, cache=cache)

    return open_saved


def test_indexing_is_numpys(opened, cache):
    random = np.random.default_rng(1)
    values = random.random((20000, 5, 7))
    table = opened(values)
    ids = random.integers(-20000, 20000, (30, 100))
    small = np.array([-128, 127], np.int8)
    scalars = 0, -1, np.uint8(200)
    slices = slice(5, 9), slice(None, None, -7), slice(30000, None)
    lists = [], [3, 3], ids, ids.T, ids[:, ::3], ids.astype(">i2"), abs(ids + 1).astype("u8"), small
    for rows in (*scalars, *slices, *lists, values[:, 0, 0] < 0.1):
        np.testing.assert_array_equal(table[rows], values[rows], strict=True)
    np.testing.assert_array_equal(np.asarray(table), values)
    assert cache.info.evictions > 0


@pytest.mark.parametrize(
    "dtype", ["?", ">i4", "c8", "U3", "M8[s]", [("é", "f4", (2,)), ("b", "S3")], [("Ж", "u2")]]
)
@pytest.mark.filterwarnings("ignore:Stored array in format")
def test_any_type(opened, dtype):
    values = np.arange(50).astype(dtype)
    table = opened(values)
    np.testing.assert_array_equal(table[[7, 0, 49]], values[[7, 0, 49]], strict=True)
    assert table[3] == values[3]


def test_wrong_indices_are_refused(opened):
    table = opened(np.zeros((10, 3)))
    huge = np.array([2**64 - 1], np.uint64)
    for rows in (10, [-11], huge, 2**70, 1.0, (1, 2), True, [True], "1", None, ...):
        with pytest.raises(IndexError):
            table[rows]


def test_files_without_rows_are_refused(opened, tmp_path):
    for values, words in (
        (1.0, "no rows"),
        (np.ones((3, 4), order="F"), "Fortran"),
        ([{}], "pickled"),
    ):
        with pytest.raises(nearside.UnsupportedError, match=words):
            opened(values)[0]
    with pytest.raises(OSError, match="No such file"):
        nearside.open_array(tmp_path / "absent.npy")


@pytest.mark.parametrize("dtype", ["u1", "i8", "f4", "c8"])
def test_scatter_add_is_numpys(opened, tmp_path, dtype):
    random = np.random.default_rng(2)
    expected = (99 * random.random((500, 3))).astype(dtype)
    ids, added = random.integers(-500, 500, 2000), (9 * random.random((3, 2000))).astype(dtype).T
    with opened(expected, "r+") as table:
        for rows, values in ((ids, added), (slice(3), 1), (-1, [1, 2, 3])):
            table.scatter_add(rows, values)
            np.add.at(expected, rows, np.array(values, dtype))
    np.testing.assert_array_equal(np.load(tmp_path / "table.npy"), expected)
    with pytest.raises(ValueError, match="closed"):
        table[0]


def test_wrong_additions_are_refused(opened):
    with opened(np.zeros((10, 3), np.int8)) as table, pytest.raises(ValueError, match="read-only"):
        table.scatter_add(0, 1)
    table = opened(np.zeros((10, 3), np.int8), "r+")
    for values, error in ((0.5, TypeError), (300, ValueError), ([1, 2], ValueError)):
        with pytest.raises(error):
            table.scatter_add([0, 1], values)
    assert not table[:].any()


def test_sums_reach_a_file_that_is_never_closed(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros(5, np.float32))
    plain.run_python(
        """
import ctypes, sys, nearside
table = nearside.open_array(sys.argv[1], "r+")
ctypes.pythonapi.Py_IncRef(ctypes.py_object(table))
table.scatter_add([1, 1, 4], 2)
""",
        tmp_path / "a.npy",
    )
    assert np.load(tmp_path / "a.npy").tolist() == [0, 4, 0, 0, 2]


def test_rows_can_stay_on_the_device(opencl, tmp_path):
    device, values = nearside.Device(), np.arange(40, dtype=np.float32).reshape(10, 4)
    np.save(tmp_path / "a.npy", values)
    table = nearside.open_array(tmp_path / "a.npy", cache=nearside.Cache(1 << 20, device=device))
    queue = opencl.CommandQueue.from_int_ptr(device.cl_queue)
    buffer, found = opencl.Buffer(queue.context, 0, 48), np.empty((3, 4), np.float32)
    table.gather_into(buffer, [9, 2], offset=16)
    opencl.enqueue_copy(queue, found, buffer)
    assert np.array_equal(found[1:], values[[9, 2]])
    with pytest.raises(ValueError, match="cannot hold"):
        table.gather_into(buffer, slice(4))
