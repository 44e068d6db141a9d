"""The contractions and fits of examples/hadron_masses.py."""

import itertools

import numpy as np
import pytest

import hadron_masses as proof
import nearside
import plain
from plain import CSW, KAPPA, assert_close

GAMMA = nearside.GAMMA
G5 = np.diag([1, 1, -1, -1])
EPSILON = np.array([np.linalg.det(np.eye(3)[list(i)]) for i in np.ndindex(3, 3, 3)]).reshape(
    3, 3, 3
)


def test_the_spin_matrices():
    assert np.array_equal(proof.G5, G5)
    charge = proof.C_G5 @ G5
    for gamma in GAMMA:
        assert np.array_equal(charge @ gamma @ np.linalg.inv(charge), -gamma.T)


def test_the_contractions_are_wicks():
    S = plain.random_complex((4, 4, 3, 3, 2))
    sites = [S[..., x].transpose(0, 2, 1, 3) for x in range(2)]

    def meson(gamma):
        """The quark loop has a minus sign, and the source has gamma_t gamma^+ gamma_t."""
        spins = gamma, GAMMA[3] @ gamma.conj().T @ GAMMA[3], G5
        sink, source, g5 = (np.kron(each, np.eye(3)) for each in spins)
        matrices = (site.reshape(12, 12) for site in sites)
        return -sum(np.trace(sink @ s @ source @ g5 @ s.conj().T @ g5) for s in matrices)

    assert proof.mesons(S) == pytest.approx((meson(G5), sum(map(meson, GAMMA[:3])) / 3))

    # N[g] is the sum of u[i, a] d[j, b] u[k, c] times these. The two u quarks pair in two ways.
    N = np.einsum("abc,ij,gk->giajbkc", EPSILON, proof.C_G5, np.eye(4)).reshape(4, 12, 12, 12)
    expected = 0
    for s in (site.reshape(12, 12) for site in sites):
        expected += np.einsum("gude,uU,dD,eE,GUDE->gG", N, s, s, s, N.conj(), optimize=True)
        expected -= np.einsum("gude,uE,dD,eU,GUDE->gG", N, s, s, s, N.conj(), optimize=True)
    assert_close(proof.nucleon(S), expected, 1e-13)


def measured(gauge, site, width):
    solver = nearside.Solver(gauge, KAPPA, CSW, rhs=4)
    sources = np.empty((4, 3, *solver.shape), complex)
    proof.set_sources(sources, gauge, site, width)
    return proof.correlators(solver.solve(sources), site[0])


def test_the_pion_is_the_librarys(gauge, solver):
    solutions = solver.solve(plain.point_sources(gauge.box, (1, 2, 3, 4)))
    pion = solver.pion_correlator((1, 2, 3, 4))
    assert_close(proof.correlators(solutions, 4)[0], (pion[:4] + pion[[0, 5, 4, 3]]) / 2, 1e-11)


def test_a_gauge_transformation_and_a_shift_in_time_change_nothing(gauge):
    g = nearside.Gauge.random(gauge.lattice, seed=7).links[..., 0, :, :]
    links = gauge.links
    moved = [g @ links[..., mu, :, :] @ plain.dagger(plain.ahead(g, mu)) for mu in range(4)]
    other = nearside.Gauge(np.roll(np.stack(moved, axis=4), 4, axis=0))
    expected = measured(gauge, (0, 1, 2, 3), 1.0)
    np.testing.assert_allclose(measured(other, (4, 1, 2, 3), 1.0), expected, rtol=1e-7)


def test_free_quarks_at_rest_add_their_masses():
    """A wall source gives the quarks no momentum, and then each has the energy log(1 + m)."""
    slices, kappa = 48, 0.1
    gauge = nearside.Gauge.unit((4, 4, 4, slices))
    sources = np.zeros((4, 3, *gauge.box.shape, 4, 3))
    sources[:, :, 45] = np.eye(12).reshape(4, 3, 1, 1, 1, 4, 3)
    C = proof.correlators(nearside.Solver(gauge, kappa, CSW, rhs=4).solve(sources), 45)
    assert (C[:, 1:8] > 0).all()
    energy = np.log(1 / (2 * kappa) - 3)
    for correlator, hadron, quarks in zip(C, proof.HADRONS, (2, 2, 3), strict=True):
        masses = proof.effective_masses(correlator, hadron)[1:8]
        np.testing.assert_allclose(masses, quarks * energy, rtol=1e-6)
    # The six colour terms of a quark's 1 / (2 kappa) exp(-E (t + 1)), on 64 sites, in both ways.
    quark = np.exp(-2 * energy) / (2 * kappa)
    assert C[2, 1] == pytest.approx(64 * 6 * 6 * quark**3)


@pytest.mark.parametrize("hadron", ["pion", "nucleon"])
def test_the_fit_finds_a_known_mass_with_an_honest_error(hadron):
    random, t, mass = np.random.default_rng(3), np.arange(17), 0.45
    exact = np.exp(-mass * t) + (hadron == "pion") * np.exp(-mass * (32 - t)) + np.exp(-1.5 * t)
    pulls = []
    for _ in range(200):
        noise = 1 + np.cumsum(0.05 * random.normal(size=(50, 17)), axis=1)
        fit = proof.fit(exact * noise, hadron, (9, 16))
        pulls.append((fit.mass - mass) / fit.error)
    assert abs(np.mean(pulls)) < 0.25
    assert 0.85 < np.std(pulls) < 1.2


def test_the_verdict_can_fail(capsys):
    def verdict(shift, error=0.003):
        fits = {
            (kappa, hadron): proof.Fit(proof.PUBLISHED[kappa][hadron][0] + shift, error, [], [])
            for kappa, hadron in itertools.product(proof.KAPPAS, proof.HADRONS)
        }
        return proof.tabulate(fits, compares=True)

    assert verdict(0.009)
    assert not verdict(0.0095)
    assert not verdict(np.nan)
    assert not verdict(0, error=0.0045)


def test_a_run_goes_on_from_what_it_kept(tmp_path):
    setting = proof.Setting(4, 6, 3, 2, 1, 1.0, {})
    whole = proof.measure(setting, 3, np.inf, tmp_path / "whole.npz")
    assert len(proof.measure(setting, 3, 0, tmp_path / "parts.npz")) == 2
    assert_close(proof.measure(setting, 3, np.inf, tmp_path / "parts.npz"), whole, 1e-6)
    with pytest.raises(SystemExit, match="another ensemble"):
        proof.measure(proof.SMALL, 3, np.inf, tmp_path / "parts.npz")
