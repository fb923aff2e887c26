"""Calibrating, with a line of progress."""

import contextlib
import math
import operator
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from xover import _command, _kernel, _native, _shapes
from xover._errors import ArgumentError, DatabaseError
from xover._kernel import Binding, Kernel, Module

_LOGGED_EVERY_S = 5  # where a line cannot be overwritten
_LINE_COLUMNS = 79


class Progress(NamedTuple):
    activity: str
    elapsed_s: float
    left_s: float  # an estimate


class _ProgressLine:
    def __init__(self) -> None:
        self._can_overwrite = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
        self._shown_s = -math.inf

    def __call__(self, progress: Progress) -> None:
        left = f", {math.ceil(progress.left_s)} s left" if progress.left_s > 0 else ""
        line = f"[{progress.elapsed_s:.0f} s{left}] {progress.activity}"
        if self._can_overwrite:
            self._overwrite(line)
        elif progress.elapsed_s - self._shown_s >= _LOGGED_EVERY_S:
            self._shown_s = progress.elapsed_s
            print(line, file=sys.stderr, flush=True)

    def _overwrite(self, line: str) -> None:
        print(line[:_LINE_COLUMNS].ljust(_LINE_COLUMNS), end="\r", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._can_overwrite:
            self._overwrite("")


def _extra_shapes(kernels: list[Binding], shape: Mapping[str, int]) -> list[tuple[object, bytes]]:
    """The shape, for each kernel that it fits."""
    if not all(0 <= operator.index(value) < 1 << 63 for value in shape.values()):
        raise ArgumentError(f"calibrate: the shape {shape} is negative or overflows")
    fitting = [
        (kernel.capsule, _shapes.pack([shape.get(name, 0) for name, _ in kernel.dimensions]))
        for kernel in kernels
        if {name for name, is_mode in kernel.dimensions if not is_mode or name in shape}
        == shape.keys()
    ]
    if not fitting:
        raise ArgumentError(f"calibrate: {shape} is a shape of none of the kernels")
    return fitting


def calibrate(
    *kernels: Kernel | Module,
    budget_s: float = 0,
    devices: str | None = None,
    shapes: Iterable[Mapping[str, int]] = (),
    force: bool = False,
    progress: Callable[[Progress], object] | bool = True,
) -> None:
    """Measures what is missing or stale, stores it, and has later calls follow it.

    Without kernels or modules, it calibrates those that are built in. A budget of 0 is no limit.
    `devices` are measured besides the CPU, as in "cuda:1,opencl"; None is all. `shapes`, such as
    {"w": 1920, "h": 1080}, are tuned too. `force` measures fresh results again. `progress` is False
    for silence, or a function. Ctrl-C, or an exception in that function, keeps what was finished.
    """
    chosen = _kernel.bindings_of(kernels or [_kernel.kernels])
    extra_shapes = tuple(one for shape in shapes for one in _extra_shapes(chosen, shape))
    paths = tuple({os.fsencode(kernel.path): None for kernel in chosen if kernel.path})
    show = _ProgressLine() if progress is True else progress

    def tell(activity: bytes, notice: bytes | None, elapsed_s: float, left_s: float) -> None:
        if notice:
            warnings.warn(notice.decode(errors="replace"), RuntimeWarning, stacklevel=3)
        if show:
            show(Progress(activity.decode(errors="replace"), elapsed_s, left_s))

    worker = os.fsencode(_command.COMMAND)
    capsules = tuple(kernel.capsule for kernel in chosen)
    try:
        _native.calibrate(worker, capsules, extra_shapes, paths, devices, budget_s, force, tell)
    except BaseException:
        with contextlib.suppress(DatabaseError):  # the first failure is the one to report
            _native.reload()
        raise
    finally:
        if isinstance(show, _ProgressLine):
            show.clear()
    _native.reload()
