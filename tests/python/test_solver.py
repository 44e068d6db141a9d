import numpy as np
import pytest

import nearside
import plain
from plain import CSW, KAPPA, SHAPE, assert_close, random_complex


def test_the_dslash(gauge):
    psi, other = random_complex((2, *SHAPE))
    twist = (0.1, 0.2, 0.3, 0.4)
    dslash = nearside.Dslash(gauge, precision="single", boundary="antiperiodic", twist=twist)
    phases = np.exp(1j * np.array(twist)) * (1, 1, 1, -1)
    assert_close(dslash.apply(psi), plain.dslash(gauge.links, psi, phases), 1e-6)
    adjoint = np.vdot(dslash.apply(other, dagger=True), psi)
    assert adjoint == pytest.approx(np.vdot(other, dslash.apply(psi)), rel=1e-4)


def test_the_operator(gauge, solver):
    psi, other = random_complex((2, *SHAPE))
    assert_close(solver.apply(psi), plain.wilson(gauge.links, psi), 1e-14)
    adjoint = np.vdot(solver.apply(other, dagger=True), psi)
    assert adjoint == pytest.approx(np.vdot(other, solver.apply(psi)), rel=1e-11)


@pytest.mark.parametrize("method", ["cg", "bicgstab", "multigrid"])
def test_each_method(gauge, method):
    settings = nearside.Multigrid(levels=2, block=(2, 2, 2, 3), vectors=4, setup_passes=1)
    solver = nearside.Solver(gauge, KAPPA, CSW, method=method, rhs=4, multigrid=settings)
    b = random_complex(SHAPE)
    assert_close(plain.wilson(gauge.links, solver.solve(b)), b, 2e-12)
    (info,) = solver.info
    assert info.method == method
    assert info.iterations > 0
    assert 0 < info.true_residual <= 1e-12


@pytest.mark.parametrize("leading", [(0,), (1,), (4,), (2, 3)])
def test_any_number_of_sources(solver, leading):
    b = random_complex((*leading, *SHAPE))
    x = solver.solve(b)
    assert len(solver.info) == np.prod(leading)
    np.testing.assert_allclose(solver.apply(x), b, atol=1e-10)


def test_sources_of_any_layout_and_type_are_converted(solver):
    b = np.round(9 * random_complex(SHAPE).real)
    x = solver.solve(b + 0j)
    misaligned = np.frombuffer(b"\0" + (b + 0j).tobytes(), complex, offset=1).reshape(SHAPE)
    layouts = np.asfortranarray(b + 0j), b[::-1].copy()[::-1], misaligned, b.tolist()
    for given in (*layouts, *(b.astype(kind) for kind in ("i1", ">f8", ">c16", "G"))):
        assert np.array_equal(solver.solve(given), x)
    for kind in ("f4", "c8", ">c8"):
        assert solver.solve(b.astype(kind)).dtype == np.complex64
        assert_close(solver.solve(b.astype(kind)), x, 1e-7)


def test_wrong_arrays_are_refused(solver):
    b = random_complex(SHAPE)
    for wrong in (b.ravel(), b.swapaxes(0, 3), b.swapaxes(4, 5), b[..., None], 1):
        with pytest.raises(ValueError, match="must end in"):
            solver.solve(wrong)
    for wrong in (b.astype(str), b.astype(object), None, np.ma.masked_greater(b.real, 0)):
        with pytest.raises(TypeError, match="numbers"):
            solver.solve(wrong)
    for wrong in (b.astype("c8"), b[None], np.asfortranarray(b), np.broadcast_to(b, SHAPE), []):
        with pytest.raises(ValueError, match="out must be"):
            solver.solve(b, out=wrong)
    with pytest.raises(ValueError, match="guess must have shape"):
        solver.solve(b, guess=[b, b])
    with pytest.raises(nearside.BadDataError, match="NaN"):
        solver.solve(b * np.nan)


def test_the_output_may_overlap_the_source(solver):
    given = random_complex((9, *SHAPE))
    x = solver.solve(given[:8])
    for first in (0, 1):
        b = given.copy()
        solver.solve(b[:8], out=b[first : first + 8])
        assert np.array_equal(b[first : first + 8], x)


