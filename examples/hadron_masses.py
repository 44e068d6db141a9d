"""The masses of the pion, the rho and the nucleon, from an empty folder.

    python3 hadron_masses.py           # 16^3 x 32, for a GPU; compares with the published masses
    python3 hadron_masses.py --small   # the same steps on a toy lattice, for a CPU

It generates a quenched ensemble at beta 6.0, solves for clover propagators from Gaussian sources,
contracts them at a point sink, and fits the plateaus. Each configuration's correlators are kept
as soon as they are known: run it again to go on, or to repeat the fits.
"""

import os

# The time slices are contracted on all cores at once, so BLAS needs no threads of its own.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import argparse
import itertools
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

import nearside

Array: TypeAlias = NDArray[Any]

BETA, CSW = 6.0, 1.769
KAPPAS = (0.1324, 0.1333)
HADRONS = ("pion", "rho", "nucleon")

# Masses and errors on 16^3 x 32, in lattice units, of Goeckeler et al., hep-lat/9707021. They are
# from a third party's transcription, and not from the paper itself.
PUBLISHED = {
    0.1324: {"pion": (0.5039, 0.0007), "rho": (0.6157, 0.0016), "nucleon": (0.932, 0.004)},
    0.1333: {"pion": (0.4122, 0.0008), "rho": (0.5502, 0.0023), "nucleon": (0.821, 0.005)},
}
# Agreement counts only with relative errors below these.
MAX_ERROR = {"pion": 0.01, "rho": 0.02, "nucleon": 0.03}


@dataclass(frozen=True)
class Setting:
    """Everything that is chosen before the data are seen."""

    length: int
    slices: int
    configurations: int
    thermalization: int  # steps of one heat-bath and four over-relaxation sweeps
    separation: int
    width: float  # of the source
    plateaus: dict[str, tuple[int, int]]  # the first and last slice of each fit


FULL = Setting(16, 32, 200, 1000, 50, 6.0, {"pion": (9, 16), "rho": (9, 16), "nucleon": (9, 14)})
SMALL = Setting(6, 12, 6, 40, 10, 2.0, {"pion": (3, 6), "rho": (3, 6), "nucleon": (2, 4)})


# ---- Contractions

GX, GY, GZ, GT = nearside.GAMMA
G5 = GX @ GY @ GZ @ GT
C_G5 = GY @ GT @ G5  # charge conjugation times gamma_5
PARITY_PLUS, PARITY_MINUS = (np.eye(4) + GT) / 2, (np.eye(4) - GT) / 2


def mesons(S: Array) -> tuple[float, float]:
    """The sum over sites of tr[G5 G S G G5 S^+], for G = G5 and the mean over G = GX, GY, GZ.

    S is one time slice, indexed [sink spin, source spin, sink colour, source colour, site].
    """
    rows = S.reshape(16, -1)
    pairs = (rows @ rows.conj().T).reshape(4, 4, 4, 4)

    def correlator(G: Array) -> float:
        return float(np.einsum("ab,bcad,cd", G5 @ G, pairs, G @ G5).real)

    return correlator(G5), sum(map(correlator, (GX, GY, GZ))) / 3


def nucleon(S: Array) -> Array:
    """The 4 x 4 spin matrix <N Nbar> of N = eps_abc (u_a^T C G5 d_b) u_c, summed over the sites."""
    # The d quark between its two spin matrices: C G5 S (C G5)^+.
    D = (np.kron(C_G5, C_G5.conj()).astype(S.dtype) @ S.reshape(16, -1)).reshape(S.shape)

    def pair(a: int, A: int, b: int, B: int) -> Array:
        return np.asarray(np.einsum("ijx,ikx->jkx", S[:, :, a, A], D[:, :, b, B]))

    total = np.zeros((4, 4), complex)
    cyclic = ((0, 1, 2), (1, 2, 0), (2, 0, 1))
    # Small letters are the sink's colours, and capitals the source's.
    for (a, b, c), (A, B, C) in itertools.product(cyclic, cyclic):
        diquark = pair(a, A, b, B) - pair(b, A, a, B) - pair(a, B, b, A) + pair(b, B, a, A)
        u = S[:, :, c, C]
        total += u @ np.trace(diquark)  # each u quark goes its own way,
        total += u.reshape(4, -1) @ diquark.reshape(4, -1).T  # or the two are exchanged
    return total


def contract_slice(columns: Array) -> tuple[float, ...]:
    """The pion, the rho, and the nucleon of each parity, from the solutions on one time slice."""
    S = np.ascontiguousarray(columns.reshape(4, 3, -1, 4, 3).transpose(3, 0, 4, 1, 2))
    spins = nucleon(S)
    return *mesons(S), np.trace(PARITY_PLUS @ spins).real, np.trace(PARITY_MINUS @ spins).real


