"""What differs between array libraries: their streams, and how each allocates.

No library is imported on an array's account: whoever has such an array has imported it already.
"""

import array
import functools
import math
import sys
from typing import Any

from xover._buffer import Buffer
from xover._errors import ArgumentError

CUDA_DEVICES = (2, 13)  # DLPack's numbers for device memory and managed memory
_DEFAULT_STREAM = 1  # DLPack's number for CUDA's legacy stream, and CUDA's own
_CODES = {
    **{f"int{8 << index}": code for index, code in enumerate("bhiq")},
    **{f"uint{8 << index}": code for index, code in enumerate("BHIQ")},
    "float32": "f",
    "float64": "d",
}


@functools.lru_cache(256)
def library_of(kind: type) -> str | None:
    for base in kind.__mro__:
        package = str(base.__module__).partition(".")[0]
        if package in ("numpy", "torch", "cupy", "jax", "jaxlib"):
            return package.removesuffix("lib")
    return None


def _stream_of(value: Any) -> int | None:
    """The CUDA stream on which the array's library is queueing work; None for host memory."""
    device_kind, index = value.__dlpack_device__()
    if device_kind not in CUDA_DEVICES:
        return None
    stream = 0
    library = library_of(value.__class__)
    if library == "torch":
        stream = sys.modules["torch"].cuda.current_stream(index).cuda_stream
    elif library == "cupy":
        stream = sys.modules["cupy"].cuda.get_current_stream(index).ptr
    return stream or _DEFAULT_STREAM


def export(value: Any, function: str, name: str, is_written: bool) -> tuple[object, int]:
    """A DLPack capsule, and the stream on which its memory is ready."""
    if not hasattr(value, "__dlpack__"):
        raise TypeError(
            f"{function}: {name} must be an array, with the buffer protocol or DLPack, "
            f"not {type(value)}"
        )
    library = library_of(value.__class__)
    if library == "torch" and value.is_neg():  # which DLPack would not tell
        raise TypeError(f"{function}: {name} cannot be used in place: call its resolve_neg()")
    if is_written and library == "jax":
        raise ArgumentError(f"{function}: {name} is written to, but JAX's arrays are read-only")
    try:
        stream = _stream_of(value)
        try:
            capsule = value.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
        except TypeError:  # a library from before DLPack 1
            capsule = value.__dlpack__(stream=stream)
    except (AttributeError, BufferError, RuntimeError, TypeError, ValueError) as error:
        raise TypeError(f"{function}: {name} cannot be used in place: {error}") from error
    return capsule, stream or 0


def allocate(model: Any, shape: tuple[int, ...], dtype: str) -> Any:
    """An array of the same library as `model`, and on its device; with no model, NumPy's."""
    library = library_of(model.__class__)
    if library == "numpy" or model is None:
        import numpy

        return numpy.empty(shape, dtype)
    if library == "torch":
        return model.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))
    if library == "cupy":
        with model.device:
            return sys.modules["cupy"].empty(shape, dtype)
    if isinstance(model, Buffer):
        return Buffer(shape, dtype)
    if hasattr(model, "__array_namespace__"):
        namespace = model.__array_namespace__()
        return namespace.empty(shape, dtype=getattr(namespace, dtype), device=model.device)
    if hasattr(model, "__dlpack__"):
        raise TypeError(f"xover cannot allocate a {type(model)}; pass out=")
    flat = array.array(_CODES[dtype], [0]) * math.prod(shape)
    if isinstance(model, array.array) and len(shape) <= 1:
        return flat
    if not flat and len(shape) > 1:
        raise ArgumentError(f"a memoryview cannot have the shape {shape}; pass out=")
    view: Any = memoryview(flat)
    return view if len(shape) == 1 else view.cast("B").cast(flat.typecode, shape)
