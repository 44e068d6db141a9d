"""Runs alone and, with mpi4py, under mpiexec. A rank that fails alone would leave the others
waiting, so pytest needs -x, under `python -m mpi4py`."""

import os
import signal
import threading

import numpy as np
import pytest

import nearside
import plain


@pytest.fixture(scope="module")
def comm():
    if not os.environ.get("NEARSIDE_TEST_RANKS"):
        return None
    from mpi4py import MPI

    assert MPI.COMM_WORLD.size == int(os.environ["NEARSIDE_TEST_RANKS"])
    return MPI.COMM_WORLD


@pytest.fixture
def ranks(comm):
    if comm is None:
        pytest.skip("it needs several ranks")
    return comm


def test_the_clover_correlator(comm):
    gauge = nearside.Gauge.load(plain.sample("gauge/milc_l4448.milc"), comm=comm)
    solver = nearside.Solver(gauge, kappa=0.125, csw=1.2, rhs=12)
    x = solver.solve(plain.point_sources(gauge.box))
    correlator = np.zeros(8)
    correlator[gauge.box.slices[0]] = np.einsum("sctzyxab->t", abs(x) ** 2)
    for found in (comm.allreduce(correlator) if comm else correlator, solver.pion_correlator()):
        print("largest relative difference:", abs(found / plain.CLOVER_CORRELATOR - 1).max())
        np.testing.assert_allclose(found, plain.CLOVER_CORRELATOR, rtol=1e-9)


def test_what_is_no_communicator_is_refused():
    with pytest.raises(TypeError, match="communicator of mpi4py"):
        nearside.Gauge.unit((4, 4, 4, 4), comm=0)


def test_each_rank_has_its_box(ranks, tmp_path):
    whole, grid = nearside.Gauge.random((4, 8, 2, 6)), (1, ranks.size, 1, 1)
    box = nearside.local_box(whole.lattice, ranks, grid)
    assert box.origin == (0, ranks.rank * 8 // ranks.size, 0, 0)
    own = ranks.Dup()
    gauge = nearside.Gauge(whole.links[box.slices], lattice=whole.lattice, comm=own, grid=grid)
    own.Free()
    assert gauge.plaquette == pytest.approx(whole.plaquette, abs=1e-15)

    path = ranks.bcast(tmp_path) / "propagator"
    x = plain.random_complex((12, *whole.box.shape, 4, 3))
    nearside.save_propagator(path, gauge, x[:, *box.slices], 2 * x[:, *box.slices])
    assert np.array_equal(nearside.load_propagator(path).solutions, x)
    part = nearside.load_propagator(path, comm=ranks)
    assert np.array_equal(part.sources, 2 * x[:, *part.box.slices])


def test_one_ranks_mistake_or_ctrl_c_stops_all(ranks):
    gauge = nearside.Gauge.unit((4, 4, 4, 8), comm=ranks)
    psi = np.ones((*gauge.box.shape, 4, 3))
    with pytest.raises(ValueError, match="must end in" if ranks.rank else "another rank"):
        gauge.smear(psi[: 1 if ranks.rank else None], 1)
    with pytest.raises(ValueError, match="ranks differ"):
        gauge.smear([psi] * (1 + ranks.rank), 1)
    if ranks.rank == 1:
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        gauge.smear(psi, 1, 2**32 - 1)
    with pytest.raises(ValueError, match="null"):
        nearside.Gauge.unit((4, 4, 4, 8), comm=type(ranks)())