def correlators(solutions: Array, source_time: int) -> Array:
    """C[hadron, t] at zero momentum, for t = 0 to T/2 from the source, averaged over both ways."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        C = np.array(list(pool.map(contract_slice, np.moveaxis(solutions, -6, 0)))).T
    C[2:, :source_time] *= -1  # three quarks have crossed the antiperiodic boundary
    pion, rho, plus, minus = np.roll(C, -source_time, axis=1)
    t = np.arange(len(pion) // 2 + 1)
    # Backwards in time the nucleon has the other parity, and reaches T - t across the boundary.
    backward = np.where(t > 0, -1, 1) * minus[-t]
    return np.array([pion[t] + pion[-t], rho[t] + rho[-t], plus[t] + backward]) / 2


# ---- The ensemble


def set_sources(sources: Array, gauge: nearside.Gauge, site: Array, width: float) -> None:
    """Fills sources[spin, colour] with a smeared point of that spin and colour at (t, z, y, x)."""
    t, z, y, x = site
    sources[...] = 0
    sources[:, :, t, z, y, x] = np.eye(12).reshape(4, 3, 4, 3)
    gauge.smear(sources, width, out=sources)


def measure(setting: Setting, count: int, deadline: float, file: Path) -> Array:
    """C[configuration, kappa, hadron, t], of `count` configurations or as many as time allows."""
    chain = repr((BETA, CSW, KAPPAS, setting.length, setting.slices, setting.width))
    chain += repr((setting.thermalization, setting.separation))
    data: list[Array] = []
    if file.exists():
        with np.load(file) as kept:
            if str(kept["chain"]) != chain:
                sys.exit(f"{file} is of another ensemble or source: give another --output")
            data = list(kept["correlators"])
    if len(data) >= count:
        return np.array(data[:count])

    # The chain depends only on its seed, so an earlier run's steps are simply made again.
    lattice = (setting.length,) * 3 + (setting.slices,)
    steps = setting.thermalization + len(data) * setting.separation
    gauge = nearside.Gauge.generate(lattice, BETA, steps)
    solver = nearside.Solver(gauge, KAPPAS[0], CSW, tolerance=1e-8, rhs=12)
    sources, solutions = np.empty((2, 4, 3, *solver.shape), np.complex64)

    while len(data) < count and (len(data) < 2 or time.monotonic() < deadline):
        start = time.monotonic()
        gauge = gauge.heat_bath(BETA, setting.separation)
        solver.set_gauge(gauge)
        # A source that moves makes successive configurations more independent.
        site = np.random.default_rng(len(data)).integers(gauge.box.shape)
        set_sources(sources, gauge, site, setting.width)
        results = []
        for solver.kappa in KAPPAS:
            solver.solve(sources, out=solutions)
            results.append(correlators(solutions, site[0]))
        data.append(np.array(results))
        np.savez(file.with_suffix(".part.npz"), chain=chain, correlators=data)
        file.with_suffix(".part.npz").replace(file)
        print(
            f"configuration {len(data):3}: plaquette {gauge.plaquette:.5f}, "
            f"{max(info.iterations for info in solver.info)} iterations at the lightest mass, "
            f"{time.monotonic() - start:.1f} s",
            flush=True,
        )
    return np.array(data)


# ---- The fits


def effective_masses(C: Array, hadron: str) -> Array:
    """m(t + 1/2) from C(t) / C(t + 1), along the last axis. NaN where C does not fall."""
    ratio = C[..., :-1] / C[..., 1:]
    ratio = np.where(ratio > 1, ratio, np.nan)
    if hadron == "nucleon":
        return np.asarray(np.log(ratio))
    # A meson also comes the other way round the lattice: C is cosh(m (T/2 - t)). Bisect for m.
    to_middle = np.arange(ratio.shape[-1], 0, -1)
    low, high = np.log(ratio), np.arccosh(ratio)
    for _ in range(50):
        m = (low + high) / 2
        too_light = np.cosh(m * to_middle) < ratio * np.cosh(m * (to_middle - 1))
        low, high = np.where(too_light, m, low), np.where(too_light, high, m)
    return np.asarray(m)


def jackknife_error(samples: Array) -> Array:
    """The standard error, from the results of leaving out each configuration in turn."""
    return np.asarray(np.sqrt((len(samples) - 1) * samples.var(axis=0)))


@dataclass(frozen=True)
class Fit:
    """A mass, and the effective masses that it is the plateau of."""

    mass: float
    error: float
    effective: Array
    effective_error: Array


def fit(C: Array, hadron: str, plateau: tuple[int, int]) -> Fit:
    """Fits a constant to the effective masses of C[configuration, t], each weighted by its error.

    The jackknife repeats the whole fit, so the error includes the correlations between slices.
    """
    effective = effective_masses(C.mean(axis=0), hadron)
    samples = effective_masses((C.sum(axis=0) - C) / (len(C) - 1), hadron)
    errors = jackknife_error(samples)
    inside = slice(*plateau)
    weights = errors[inside] ** -2 / np.sum(errors[inside] ** -2)
    error = jackknife_error(samples[:, inside] @ weights)
    return Fit(float(effective[inside] @ weights), float(error), effective, errors)


def warn_of_outliers(C: Array) -> None:
    """A nearly zero mode of the quenched operator shows as a huge pion. None is left out."""
    middle = C[:, -1, HADRONS.index("pion"), -1] / C[:, -1, HADRONS.index("pion"), 0]
    for index in np.flatnonzero(middle > 20 * np.median(middle)):
        print(f"Configuration {index + 1} looks exceptional, and may dominate the errors.")


def tabulate(fits: dict[tuple[float, str], Fit], compares: bool) -> bool:
    """Prints the masses. True if all are finite and, if it compares, agree with the published."""
    is_right = True
    print("\nkappa   hadron   mass             error" + "  published         apart" * compares)
    for (kappa, hadron), ours in fits.items():
        share = ours.error / ours.mass
        line = f"{kappa}  {hadron:7}  {ours.mass:.4f} +- {ours.error:.4f} {share:5.1%}"
        mass, error = PUBLISHED[kappa][hadron]
        apart = (ours.mass - mass) / np.hypot(ours.error, error)
        print(line + f"  {mass:.4f} +- {error:.4f}  {apart:+.1f} sigma" * compares)
        agrees = abs(apart) <= 3 and share < MAX_ERROR[hadron]
        is_right &= bool(agrees if compares else np.isfinite(apart))
    if compares:
        print("All agree" if is_right else "NOT all agree", "within 3 sigma, with small errors.")
    return is_right


def plot(fits: dict[tuple[float, str], Fit], setting: Setting, title: str, file: Path) -> None:
    """The effective masses, with each fit as a band and each published mass as a line."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4.5), layout="constrained")
    panels = figure.subplots(1, len(KAPPAS), sharey=True, squeeze=False)[0]
    for kappa, panel in zip(KAPPAS, panels, strict=True):
        for hadron, colour, marker in zip(HADRONS, ("C0", "C1", "C2"), "os^", strict=True):
            ours = fits[kappa, hadron]
            t = np.arange(len(ours.effective)) + 0.5
            panel.errorbar(
                t, ours.effective, ours.effective_error, fmt=colour + marker, ms=4, label=hadron
            )
            band = ours.mass - ours.error, ours.mass + ours.error
            panel.fill_between(setting.plateaus[hadron], *band, color=colour, alpha=0.35, lw=0)
            published = panel.axhline(PUBLISHED[kappa][hadron][0], color="k", lw=0.8, ls="--")
        published.set_label("published, on $16^3 \\times 32$")
        panel.set(title=f"$\\kappa$ = {kappa}", xlabel="$t / a$", xlim=(0, setting.slices / 2))
    highest = np.nanmax([1.0, *(each.mass for each in fits.values())])
    panels[0].set(ylabel="effective mass $a m$", ylim=(0.3, 1.3 * highest))
    panels[-1].legend(ncols=2, loc="upper right")
    figure.suptitle(title)
    figure.savefig(file, dpi=110)


