import json
import os
import subprocess

import pytest

import nearside
from plain import CSW, KAPPA, LATTICE


@pytest.fixture(scope="session")
def gauge():
    return nearside.Gauge.random(LATTICE, seed=1)


@pytest.fixture(scope="session")
def solver(gauge):
    return nearside.Solver(gauge, KAPPA, CSW, rhs=4)


@pytest.fixture
def program(tmp_path):
    """Runs a command of the nearside program in the test's folder, and gives its results."""
    if "NEARSIDE_PROGRAM" not in os.environ:
        pytest.skip("NEARSIDE_PROGRAM does not name the program")

    def run(line):
        command = [os.environ["NEARSIDE_PROGRAM"], *line.split(), "--json"]
        done = subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE)
        return json.loads(done.stdout)["results"]

    return run


@pytest.fixture
def opencl():
    return pytest.importorskip("pyopencl")
