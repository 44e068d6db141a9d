"""The module as a guest in Python's process: lifetimes, threads and signals."""

import gc
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import nearside
import plain
from plain import CSW, KAPPA, LATTICE, SHAPE, random_complex


def test_importing_takes_no_signal():
    masks = plain.run_python("""
import numpy, signal
# This leaves out the two signals that the C library keeps for its threads.
valid = sum(1 << (number - 1) for number in signal.valid_signals())
def masks():
    lines = [line for line in open("/proc/self/status") if line.startswith(("SigCgt", "SigIgn"))]
    return [int(line.split()[1], 16) & valid for line in lines]
print(masks())
import nearside
print(masks())
""").splitlines()
    assert masks[0] == masks[1]


def test_objects_keep_what_they_need_and_give_it_back():
    whole = nearside.Device()
    gauge = nearside.Gauge.random(LATTICE)
    nearside.Solver(gauge, KAPPA, CSW, rhs=4, device=whole).close()
    idle = whole.bytes_in_use
    solver = nearside.Solver(gauge, KAPPA, CSW, rhs=4, device=whole)
    assert whole.bytes_in_use > idle
    del solver
    assert whole.bytes_in_use == idle

    with whole, gauge:
        solver, links = nearside.Solver(gauge, KAPPA, CSW, rhs=4, device=whole), gauge.links
    with pytest.raises(ValueError, match="the Gauge is closed"):
        nearside.Solver(gauge, KAPPA)
    del whole, gauge
    gc.collect()
    b = random_complex(SHAPE)
    plain.assert_close(plain.wilson(links, solver.solve(b)), b, 2e-12)


def test_threads_take_turns_on_a_solver(solver):
    b = random_complex((8, *SHAPE))
    with ThreadPoolExecutor(4) as pool:
        x = np.array(list(pool.map(solver.solve, b)))
    plain.assert_close(solver.apply(x), b, 2e-12)


def test_ctrl_c_stops_a_solve_while_other_threads_run():
    """The timer's thread can send the signal only if the solve has released the GIL."""
    gauge = nearside.Gauge.random((4, 4, 4, 96))
    solver = nearside.Solver(gauge, KAPPA, CSW, rhs=4, method="cg", max_iterations=10**5)
    b = random_complex(solver.shape)
    x = solver.solve(b)
    solver.kappa = 0.5  # far beyond the critical one: the solve would run to its limit
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with (
        nearside.Region(counters=["launches"], energy=False) as region,
        pytest.raises(KeyboardInterrupt),
    ):
        solver.solve(b)
    signal.signal(signal.SIGINT, before)
    assert region.figures["launches"].value < 10**5
    solver.kappa = KAPPA
    assert np.array_equal(solver.solve(b), x)


def test_a_handlers_own_exception_and_calls(gauge):
    def handler(number, frame):
        raise TimeoutError(nearside.Gauge(gauge.links).lattice)

    before = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    with pytest.raises(TimeoutError, match="4, 4, 4, 6"):
        gauge.smear(np.ones(SHAPE), 1, 2**32 - 1)
    signal.signal(signal.SIGALRM, before)
