"""The tests' own operators in numpy, and what else they share."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import nearside

# The lattice of tests/lattice/test_host_calls.c, so that some kernels are shared.
LATTICE = (4, 4, 4, 6)
SHAPE = (6, 4, 4, 4, 4, 3)
KAPPA, CSW = 0.15, 1.1

# Of milc_l4448.milc at kappa 0.125 and csw 1.2, by a sparse-matrix solver written apart from ours.
CLOVER_CORRELATOR = [
    *(1.61096954668869e01, 1.12195530221659e00, 1.94460680288449e-01, 4.58174589691980e-02),
    *(1.99023769674856e-02, 3.61210983058532e-02, 1.60620026586441e-01, 1.01975788728106e00),
]


def sample(name):
    if not os.environ.get("NEARSIDE_SAMPLES"):
        pytest.skip("NEARSIDE_SAMPLES does not name a folder of sample files")
    return Path(os.environ["NEARSIDE_SAMPLES"], name)


def random_complex(shape, seed=1):
    return np.random.default_rng(seed).normal(size=(*shape, 2)) @ [1, 1j]


def assert_close(found, expected, tolerance):
    assert np.shape(found) == np.shape(expected)
    assert np.linalg.norm(found - expected) < tolerance * np.linalg.norm(expected)


def run_python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def point_sources(box, at=(0, 0, 0, 0)):
    """b[spin, colour], on the box of a rank."""
    b = np.zeros((4, 3, *box.shape, 4, 3), complex)
    x, y, z, t = local = np.subtract(at, box.origin)
    if (local >= 0).all() and (local < box.extent).all():
        b[:, :, t, z, y, x] = np.eye(12).reshape(4, 3, 4, 3)
    return b


def dagger(matrices):
    return matrices.conj().swapaxes(-1, -2)


def ahead(field, mu, steps=1):
    return np.roll(field, -steps, axis=3 - mu)


def hops(links, psi, mu):
    """U(x) psi(x + mu), and U(x - mu)^+ psi(x - mu)."""
    u = links[..., mu, :, :]
    return ahead(psi, mu) @ u.swapaxes(-1, -2), ahead(psi @ u.conj(), mu, -1)


def dslash(links, psi, phases=(1, 1, 1, 1)):
    links = links.copy()
    total = 0
    for mu, gamma in enumerate(nearside.GAMMA):
        np.moveaxis(links, 3 - mu, 0)[-1, ..., mu, :, :] *= phases[mu]
        forward, backward = hops(links, psi, mu)
        total = total + (np.eye(4) - gamma) @ forward + (np.eye(4) + gamma) @ backward
    return total


def path_product(links, steps):
    """Along a path from each site. A step is an axis, and +1 or -1."""
    product = np.eye(3)
    for mu, sign in reversed(steps):
        u = links[..., mu, :, :]
        product = np.broadcast_to(product, u.shape)
        product = u @ ahead(product, mu) if sign > 0 else ahead(dagger(u) @ product, mu, -1)
    return product


def wilson(links, psi, kappa=KAPPA, csw=CSW):
    """M psi, antiperiodic in t."""
    total = psi - kappa * dslash(links, psi, (1, 1, 1, -1))
    for mu, nu in itertools.combinations(range(4), 2):
        loop = [(mu, 1), (nu, 1), (mu, -1), (nu, -1)]
        leaves = sum(path_product(links, loop[i:] + loop[:i]) for i in range(4))
        spins = nearside.GAMMA[mu] @ nearside.GAMMA[nu]
        total -= kappa * csw / 8 * spins @ psi @ (leaves - dagger(leaves)).swapaxes(-1, -2)
    return total
