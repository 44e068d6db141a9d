"""Lattice QCD solvers and paged arrays on any OpenCL device.

    gauge = nearside.Gauge.load("conf.lime")
    x = nearside.Solver(gauge, kappa=0.125, csw=1.2).solve(b)
    rows = nearside.open_array("table.npy")[ids]

Extents and coordinates are given as (x, y, z, t), and arrays are indexed [t, z, y, x].
"""

from ._library import core as _binding
from .arrays import Cache, CacheInfo, PagedArray, open_array
from .device import Device, DeviceInfo, devices
from .errors import (
    BadArgumentError,
    BadDataError,
    DeviceError,
    Error,
    FileError,
    MPIError,
    NoDeviceError,
    NotConvergedError,
    OutOfMemoryError,
    UnsupportedError,
)
from .gauge import Gauge
from .measure import Figure, Region, trace
from .operators import GAMMA, Dslash, Multigrid, SolveInfo, Solver
from .propagators import Propagator, load_propagator, save_propagator
from .ranks import Box, local_box

__version__: str = _binding.version

__all__ = [
    "GAMMA",
    "BadArgumentError",
    "BadDataError",
    "Box",
    "Cache",
    "CacheInfo",
    "Device",
    "DeviceError",
    "DeviceInfo",
    "Dslash",
    "Error",
    "Figure",
    "FileError",
    "Gauge",
    "MPIError",
    "Multigrid",
    "NoDeviceError",
    "NotConvergedError",
    "OutOfMemoryError",
    "PagedArray",
    "Propagator",
    "Region",
    "SolveInfo",
    "Solver",
    "UnsupportedError",
    "devices",
    "load_propagator",
    "local_box",
    "open_array",
    "save_propagator",
    "trace",
]