def test_a_guess_and_a_tolerance(solver):
    b = random_complex(SHAPE)
    rough = solver.solve(b, tolerance=1e-6)
    assert 1e-8 < solver.info[0].true_residual <= 1e-6
    solver.solve(b, guess=rough, tolerance=1e-5)
    assert solver.info[0].iterations == 0


@pytest.mark.parametrize(
    ("option", "error", "words"),
    [
        ({"method": "gmres"}, ValueError, "method must be one of 'auto', 'cg', 'bicgstab'"),
        ({"boundary": 1}, ValueError, "boundary must be one of"),
        ({"kappa": np.complex128(1j)}, TypeError, "kappa must be a real number"),
        ({"kappa": np.complex64(1j)}, TypeError, "kappa must be a real number"),
        ({"kappa": "0.1"}, TypeError, "kappa must be a real number"),
        ({"kappa": np.nan}, nearside.BadArgumentError, "kappa must be finite"),
        ({"tolerance": 0}, ValueError, "tolerance must be above 0"),
        ({"max_iterations": -1}, ValueError, "max_iterations must be from 0"),
        ({"rhs": 65}, ValueError, "64"),
        ({"device": "cpu"}, TypeError, "expected a nearside.Device"),
        ({"gauge": "conf.lime"}, TypeError, "expected a nearside.Gauge"),
    ],
)
def test_wrong_options_are_refused(gauge, option, error, words):
    with pytest.raises(error, match=words):
        nearside.Solver(**{"gauge": gauge, "kappa": KAPPA, **option})


def test_a_failed_solve_leaves_its_last_iterate(gauge):
    solver = nearside.Solver(gauge, KAPPA, CSW, rhs=4, max_iterations=5)
    b, x = random_complex(SHAPE), np.zeros(SHAPE, complex)
    with pytest.raises(nearside.NotConvergedError, match="limit of 5 iterations"):
        solver.solve(b, out=x)
    assert_close(solver.apply(x), b, 0.1)


def test_kappa_and_the_links_can_change(gauge):
    solver = nearside.Solver(gauge, KAPPA, CSW, rhs=4)
    other, b = nearside.Gauge.random(plain.LATTICE, seed=2), random_complex(SHAPE)
    solver.kappa = 0.1
    solver.set_gauge(other)
    with pytest.raises(ValueError, match="kappa"):
        solver.kappa = 0
    with pytest.raises(ValueError, match="4x4x4x4"):
        solver.set_gauge(nearside.Gauge.unit((4, 4, 4, 4)))
    assert solver.kappa == 0.1
    assert_close(plain.wilson(other.links, solver.solve(b), 0.1), b, 2e-12)


def test_propagators_are_the_commands(gauge, solver, program, tmp_path):
    gauge.save(tmp_path / "conf")
    (result,) = program(
        f"solve conf --kappa {KAPPA} --csw {CSW} --rhs 4 --source 1,2,3,5 --save theirs"
    )
    b = plain.point_sources(gauge.box, (1, 2, 3, 5))
    nearside.save_propagator(tmp_path / "ours", gauge, solver.solve(b), b, info="a <b> & c")
    ours, theirs = (nearside.load_propagator(tmp_path / name) for name in ("ours", "theirs"))
    assert np.array_equal(theirs.sources, b.reshape(12, *SHAPE))
    assert np.array_equal(ours.sources, theirs.sources)
    assert_close(ours.solutions, theirs.solutions, 1e-11)
    assert ours.info == "a <b> & c"
    np.testing.assert_allclose(solver.pion_correlator((1, 2, 3, 5)), result["correlator"], 1e-10)


def test_a_wrong_propagator_leaves_no_file(gauge, tmp_path):
    b = plain.point_sources(gauge.box)
    with pytest.raises(ValueError, match="12 solutions"):
        nearside.save_propagator(tmp_path / "p", gauge, b[0], b[0])
    with pytest.raises(ValueError, match="4096"):
        nearside.save_propagator(tmp_path / "p", gauge, b, b, info="long" * 2000)
    assert not list(tmp_path.iterdir())
