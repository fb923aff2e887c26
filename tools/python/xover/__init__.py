"""Runs each call on the device and schedule that were measured to finish first.

The built-in kernels are attributes, such as xover.add_i32; xover.kernels lists them.
"""

import atexit
import os
from typing import TYPE_CHECKING

from xover import _native
from xover._buffer import Buffer
from xover._build import build
from xover._calibrate import Progress, calibrate
from xover._choice import Choice, choice
from xover._errors import (
    ArgumentError,
    BuildError,
    CancelledError,
    DatabaseError,
    DescriptionError,
    DeviceError,
    Error,
    OutOfMemoryError,
    PartialError,
    StaleError,
    UnavailableError,
)
from xover._kernel import Kernel, Module, check, kernels, load, warm
from xover._native import reload, save
from xover._results import Explanation, Report, crossovers, explain, report

__version__ = _native.version
__all__ = [
    "ArgumentError",
    "Buffer",
    "BuildError",
    "CancelledError",
    "Choice",
    "DatabaseError",
    "DescriptionError",
    "DeviceError",
    "Error",
    "Explanation",
    "Kernel",
    "Module",
    "OutOfMemoryError",
    "PartialError",
    "Progress",
    "Report",
    "StaleError",
    "UnavailableError",
    "build",
    "calibrate",
    "check",
    "choice",
    "crossovers",
    "explain",
    "kernels",
    "load",
    "reload",
    "report",
    "save",
    "warm",
]

# Tracebacks, help() and pickles then give the names that users write.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__

globals().update((kernel.__name__, kernel) for kernel in kernels)
if TYPE_CHECKING:

    def __getattr__(name: str) -> Kernel: ...


atexit.register(_native.finish_work)
os.register_at_fork(after_in_child=_native.forget_work)
