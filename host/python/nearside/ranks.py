"""MPI ranks, and the boxes of a lattice that they hold."""

import contextlib
import functools
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from ._library import core
from .errors import BadArgumentError, MPIError, UnsupportedError

Comm: TypeAlias = Any
"""An mpi4py.MPI.Intracomm, or None for this process alone."""

Extents: TypeAlias = tuple[int, int, int, int]


class Box(NamedTuple):
    """A block of sites. Both members are (x, y, z, t)."""

    origin: Extents
    extent: Extents

    @property
    def shape(self) -> tuple[int, ...]:
        """(T, Z, Y, X), with which an array on the box begins."""
        return self.extent[::-1]

    @property
    def slices(self) -> tuple[slice, ...]:
        """Cuts the box out of an array on the whole lattice."""
        spans = zip(self.origin, self.extent, strict=True)
        return tuple(slice(first, first + length) for first, length in spans)[::-1]


class Ranks:
    """The library's copy of a communicator, and the device that these ranks use by default."""

    def __init__(self, handle: object) -> None:
        self.handle = handle
        self.default_device: object = None

    @contextlib.contextmanager
    def agreeing(self) -> Iterator[None]:
        """If one rank's arguments are refused, the others fail too instead of waiting for it."""
        try:
            yield
        except Exception:
            core.comm_max(self.handle, 1)
            raise
        if core.comm_max(self.handle, 0):
            raise BadArgumentError("the arguments of another rank were refused")

    def require_same(self, name: str, number: int) -> None:
        """Refuses a number that differs among the ranks."""
        if core.comm_max(self.handle, number) != -core.comm_max(self.handle, -number):
            raise BadArgumentError(f"the ranks differ in {name}")


ALONE = Ranks(None)


def _first_line(version: str) -> str:
    return " ".join(version.strip("\0").partition("\n")[0].split())


def _require_our_mpi(mpi: Any) -> None:
    if not hasattr(core, "mpi_identity"):
        raise UnsupportedError("this build of nearside has no MPI")
    if not mpi.Is_initialized() or mpi.Is_finalized():
        raise MPIError("MPI is not running")
    version, comm_bytes, is_initialized = core.mpi_identity()
    ours, theirs = _first_line(version), _first_line(mpi.Get_library_version())
    if (ours, comm_bytes, is_initialized) != (theirs, mpi._sizeof(mpi.Comm), True):
        built_with = ours if ours != theirs else "another"
        raise MPIError(
            f"mpi4py and nearside use different MPI libraries ({theirs}, and {built_with}): "
            "build both with the same one"
        )


@functools.cache
def _attribute_key(mpi: Any) -> Any:
    return mpi.Comm.Create_keyval()


def ranks_of(comm: Comm) -> Ranks:
    """Collective the first time, after which the communicator carries the result."""
    if comm is None:
        return ALONE
    mpi: Any = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(comm, mpi.Comm):
        raise TypeError(f"comm must be a communicator of mpi4py, not {type(comm).__name__}")
    _require_our_mpi(mpi)
    if not comm or comm.Is_inter():
        raise BadArgumentError("the communicator is null, or an intercommunicator")
    ranks: Ranks | None = comm.Get_attr(_attribute_key(mpi))
    if ranks is None:
        ranks = Ranks(core.comm_from_mpi(mpi._addressof(comm)))
        comm.Set_attr(_attribute_key(mpi), ranks)
    return ranks


def local_box(lattice: Sequence[int], comm: Comm, grid: Sequence[int] | None = None) -> Box:
    """The box of an (X, Y, Z, T) lattice that falls to this rank."""
    return Box(*core.local_box((lattice, grid, ranks_of(comm).handle)))
