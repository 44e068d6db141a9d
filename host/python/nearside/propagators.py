"""Propagators in USQCD's file format, as `nearside solve --save` writes them."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._fields import Field, as_spinors, listed
from ._library import Path, core, handle_of
from .errors import BadArgumentError, UnsupportedError
from .gauge import Gauge
from .ranks import Box, Comm, ranks_of

_COLUMNS = [(spin, colour) for spin in range(4) for colour in range(3)]


class Propagator(NamedTuple):
    """Both arrays are (12, T, Z, Y, X, 4, 3). The source's spin and colour make 3 spin + colour."""

    solutions: Field
    sources: Field
    info: str
    """The file's text about the operator and the source."""
    box: Box


def save_propagator(
    path: Path,
    gauge: Gauge,
    solutions: ArrayLike,
    sources: ArrayLike,
    *,
    info: str | None = None,
    single_precision: bool = False,
) -> None:
    """Writes twelve solutions and their sources, whole or not at all, on the lattice of `gauge`."""
    handle_of(gauge, Gauge)
    with gauge._ranks.agreeing():
        x = as_spinors("solutions", solutions, gauge.box)
        b = as_spinors("sources", sources, gauge.box)
        if x.shape != b.shape or x.shape[:-6] not in ((12,), (4, 3)):
            raise BadArgumentError(
                "a propagator has 12 solutions and 12 sources, or (4, 3) of each"
            )
        dtype = np.result_type(x, b)
        x, b = listed(x.astype(dtype, copy=False)), listed(b.astype(dtype, copy=False))
    lattice = (gauge.lattice, gauge.grid, gauge._ranks.handle)
    file = core.propagator_create(lattice, os.fsencode(path), info, single_precision)
    try:
        for column, label in enumerate(_COLUMNS):
            core.propagator_append(file, *label, x[column], b[column])
        core.propagator_commit(file)
    finally:
        del file  # A traceback would keep it, and with it the unfinished file.


def load_propagator(
    path: Path, *, comm: Comm = None, grid: Sequence[int] | None = None
) -> Propagator:
    """Reads a file of twelve pairs, and checks their checksums. Each rank gets its own box."""
    ranks = ranks_of(comm)
    reader = core.propagator_open((None, grid, ranks.handle), os.fsencode(path))
    file = core.propagator_info(reader)
    if file["pairs"] != len(_COLUMNS):
        raise UnsupportedError(f"{os.fsdecode(path)} holds {file['pairs']} solutions, not 12")
    box = Box(*file["local"])
    with ranks.agreeing():
        x, b = (np.empty((12, *box.shape, 4, 3), np.complex128) for _ in range(2))
    for column, label in enumerate(_COLUMNS):
        core.propagator_read(reader, *label, x[column], b[column])
    return Propagator(x, b, file["info"] or "", box)
