"""SU(3) gauge fields."""

import os
import warnings
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ._fields import Field, as_complex, as_spinors, listed, output_for
from ._library import Path, Resource, core, or_default
from .device import Device, device_handle
from .errors import BadArgumentError
from .ranks import Box, Comm, Extents, Ranks, local_box, ranks_of


class Gauge(Resource):
    """A gauge field on the host, which never changes.

    With `comm`, each rank holds a box of it, arrays are of that box, and all calls on it and on
    what is made from it are collective. `grid` is the number of ranks along (x, y, z, t).
    """

    lattice: Extents
    """(X, Y, Z, T) of the whole lattice."""
    grid: Extents
    box: Box
    """The part that this rank holds."""
    plaquette: float
    """The mean of Re tr / 3, as `link_trace` is of the links."""
    link_trace: float
    seed: int = 1
    step: int = 0
    """The steps of `heat_bath` that led to it, on the chain of `seed`."""

    def __init__(
        self,
        links: ArrayLike,
        *,
        lattice: Sequence[int] | None = None,
        comm: Comm = None,
        grid: Sequence[int] | None = None,
    ) -> None:
        """Copies links of shape (T, Z, Y, X, 4, 3, 3). Several ranks must name the `lattice`."""
        ranks = ranks_of(comm)
        with ranks.agreeing():
            array = as_complex("links", links)
            if array.shape[4:] != (4, 3, 3):
                raise BadArgumentError(f"links has shape {array.shape}, not (T, Z, Y, X, 4, 3, 3)")
            lattice = array.shape[3::-1] if lattice is None else lattice
            box = local_box(lattice, comm, grid)
            if array.shape[:4] != box.shape:
                raise BadArgumentError(
                    f"links has (T, Z, Y, X) = {array.shape[:4]}, but this rank's box of the "
                    f"lattice {tuple(lattice)} has {box.shape}"
                )
        self._take(core.gauge_from((lattice, grid, ranks.handle), array), ranks)

    def _take(self, handle: object, ranks: Ranks) -> None:
        info = core.gauge_info(handle)
        self._held, self._ranks = handle, ranks
        self.lattice, self.grid, self.box = info["extent"], info["grid"], Box(*info["local"])
        self.plaquette, self.link_trace = info["plaquette"], info["link_trace"]

    @classmethod
    def _adopt(cls, handle: object, ranks: Ranks) -> "Gauge":
        gauge = cls.__new__(cls)
        gauge._take(handle, ranks)
        return gauge

    @classmethod
    def load(
        cls,
        path: Path,
        *,
        comm: Comm = None,
        grid: Sequence[int] | None = None,
        lattice: Sequence[int] | None = None,
        verify: bool = True,
    ) -> "Gauge":
        """Reads and checks an ILDG, SciDAC, NERSC, MILC or openQCD file.

        `lattice` is for a file that states no extents. Without `verify`, a wrong checksum,
        plaquette or link trace is let through.
        """
        ranks = ranks_of(comm)
        handle = core.gauge_load((lattice, grid, ranks.handle), os.fsencode(path), not verify)
        if core.gauge_info(handle)["boundary_sign_unchecked"]:
            warnings.warn(
                f"{os.fsdecode(path)} has two rows a link and an antiperiodic boundary: if its "
                "links include that sign, their third rows are wrong",
                stacklevel=2,
            )
        return cls._adopt(handle, ranks)

    @classmethod
    def unit(
        cls, lattice: Sequence[int], *, comm: Comm = None, grid: Sequence[int] | None = None
    ) -> "Gauge":
        """Unit links on an (X, Y, Z, T) lattice."""
        ranks = ranks_of(comm)
        return cls._adopt(core.gauge_unit((lattice, grid, ranks.handle)), ranks)

    @classmethod
    def random(
        cls,
        lattice: Sequence[int],
        seed: int = 1,
        *,
        comm: Comm = None,
        grid: Sequence[int] | None = None,
    ) -> "Gauge":
        """Haar-distributed links, which depend only on the seed and the site."""
        ranks = ranks_of(comm)
        return cls._adopt(core.gauge_random((lattice, grid, ranks.handle), seed), ranks)

    @classmethod
    def generate(
        cls,
        lattice: Sequence[int],
        beta: float,
        steps: int = 300,
        *,
        seed: int = 1,
        device: Device | None = None,
        comm: Comm = None,
        grid: Sequence[int] | None = None,
    ) -> "Gauge":
        """A quenched field, `steps` of `heat_bath` away from unit links."""
        start = cls.unit(lattice, comm=comm, grid=grid)
        return start.heat_bath(beta, steps, seed=seed, device=device)

    def heat_bath(
        self,
        beta: float,
        steps: int = 50,
        *,
        seed: int | None = None,
        steps_done: int | None = None,
        overrelaxations: int = 4,
        device: Device | None = None,
    ) -> "Gauge":
        """The field that the Wilson action's Markov chain reaches after `steps` more.

        A step is one sweep of the heat bath and some of over-relaxation. The chain goes on from
        this field's `seed` and `step`. A file keeps neither, so give `seed` and `steps_done` to go
        on from one, or random numbers are used again.
        """
        seed = self.seed if seed is None else seed
        done = self.step if steps_done is None else steps_done
        chain = (beta, seed, done, or_default("steps", steps), overrelaxations)
        on = device_handle(device, self._ranks)
        handle = core.heat_bath(on, self._handle, self._ranks.handle, *chain)
        result = self._adopt(handle, self._ranks)
        result.seed, result.step = seed, done + steps
        return result

    @property
    def links(self) -> Field:
        """A read-only copy, indexed [t, z, y, x, mu, row, column] with mu = x, y, z, t."""
        with self._ranks.agreeing():
            links = np.empty((*self.box.shape, 4, 3, 3), np.complex128)
        core.gauge_copy_to(self._handle, links)
        links.flags.writeable = False
        return links

    def save(
        self,
        path: Path,
        *,
        format: Literal["ildg", "nersc"] | None = None,
        single_precision: bool = False,
        label: str | None = None,
    ) -> None:
        """Writes a file, which appears whole or not at all: NERSC for *.nersc, else ILDG."""
        name = os.fsencode(path)
        format = format or ("nersc" if name.endswith(b".nersc") else "ildg")
        core.gauge_save(self._handle, name, format, single_precision, label)

    def smear(
        self, psi: ArrayLike, width: float, steps: int | None = None, *, out: Field | None = None
    ) -> Field:
        """(1 + width^2 / (4 steps) L)^steps psi, with the spatial covariant Laplacian L.

        On unit links a point becomes nearly exp(-r^2 / width^2). `steps` defaults to 2 width^2.
        """
        with self._ranks.agreeing():
            source = as_spinors("psi", psi, self.box)
            result = output_for(source, out)
            np.copyto(result, source)
        count = len(listed(result))
        self._ranks.require_same("the number of fields", count)
        if count:
            core.smear(self._handle, result, count, width, or_default("steps", steps))
        return result

    def __repr__(self) -> str:
        return f"<nearside.Gauge {'x'.join(map(str, self.lattice))}, plaquette {self.plaquette:g}>"
