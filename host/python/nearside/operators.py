"""The Wilson Dslash, and the solver of the Wilson-clover operator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._fields import Field, apart_from, as_spinors, listed, output_for
from ._library import Resource, core, handle_of, or_default
from .device import Device, device_handle
from .errors import BadArgumentError
from .gauge import Gauge

Boundary: TypeAlias = Literal["periodic", "antiperiodic", "dirichlet"]

GAMMA: Field = np.array(
    [
        [[0, 0, 0, 1j], [0, 0, 1j, 0], [0, -1j, 0, 0], [-1j, 0, 0, 0]],
        [[0, 0, 0, -1], [0, 0, 1, 0], [0, 1, 0, 0], [-1, 0, 0, 0]],
        [[0, 0, 1j, 0], [0, 0, 0, -1j], [-1j, 0, 0, 0], [0, 1j, 0, 0]],
        [[0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 1, 0, 0]],
    ]
)
"""gamma_x, gamma_y, gamma_z and gamma_t in the DeGrand-Rossi basis, which the spinors are in."""
GAMMA.flags.writeable = False


class _Operator(Resource):
    """What acts on spinor fields, `rhs` of them at a time."""

    def __init__(self, gauge: Gauge, rhs: int) -> None:
        handle_of(gauge, Gauge)
        self._ranks, self._box, self._rhs = gauge._ranks, gauge.box, rhs

    @property
    def shape(self) -> tuple[int, ...]:
        """(T, Z, Y, X, 4, 3) of one field, on this rank's box."""
        return (*self._box.shape, 4, 3)

    def _in_batches(
        self, work: Callable[..., None], out: Field | None, **inputs: ArrayLike
    ) -> Field:
        """Calls work(count, output, *inputs) for each batch. The last is filled up with zeros."""
        with self._ranks.agreeing():
            arrays: list[Field] = []
            for name, given in inputs.items():
                arrays.append(
                    as_spinors(name, given, self._box, arrays[0].dtype if arrays else None)
                )
                if arrays[-1].shape != arrays[0].shape:
                    raise BadArgumentError(f"{name} must have shape {arrays[0].shape}")
            result = output_for(arrays[0], out)
            sources = [listed(apart_from(result, array)) for array in arrays]
        results, rhs = listed(result), self._rhs
        self._ranks.require_same("their inputs", len(results) + len(inputs) * 2**40)
        whole = len(results) - len(results) % rhs
        for first in range(0, whole, rhs):
            work(rhs, *(array[first : first + rhs] for array in (results, *sources)))
        if whole < len(results):
            count = len(results) - whole
            padded = np.zeros((1 + len(sources), rhs, *self.shape), result.dtype)
            for batch, source in zip(padded[1:], sources, strict=True):
                batch[:count] = source[whole:]
            try:
                work(count, *padded)
            finally:
                results[whole:] = padded[0, :count]
        return result


class Dslash(_Operator):
    """D psi(x) = sum of (1 - g_mu) U_mu(x) psi(x+mu) + (1 + g_mu) U_mu(x-mu)^+ psi(x-mu)."""

    def __init__(
        self,
        gauge: Gauge,
        *,
        precision: Literal["double", "single", "half"] = "double",
        boundary: Boundary = "periodic",
        twist: Sequence[float] | None = None,
        link_reals: int | None = None,
        rhs: int = 1,
        device: Device | None = None,
    ) -> None:
        """Puts the links on the device. The options are those of `Solver`."""
        super().__init__(gauge, rhs)
        options = (boundary, twist, link_reals or 0, or_default("rhs", rhs))
        on = device_handle(device, self._ranks)
        dslash = core.dslash_create(on, gauge._handle, self._ranks.handle, options, precision)
        self._held = dslash, core.spinor_create(dslash, False), core.spinor_create(dslash, True)

    def apply(self, psi: ArrayLike, *, dagger: bool = False) -> Field:
        """D psi, or D^+ psi, on both parities. It copies to the device and back."""
        held = self._handle
        assert isinstance(held, tuple)
        dslash, even, odd = held

        def hop(count: int, out: Field, source: Field) -> None:
            core.dslash_apply(dslash, even, odd, out, source, dagger)
            core.dslash_apply(dslash, odd, even, out, source, dagger)

        return self._in_batches(hop, None, psi=psi)


