"""Measured regions, and traces."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from ._library import Path, core
from .device import Device, device_handle
from .ranks import ALONE


@dataclass(frozen=True)
class Figure:
    """It is measured and has a source, or is NaN and has a reason."""

    name: str
    value: float
    source: str | None
    reason: str | None


class Region:
    """Measures a `with` block on a device and its partitions.

    Afterwards `figures` has "seconds", "device_seconds", "joules", "cpu_seconds" and the counters.
    """

    def __init__(
        self, device: Device | None = None, *, counters: Sequence[str] = (), energy: bool = True
    ) -> None:
        """`counters` are PAPI events or the library's totals, such as "launches"."""
        self.figures: dict[str, Figure] = {}
        names = counters if isinstance(counters, str) else ",".join(counters)
        self._arguments = (device_handle(device, ALONE), names or None, not energy)
        self._running: list[object] = []

    def __enter__(self) -> Self:
        self._running.append(core.region_begin(*self._arguments))
        return self

    def __exit__(self, *failure: object) -> None:
        figures = core.region_end(self._running.pop())
        self.figures = {figure["name"]: Figure(**figure) for figure in figures}


@contextlib.contextmanager
def trace(path: Path) -> Iterator[None]:
    """Writes the library's launches and copies within a `with` block as Chrome trace JSON."""
    name = os.fsencode(path)
    core.trace_begin()
    try:
        yield
    finally:
        core.trace_end(name)
