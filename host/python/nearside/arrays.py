"""Rows of .npy files that are larger than memory, through a page cache on the device."""

import ast
import math
import os
import weakref
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._library import Path, Resource, address_of, core, handle_of, or_default
from .device import Device, device_handle
from .errors import BadArgumentError, UnsupportedError
from .ranks import ALONE

Rows: TypeAlias = ArrayLike | slice


@dataclass(frozen=True)
class CacheInfo:
    """A cache's size, and its totals since it was made."""

    bytes: int
    page_bytes: int
    bytes_read: int
    bytes_written: int
    evictions: int


class Cache(Resource):
    """A page cache in a device's memory, which any number of arrays can share."""

    def __init__(
        self,
        bytes: int | None = None,
        *,
        page_bytes: int | None = None,
        device: Device | None = None,
    ) -> None:
        """The defaults are 256 MiB, or a quarter of the device's memory, and pages of 4 KiB."""
        sizes = or_default("bytes", bytes), or_default("page_bytes", page_bytes)
        self._held = core.cache_create(device_handle(device, ALONE), *sizes)

    @property
    def info(self) -> CacheInfo:
        """Its size and its traffic."""
        return CacheInfo(**core.cache_info(self._handle))


def _dtype_of(descr: bytes) -> np.dtype[Any]:
    """numpy writes a header in Latin-1 if it can, and else in UTF-8."""
    try:
        text = descr.decode()
    except UnicodeDecodeError:
        text = descr.decode("latin-1")
    fields = ast.literal_eval(text) if text.startswith("[") else text
    return np.dtype(np.lib.format.descr_to_dtype(fields))


class PagedArray(Resource):
    """A .npy file from `open_array`. Indexing its first axis gives a numpy array."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __init__(self, path: Path, mode: Literal["r", "r+"], cache: Cache) -> None:
        array = core.array_open(handle_of(cache, Cache), os.fsencode(path), mode)
        info = core.array_info(array)
        self.shape, self.dtype = tuple(info["shape"]), _dtype_of(info["descr"])
        if not self.shape or self.dtype.itemsize * math.prod(self.shape[1:]) != info["row_bytes"]:
            raise UnsupportedError(f"{os.fsdecode(path)} has no rows: its shape is {self.shape}")
        self._held, self._cache = array, cache
        # What was added reaches the file even if the array is never closed.
        self._last_flush = weakref.finalize(self, core.array_flush, array)

    def __len__(self) -> int:
        return self.shape[0]

    def _indices(self, rows: Rows) -> NDArray[np.int64]:
        """Row numbers from 0, in the shape that numpy would give them."""
        length = len(self)
        if isinstance(rows, slice):
            return np.arange(*rows.indices(length), dtype=np.int64)
        if isinstance(rows, tuple):
            raise IndexError("only the first axis can be indexed: write array[rows][:, columns]")
        given = np.asarray(rows)
        if given.dtype == bool and given.shape == (length,):
            return np.flatnonzero(given).astype(np.int64)
        if given.size == 0:
            return given.astype(np.int64)
        if given.dtype.kind not in "iu" or np.ma.is_masked(rows):
            raise IndexError(f"rows are chosen by integers, a slice or a mask of length {length}")
        low, high = int(given.min()), int(given.max())
        if low < -length or high >= length:
            worst = high if high >= length else low
            raise IndexError(f"index {worst} is out of bounds for {length} rows")
        indices = np.asarray(given, np.int64, order="C")
        return np.where(indices < 0, indices + length, indices) if low < 0 else indices

    def __getitem__(self, rows: Rows) -> NDArray[Any]:
        """The rows that integers, a slice or a mask choose, as numpy would give them."""
        indices = self._indices(rows)
        values = np.empty((*indices.shape, *self.shape[1:]), self.dtype)
        if values.nbytes:
            core.array_gather(self._handle, indices.ravel(), values.reshape(-1).view(np.uint8))
        return values[()]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise BadArgumentError("a paged array cannot be seen without a copy")
        return np.asarray(self[:], dtype)

    def gather_into(self, buffer: Any, rows: Rows, *, offset: int = 0) -> None:
        """Puts the rows in a pyopencl.Buffer of the cache's device, from byte `offset` on."""
        memory = address_of(buffer, "MemoryObjectHolder")
        core.array_gather_buffer(self._handle, self._indices(rows).ravel(), memory, offset)

    def scatter_add(self, rows: Rows, values: ArrayLike) -> None:
        """As numpy.add.at(array, rows, values): a repeated row gets each of its values in turn."""
        indices, given = self._indices(rows), np.asarray(values)
        are_integers = given.dtype.kind in "iu" and self.dtype.kind in "iu"
        added = given.astype(
            self.dtype, casting="unsafe" if are_integers else "same_kind", copy=False
        )
        if are_integers and (added != given).any():
            raise BadArgumentError(f"the values do not fit {self.dtype}")
        added = np.ascontiguousarray(np.broadcast_to(added, (*indices.shape, *self.shape[1:])))
        core.array_scatter_add(self._handle, indices.ravel(), added.reshape(-1).view(np.uint8))

    def flush(self) -> None:
        """Returns when all that was added is on disk."""
        core.array_flush(self._handle)

    def close(self) -> None:
        """Flushes it and lets go of it. If the flush fails, it stays open."""
        if self._held is not None:
            self.flush()
            self._last_flush.detach()
            del self._cache
        super().close()

    def __repr__(self) -> str:
        return f"<nearside.PagedArray {self.shape} of {self.dtype}>"


_default_cache: weakref.WeakSet[Cache] = weakref.WeakSet()


def open_array(
    path: Path, mode: Literal["r", "r+"] = "r", *, cache: Cache | None = None
) -> PagedArray:
    """Opens a file from numpy.save(), to read or with "r+" also to add to.

    Arrays without a `cache` share one on the default device, for as long as any of them is open.
    """
    if cache is None:
        cache = next(iter(_default_cache), None) or Cache()
        _default_cache.add(cache)
    return PagedArray(path, mode, cache)
