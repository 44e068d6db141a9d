import json
import math

import numpy as np
import pytest

import nearside
from plain import SHAPE


def test_devices_are_the_commands(program):
    found = [(device.info.name, device.info.compute_units) for device in nearside.devices()]
    assert found == [(row["name"], row["compute_units"]) for row in program("devices")]
    assert nearside.Device(np.int64(0)).info.name == found[0][0]
    with pytest.raises(nearside.NoDeviceError, match="no such thing"):
        nearside.Device("no such thing")


def test_partitions():
    device = nearside.Device()
    units = device.info.compute_units
    if units < 2:
        pytest.skip("the device has one compute unit")
    assert [part.info.compute_units for part in device.split(2)] == [units // 2] * 2
    first, rest = device.split([1, units - 1])
    assert (first.info.compute_units, rest.info.compute_units) == (1, units - 1)
    assert first.info.isolation != device.info.isolation == "whole device"
    assert first.cl_queue != rest.cl_queue
    for wrong in (0, -1, 10**6, [units, 1], [1, -1], []):
        with pytest.raises(ValueError, match=r"part|count"):
            device.split(wrong)


def test_pyopencl_wraps_a_device_and_is_wrapped(opencl):
    with nearside.Device() as device:
        queue = opencl.CommandQueue.from_int_ptr(device.cl_queue)
        assert queue.context == opencl.Context.from_int_ptr(device.cl_context)
        assert opencl.Device.from_int_ptr(device.cl_device).name.strip() == device.info.name
    buffer, found = opencl.Buffer(queue.context, 0, 64), np.empty(16, np.int32)
    opencl.enqueue_fill_buffer(queue, buffer, np.int32(7), 0, 64)
    opencl.enqueue_copy(queue, found, buffer)
    assert (found == 7).all()
    assert nearside.Device.wrap(queue).cl_queue == queue.int_ptr
    with pytest.raises(TypeError, match="CommandQueue"):
        nearside.Device.wrap(queue.context)


def test_a_region_and_a_trace(solver, tmp_path):
    region = nearside.Region(counters=["launches"], energy=False)
    with nearside.trace(tmp_path / "trace.json"), region:
        solver.solve(np.ones(SHAPE))
    figures = region.figures
    assert figures["launches"].value > solver.info[0].iterations
    assert 0 < figures["device_seconds"].value <= figures["seconds"].value
    for figure in figures.values():
        assert math.isnan(figure.value) == bool(figure.reason) != bool(figure.source)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert len(events) >= figures["launches"].value
    with pytest.raises(ValueError, match="nonsense"), nearside.Region(counters=["nonsense"]):
        pass
