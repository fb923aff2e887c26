"""Waiting until an array's device has finished, so that a choice times work and not queueing.

Each wait is for the whole device, since a function may have used any of its streams.
"""

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any

from xover._arrays import CUDA_DEVICES, library_of
from xover._errors import DeviceError


def _wait_for_torch(tensor: Any) -> bool:
    if tensor.is_cpu or tensor.is_meta:
        return False
    getattr(sys.modules["torch"], tensor.device.type).synchronize(tensor.device)
    return True


def _wait_for_cupy(array: Any) -> bool:
    array.device.synchronize()
    return True


def _wait_for_jax(array: Any) -> bool:
    sys.modules["jax"].block_until_ready(array)  # JAX queues its work on the CPU too
    return True


@functools.cache
def _driver() -> Any:
    import ctypes

    return ctypes.CDLL("libcuda.so.1")


def _cuda(function: str, *arguments: object) -> None:
    if error := getattr(_driver(), function)(*arguments):
        raise DeviceError(f"waiting for a device array: {function} gave CUDA's error {error}")


def _wait_for_current_context(_: object) -> bool:
    _cuda("cuCtxSynchronize")
    return True


def _wait_for_dlpack(array: Any) -> bool:
    import ctypes

    kind, index = array.__dlpack_device__()
    if kind not in CUDA_DEVICES:
        return False
    context = ctypes.c_void_p()
    with contextlib.ExitStack() as undo:
        _cuda("cuDevicePrimaryCtxRetain", ctypes.byref(context), index)
        undo.callback(_cuda, "cuDevicePrimaryCtxRelease_v2", index)
        _cuda("cuCtxPushCurrent_v2", context)
        undo.callback(_cuda, "cuCtxPopCurrent_v2", ctypes.byref(context))
        return _wait_for_current_context(array)


def waiter_for(kind: type) -> Callable[[Any], bool] | None:
    """What waits for a value of this type, and says whether there was a device to wait for."""
    if not hasattr(kind, "__dlpack_device__"):
        return _wait_for_current_context if hasattr(kind, "__cuda_array_interface__") else None
    known = {"numpy": None, "torch": _wait_for_torch, "cupy": _wait_for_cupy, "jax": _wait_for_jax}
    return known.get(library_of(kind) or "", _wait_for_dlpack)
