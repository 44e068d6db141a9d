"""Turns the user's arrays into what the library reads: contiguous, complex, of the right shape."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .errors import BadArgumentError
from .ranks import Box

Field: TypeAlias = NDArray[np.complexfloating[Any, Any]]


def as_complex(name: str, given: ArrayLike, dtype: DTypeLike | None = None) -> Field:
    """Single precision stays single and the rest becomes double. It copies only if it must."""
    array = np.asarray(given)
    if array.dtype.kind not in "biufc" or np.ma.is_masked(given):
        raise TypeError(f"{name} must hold unmasked numbers; its type is {array.dtype}")
    if dtype is None:
        dtype = np.complex64 if array.dtype.char in "fF" else np.complex128
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"])


def as_spinors(name: str, given: ArrayLike, box: Box, dtype: DTypeLike | None = None) -> Field:
    """One spinor field on the box, or any leading axes of them."""
    array = as_complex(name, given, dtype)
    shape = (*box.shape, 4, 3)
    if array.shape[-6:] != shape:
        raise BadArgumentError(
            f"{name} has shape {array.shape}, which must end in (T, Z, Y, X, 4, 3) = {shape}"
        )
    return array


def listed(spinors: Field) -> Field:
    """A view with exactly one leading axis."""
    return spinors.reshape(-1, *spinors.shape[-6:])


def output_for(source: Field, out: Field | None) -> Field:
    """A new array like `source`, or `out` if the library can write to it as it is."""
    if out is None:
        return np.empty_like(source)
    if not isinstance(out, np.ndarray) or (out.shape, out.dtype) != (source.shape, source.dtype):
        raise BadArgumentError(f"out must be an array of shape {source.shape} and {source.dtype}")
    if not out.flags.carray:
        raise BadArgumentError("out must be writable, aligned and C-contiguous")
    return np.asarray(out)


def apart_from(out: Field, source: Field) -> Field:
    """The library lets an input be the output, but not overlap it otherwise."""
    overlaps = np.may_share_memory(out, source) and out.ctypes.data != source.ctypes.data
    return source.copy() if overlaps else source
