"""OpenCL devices and their partitions."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ._library import Resource, address_of, core, handle_of
from .ranks import Comm, Ranks, ranks_of


@dataclass(frozen=True)
class DeviceInfo:
    """What a device is. `guarantee` says what a partition does and does not isolate."""

    name: str
    platform: str
    driver: str
    type: str
    compute_units: int
    memory_bytes: int
    max_buffer_bytes: int
    fp64: bool
    isolation: str
    guarantee: str


class Device(Resource):
    """A device, or a partition of one, with a context and an in-order queue."""

    def __init__(self, choice: str | int | None = None, *, comm: Comm = None) -> None:
        """Opens "gpu", "cpu", an index, or part of a name.

        None takes NEARSIDE_DEVICE, and without that the best device. With `comm` the call is
        collective, and the ranks of a node take different devices or parts.
        """
        name = str(choice) if isinstance(choice, numbers.Integral) else choice
        self._held = core.device_open(ranks_of(comm).handle, name)

    @classmethod
    def _adopt(cls, handle: object) -> "Device":
        device = cls.__new__(cls)
        device._held = handle
        return device

    @classmethod
    def wrap(cls, queue: Any) -> "Device":
        """Makes a device of an in-order pyopencl.CommandQueue."""
        address = address_of(queue, "CommandQueue")
        return cls._adopt(core.device_wrap(queue.context.int_ptr, address))

    @property
    def info(self) -> DeviceInfo:
        """Its name, size and abilities."""
        return DeviceInfo(**core.device_info(self._handle))

    @property
    def bytes_in_use(self) -> int:
        """The memory that the library holds on it and on its partitions."""
        return int(core.device_bytes_in_use(self._handle))

    @property
    def cl_device(self) -> int:
        """The cl_device_id, for pyopencl.Device.from_int_ptr()."""
        return int(core.device_handles(self._handle)[0])

    @property
    def cl_context(self) -> int:
        """The cl_context, for pyopencl.Context.from_int_ptr()."""
        return int(core.device_handles(self._handle)[1])

    @property
    def cl_queue(self) -> int:
        """The cl_command_queue, for pyopencl.CommandQueue.from_int_ptr()."""
        return int(core.device_handles(self._handle)[2])

    def finish(self) -> None:
        """Waits for everything in its queue."""
        core.device_finish(self._handle)

    def split(self, parts: int | Iterable[int]) -> list["Device"]:
        """So many equal partitions, or one for each of these numbers of compute units."""
        sizes = tuple(parts) if isinstance(parts, Iterable) else None
        count = parts if sizes is None else len(sizes)
        return [self._adopt(part) for part in core.device_split(self._handle, count, sizes)]

    def split_by_affinity(self) -> list["Device"]:
        """A partition for each affinity domain, or else for each NUMA side."""
        return [self._adopt(part) for part in core.device_split_by_affinity(self._handle)]

    def __repr__(self) -> str:
        return f"<nearside.Device {self.info.name if self._held else 'closed'}>"


def devices() -> list[Device]:
    """Opens every device."""
    return [Device(index) for index in range(core.device_count())]


def device_handle(device: Device | None, ranks: Ranks) -> object:
    """The handle of `device`, or for None of the default one, which stays open."""
    if device is not None:
        return handle_of(device, Device)
    if ranks.default_device is None:
        ranks.default_device = core.device_open(ranks.handle, None)
    return ranks.default_device