def main() -> int:
    """Measures, fits, compares and plots."""
    start = time.monotonic()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--small", action="store_true", help="a toy lattice, whose masses differ")
    parser.add_argument("--configurations", type=int, help="at least 2; default 200, or 6")
    parser.add_argument("--minutes", type=float, default=9, help="start no configuration after")
    parser.add_argument("--output", type=Path, default=Path(), help="the folder for the results")
    options = parser.parse_args()
    setting, name = (SMALL, "hadron_masses_small") if options.small else (FULL, "hadron_masses")
    count = setting.configurations if options.configurations is None else options.configurations
    if count < 2:
        parser.error("an error needs at least 2 configurations")
    options.output.mkdir(parents=True, exist_ok=True)

    C = measure(setting, count, start + 60 * options.minutes, options.output / f"{name}.npz")
    warn_of_outliers(C)
    fits = {
        (kappa, hadron): fit(C[:, k, h], hadron, setting.plateaus[hadron])
        for k, kappa in enumerate(KAPPAS)
        for h, hadron in enumerate(HADRONS)
    }
    is_right = tabulate(fits, compares=not options.small)
    title = (
        f"{len(C)} quenched configurations of {setting.length}^3 x {setting.slices}, beta {BETA}"
    )
    print(f"\n{title}; this run took {time.monotonic() - start:.0f} s")
    plot(fits, setting, title, options.output / f"{name}.png")
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
