"""A stand-in for a GPU array library: DLPack over the CUDA driver, simulated or real."""

import ctypes
import functools
from ctypes import POINTER, Structure, byref, c_int32, c_int64, c_size_t, c_uint64, c_void_p
from types import SimpleNamespace
from typing import Any

import numpy as np

_NON_BLOCKING = 1
_Deleter = ctypes.CFUNCTYPE(None, c_void_p)
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class _Tensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("axis_count", c_int32),
        ("kind", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("offset", c_uint64),
    )


class _Loan(Structure):
    _fields_ = (
        ("version", c_int32 * 2),
        ("lender", c_void_p),
        ("deleter", _Deleter),
        ("flags", c_uint64),
        ("tensor", _Tensor),
    )


@functools.cache
def library() -> ctypes.CDLL:
    driver, context = ctypes.CDLL("libcuda.so.1"), c_void_p()
    assert driver.cuInit(0) == 0
    assert driver.cuDevicePrimaryCtxRetain(byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0
    return driver


def cuda(function: str, *arguments: Any) -> None:
    assert getattr(library(), function)(*arguments) == 0, function


@functools.cache
def stream() -> c_void_p:
    """Where this library queues its work. The default stream does not wait for it."""
    made = c_void_p()
    cuda("cuStreamCreate", byref(made), _NON_BLOCKING)
    return made


class DeviceArray:
    """A copy of a NumPy array on cuda:0, of which it shows a window."""

    device = "cuda:0"

    def __init__(self, values: Any, window: Any = ...) -> None:
        self._whole = values.copy()
        self._window = self._whole[window]
        self.size = self._window.size
        self.pointer = c_void_p()
        self.flags = 0
        self.loans: list[_Loan] = []
        self.given_back = 0
        self.consumer_streams: list[int] = []
        if values.nbytes:
            cuda("cuMemAlloc_v2", byref(self.pointer), c_size_t(values.nbytes))
            self._copy("cuMemcpyHtoDAsync_v2", self.pointer, c_void_p(self._whole.ctypes.data))

    def _copy(self, function: str, target: c_void_p, source: c_void_p) -> None:
        cuda(function, target, source, c_size_t(self._whole.nbytes), stream())
        cuda("cuStreamSynchronize", stream())

    def queue_fill(self, word: int) -> None:
        cuda("cuMemsetD32Async", self.pointer, word, c_size_t(self._whole.nbytes // 4), stream())

    def read_whole(self) -> Any:
        if self._whole.nbytes:
            self._copy("cuMemcpyDtoHAsync_v2", c_void_p(self._whole.ctypes.data), self.pointer)
        return self._whole

    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, 0

    def _order_before(self, consumer: int) -> None:
        self.consumer_streams.append(consumer)
        event = c_void_p()
        cuda("cuEventCreate", byref(event), 0)
        cuda("cuEventRecord", event, stream())
        cuda("cuStreamWaitEvent", c_void_p(consumer), event, 0)
        cuda("cuEventDestroy_v2", event)

    def _give_back(self, _: int) -> None:
        self.given_back += 1

    def __dlpack__(self, *, stream: int, max_version: tuple[int, int], copy: bool) -> Any:
        assert (max_version[0], copy) == (1, False)
        self._order_before(stream)
        window, axes = self._window, c_int64 * self._window.ndim
        tensor = _Tensor(
            self.pointer,
            self.__dlpack_device__(),
            window.ndim,
            "iuf".index(window.dtype.kind),
            window.itemsize * 8,
            1,
            axes(*window.shape),
            axes(*(stride // window.itemsize for stride in window.strides)),
            window.ctypes.data - self._whole.ctypes.data,
        )
        self.loans.append(_Loan((1, 0), None, _Deleter(self._give_back), self.flags, tensor))
        return _new_capsule(ctypes.addressof(self.loans[-1]), b"dltensor_versioned", None)

    def __array_namespace__(self) -> Any:
        def empty(shape: tuple[int, ...], dtype: Any, device: str) -> DeviceArray:
            assert device == self.device
            return DeviceArray(np.zeros(shape, dtype))

        return SimpleNamespace(empty=empty, int32=np.int32, float32=np.float32)
