from collections.abc import Callable
from typing import Any, TypeAlias

# A capsule, the name, the dimensions and the arguments.
Description: TypeAlias = tuple[
    object, str, list[tuple[str, int]], list[tuple[str, str, int, str | None, str | None]]
]

version: str

class Kernel:
    def make_function(
        self,
        capsule: object,
        parameter_numbers: dict[str, int],
        infer: Callable[[bytes], tuple[bytes, tuple[tuple[int, ...], ...]]],
        allocate: Callable[[Any, tuple[int, ...], str], Any],
        doc: bytes,
        /,
    ) -> Any: ...
    def warm(self, device: str | None, /) -> None: ...
    def check(self) -> None: ...

class Buffer:
    def __init__(self, shape: tuple[int, ...], dtype: str, /) -> None: ...
    def upload(self, device: str, /) -> None: ...
    def _copy_from(self, packed: Any, /) -> None: ...
    def _copy_to(self, packed: Any, /) -> None: ...

class Choice:
    def __init__(
        self,
        name: str,
        alternatives: str,
        version: str | None,
        functions: tuple[Callable[..., Any], ...],
        size: Callable[..., float] | None,
        sizers: dict[type, Any],
        waiters: dict[type, Any],
        /,
    ) -> None: ...

def describe_kernels(path: bytes | None, /) -> list[Description]: ...
def calibrate(
    worker: bytes,
    capsules: tuple[object, ...],
    shapes: tuple[tuple[object, bytes], ...],
    modules: tuple[bytes, ...],
    devices: str | None,
    budget_s: float,
    force: bool,
    tell: Callable[[bytes, bytes | None, float, float], None],
    /,
) -> None: ...
def reload() -> None: ...
def save() -> None: ...
def finish_work() -> None: ...
def forget_work() -> None: ...