@dataclass(frozen=True)
class Multigrid:
    """Multigrid's settings, for experts. None leaves one to be chosen."""

    levels: int | None = None
    block: Sequence[int] | None = None
    """The (x, y, z, t) sites that make one of the second level; `coarse_block` of the third."""
    coarse_block: Sequence[int] | None = None
    vectors: int | None = None
    setup_passes: int | None = None
    smoother_steps: int | None = None

    def _options(self) -> tuple[object, ...]:
        levels, *counts = (
            or_default(name, getattr(self, name))
            for name in ("levels", "vectors", "setup_passes", "smoother_steps")
        )
        return (levels, self.block, self.coarse_block, *counts)


@dataclass(frozen=True)
class SolveInfo:
    """How one source was solved. Its times are an equal share of its batch's, without copies."""

    true_residual: float
    iterations: int
    seconds: float
    setup_seconds: float
    method: str
    precision: str


class Solver(_Operator):
    """Solves M x = b for M = 1 - kappa D - the clover term. The operator stays on the device."""

    info: list[SolveInfo]
    """An entry for each source that the latest `solve` finished."""

    def __init__(
        self,
        gauge: Gauge,
        kappa: float,
        csw: float = 0,
        *,
        method: Literal["auto", "cg", "bicgstab", "multigrid"] = "auto",
        precision: Literal["mixed", "double", "single", "half"] = "mixed",
        tolerance: float = 1e-12,
        max_iterations: int = 10000,
        boundary: Boundary = "antiperiodic",
        twist: Sequence[float] | None = None,
        link_reals: int | None = None,
        rhs: int = 1,
        multigrid: Multigrid | None = None,
        device: Device | None = None,
    ) -> None:
        """Puts the links on the device, and builds the clover term there.

        `precision` is that of the iterations, and `tolerance` bounds |b - M x| / |b| in double.
        `boundary` is that in t, and `twist` adds a phase in radians across each of (x, y, z, t).
        `link_reals` is 18, 12 or 8. `rhs` sources share each pass over the links: give 12 for
        propagators.
        """
        super().__init__(gauge, rhs)
        options = (boundary, twist, link_reals or 0, or_default("rhs", rhs))
        levels = (multigrid or Multigrid())._options()
        limits = (or_default("tolerance", tolerance), or_default("max_iterations", max_iterations))
        where = (device_handle(device, self._ranks), gauge._handle, self._ranks.handle)
        self._held = core.solver_create(
            *where, options, levels, kappa, csw, method, precision, *limits
        )
        self._kappa, self._slices, self.info = kappa, gauge.lattice[3], []

    @property
    def kappa(self) -> float:
        """The hopping parameter. Setting it keeps the kernels, the tuning and the memory."""
        return self._kappa

    @kappa.setter
    def kappa(self, kappa: float) -> None:
        core.solver_set_kappa(self._handle, kappa)
        self._kappa = kappa

    def set_gauge(self, gauge: Gauge) -> None:
        """Changes to another field of the same lattice, far sooner than a new solver would."""
        core.solver_set_gauge(self._handle, handle_of(gauge, Gauge))

    def solve(
        self,
        b: ArrayLike,
        *,
        guess: ArrayLike | None = None,
        tolerance: float | None = None,
        out: Field | None = None,
    ) -> Field:
        """x for a source of shape (T, Z, Y, X, 4, 3), or for any leading axes of sources.

        x is complex64 if b is in single precision, and else complex128. `out` may be `b`. After a
        NotConvergedError it holds the last iterate of the batch that failed.
        """
        solver, goal = self._handle, or_default("tolerance", tolerance)
        info: list[SolveInfo] = []
        self.info = info

        def solve_batch(count: int, x: Field, source: Field, start: Field | None = None) -> None:
            core.solve(solver, x, source, start, goal)
            info.extend(SolveInfo(**core.solve_info(solver, j)) for j in range(count))

        guesses = {} if guess is None else {"guess": guess}
        return self._in_batches(solve_batch, out, b=b, **guesses)

    def apply(self, psi: ArrayLike, *, dagger: bool = False) -> Field:
        """M psi, or M^+ psi, computed in double precision."""
        solver = self._handle

        def multiply(count: int, out: Field, source: Field) -> None:
            core.solver_apply(solver, out, source, dagger)

        return self._in_batches(multiply, None, psi=psi)

    def pion_correlator(self, source: Sequence[int] = (0, 0, 0, 0)) -> NDArray[np.float64]:
        """The sum of |S|^2 over each time slice, for a point at (x, y, z, t), from its slice on.

        It is what `nearside solve` prints, and every rank gets all of it.
        """
        correlator = np.empty(self._slices)
        core.pion_correlator(self._handle, correlator, source)
        return correlator
