"""Device arrays through DLPack, and buffers that stay on a device."""

import ctypes
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

import producer
import xover
from producer import DeviceArray


class Counters(ctypes.Structure):
    """The start of sim_cuda_counters, with room for the rest."""

    _fields_ = (
        ("before", ctypes.c_uint64 * 5),
        ("launches", ctypes.c_uint64),
        ("synchronizations", ctypes.c_uint64),
        ("uploads", ctypes.c_uint64),
        ("downloads", ctypes.c_uint64),
        ("rest", ctypes.c_uint64 * 64),
    )


def activity() -> Any:
    """The simulated driver's launches, uploads and downloads so far."""
    if not hasattr(producer.library(), "sim_cuda_control"):
        pytest.skip("only the simulated driver counts")
    counters = ctypes.CFUNCTYPE(Counters).in_dll(producer.library(), "sim_cuda_control")()
    return np.array([counters.launches, counters.uploads, counters.downloads])


def test_device_arrays_are_used_in_place() -> None:
    values = DeviceArray(np.arange(40, dtype=np.int32))
    before = activity()
    assert xover.add_i32(values, 2, out=values) is values
    assert (activity() - before).tolist() == [1, 0, 0]
    assert values.read_whole().tolist() == list(range(2, 42))
    assert len(values.loans) == values.given_back == 2


def test_a_call_follows_the_work_queued_before_it() -> None:
    values = DeviceArray(np.zeros((4, 8), np.int32))
    values.queue_fill(7)
    result = xover.add_i32(values, 1)
    assert isinstance(result, DeviceArray)
    assert result.read_whole().tolist() == [[8] * 8] * 4


def test_a_known_librarys_own_stream_is_used(monkeypatch: pytest.MonkeyPatch) -> None:
    stream = producer.stream().value
    current = SimpleNamespace(ptr=stream, cuda_stream=stream)
    for library, getter in ("cupy", "get_current_stream"), ("torch", "current_stream"):
        cuda = SimpleNamespace(**{getter: lambda index: current})
        monkeypatch.setitem(sys.modules, library, SimpleNamespace(cuda=cuda))
        values = type("Array", (DeviceArray,), {"__module__": library, "is_neg": lambda _: False})(
            np.zeros(8, np.int32)
        )
        values.queue_fill(7)
        xover.add_i32(values, 1, out=values)
        assert values.consumer_streams == [stream] * 2
        assert values.read_whole().tolist() == [8] * 8


def test_strided_device_rows_leave_their_padding_alone() -> None:
    matrix = np.arange(60, dtype=np.float32).reshape(6, 10)
    target = DeviceArray(np.full((5, 8), -1, np.float32), np.s_[1:, 2:5])
    xover.transpose_f32(DeviceArray(matrix, np.s_[1::2, 3:7]), out=target)
    expected = np.full((5, 8), -1, np.float32)
    expected[1:, 2:5] = matrix[1::2, 3:7].T
    assert np.array_equal(target.read_whole(), expected)


def test_host_and_device_arrays_mix_and_may_be_forced_to_the_cpu() -> None:
    x, y = np.ones(9, np.float32), DeviceArray(np.ones(9, np.float32))
    xover.saxpy_f32(2, x, y)
    xover.saxpy_f32(4, x, y, device="cpu")
    assert y.read_whole().tolist() == [7] * 9


def test_empty_device_arrays_work() -> None:
    assert xover.add_i32(DeviceArray(np.zeros(0, np.int32)), 1).size == 0
    assert xover.sum_f32(DeviceArray(np.zeros(0, np.float32))).read_whole() == 0


def test_a_refused_array_is_named_and_given_back() -> None:
    values, output = DeviceArray(np.zeros(8, np.int32)), DeviceArray(np.zeros(8, np.int32))
    with pytest.raises(TypeError, match="in must hold float32, not int32"):
        xover.sum_f32(values)
    for output.flags, cause in (1, "is read-only"), (2, "lent a copy"):
        with pytest.raises(xover.ArgumentError, match=f"add_i32: out .*{cause}"):
            xover.add_i32(values, 1, out=output)
    host = np.zeros(8, np.int32)
    output.flags, output.pointer = 0, ctypes.c_void_p(host.ctypes.data)
    with pytest.raises(xover.ArgumentError, match=r"add_i32: out: .*not CUDA device memory"):
        xover.add_i32(values, 1, out=output)
    assert (values.given_back, output.given_back) == (4, 3)


def test_a_buffer_stays_on_its_device() -> None:
    buffer = xover.Buffer.copy_of(np.arange(8, dtype=np.int32))
    xover.warm(xover.add_i32, "cuda:0")
    before = activity()
    buffer.upload("cuda:0")
    assert (activity() - before).tolist() == [0, 1, 0]
    for _ in range(3):
        buffer = xover.add_i32(buffer, 1, device="cuda:0")
    assert buffer.read().tolist() == list(range(3, 11))
    assert (activity() - before).tolist() == [3, 1, 1]


WAYS_TO_RETURN: list[Callable[[DeviceArray], object]] = [
    lambda values: values,
    lambda values: (1, {"values": [values]}),
    lambda values: None,
]


@pytest.mark.parametrize("wrap", WAYS_TO_RETURN)
def test_a_choice_waits_for_the_work_that_was_queued(wrap: Callable[[DeviceArray], object]) -> None:
    values = DeviceArray(np.zeros(8, np.int32))

    def queue(*_: object) -> object:
        values.queue_fill(7)
        return wrap(values)

    xover.choice("tests.queued", one=queue, other=queue)(*((8,) if wrap(values) else (8, values)))
    assert producer.library().cuStreamQuery(producer.stream()) == 0
