"""Loads the binding, and holds its handles."""

import ctypes
import importlib
import os
import signal
import sys
from typing import Any, Self, TypeAlias

from .errors import BadArgumentError

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def _load() -> Any:
    """Imports the binding, and takes back the signals that MPI's UCX claims as it is loaded."""
    sigaction = ctypes.CDLL(None).sigaction
    # Each action is only handed back, so all that matters is that it fits.
    actions = {number: (ctypes.c_uint64 * 128)() for number in range(1, signal.SIGSYS + 1)}
    for number, action in actions.items():
        sigaction(number, None, action)
    try:
        return importlib.import_module("._core", __package__)
    finally:
        for number, action in actions.items():
            sigaction(number, action, None)


core = _load()


class Resource:
    """An object of the library's. It is released once nothing needs it any more."""

    _held: object = None

    @property
    def _handle(self) -> object:
        if self._held is None:
            raise BadArgumentError(f"the {type(self).__name__} is closed")
        return self._held

    def close(self) -> None:
        """Lets go of it now, as leaving a `with` block does. What was made from it still works."""
        self._held = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()


def handle_of(value: object, kind: type[Resource]) -> object:
    """The handle of an argument that must be of that class."""
    if not isinstance(value, kind):
        raise TypeError(f"expected a nearside.{kind.__name__}, not {type(value).__name__}")
    return value._handle


def address_of(value: Any, kind: str) -> int:
    """The OpenCL handle of an argument that must be of that class of PyOpenCL's."""
    if not isinstance(value, getattr(sys.modules.get("pyopencl"), kind, ())):
        raise TypeError(f"expected a pyopencl.{kind}, not {type(value).__name__}")
    return int(value.int_ptr)


def or_default(name: str, value: float | None) -> float:
    """The library reads 0 as its default. Here that is None, and 0 is a mistake."""
    if value == 0:
        raise BadArgumentError(f"{name} must be above 0")
    return 0 if value is None else value
