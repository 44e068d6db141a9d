"""Gathers rows from a .npy file that is larger than its cache, and adds to them.

The file is a table of embeddings, which it makes in a temporary folder.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

import nearside

ROWS, COLUMNS = 1 << 18, 64  # 64 MiB
CACHE_BYTES = 8 << 20


def main() -> None:
    """Holds each result to numpy's."""
    random = np.random.default_rng(1)
    expected = random.random((ROWS, COLUMNS), np.float32)
    ids = random.integers(ROWS, size=20_000)
    gradients = random.random((len(ids), COLUMNS), np.float32)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.npy")
        np.save(path, expected)
        cache = nearside.Cache(CACHE_BYTES)
        with nearside.open_array(path, "r+", cache=cache) as table:
            np.testing.assert_array_equal(table[0], expected[0])  # This compiles the kernel.
            start = time.perf_counter()
            rows = table[ids]
            seconds = time.perf_counter() - start
            print(
                f"{len(rows)} rows of {table} in {seconds:.3f} s: read "
                f"{cache.info.bytes_read >> 20} MiB through a cache of {cache.info.bytes >> 20} MiB"
            )
            np.testing.assert_array_equal(rows, expected[ids])
            table.scatter_add(ids, gradients)

        np.add.at(expected, ids, gradients)
        np.testing.assert_array_equal(np.load(path), expected)
        print("The rows, and the file after the scatter-add, are those that numpy gives.")


if __name__ == "__main__":
    main()
