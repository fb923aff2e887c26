"""Kernels as functions, made from their descriptions, and the modules that hold them."""

import functools
import keyword
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Protocol

from xover import _arrays, _command, _native
from xover._errors import DescriptionError
from xover._shapes import WRITE, Argument, Dimension, Shapes

_OPTIONS = ["out", "device", "schedule", "reuse"]  # in the order of native/kernel.h
_REMEMBERED_SHAPES = 1024


def _keywords(arguments: list[Argument], dimensions: list[Dimension]) -> dict[str, int]:
    """Numbers a call's parameters, adding _ to a name that Python or an option has taken."""
    names = [None if one.access == WRITE else one.name for one in arguments]
    names += [None if one == ("in_place", True) else one.name for one in dimensions]
    numbers: dict[str, int] = {}
    for number, name in enumerate(names):
        if name:
            while keyword.iskeyword(name) or name in _OPTIONS or name in numbers:
                name += "_"
            numbers[name] = number
    return numbers | {name: len(names) + index for index, name in enumerate(_OPTIONS)}


def _document(name: str, arguments: list[Argument], numbers: dict[str, int]) -> str:
    """It starts with the signature, in the form that Python reads from a built-in function."""
    positional = [word for word, number in numbers.items() if number < len(arguments)]
    keywords = [f"{word}=None" for word in numbers if word not in positional]
    signature = ", ".join(["$__kernel", "/", *positional, "*", *keywords])
    lines = [f"{name.rpartition('.')[2]}({signature})", "--", ""]
    lines += [f"Runs {name} on the device and schedule that should finish first.", ""]
    for one in arguments:
        rows = f"{one.rows} rows of " if one.rows else ""
        extent = f", {rows}{one.elements} elements" if one.access else ""
        use = ("", "", ", returned", ", updated and returned")[one.access]
        lines.append(f"{one.name}: {one.type}{extent}{use}")
    return "\n".join(lines)


class Kernel(Protocol):
    """The type of a kernel's function, which takes inputs and scalars and returns outputs."""

    __name__: str  # as in the database

    def __call__(
        self,
        *arguments: Any,
        out: Any = None,
        device: str | None = None,
        schedule: str | None = None,
        reuse: int | None = None,
        **named: Any,
    ) -> Any: ...


class Binding(_native.Kernel):
    """What lies behind a kernel's function, as its __self__."""

    def __init__(self, description: "_native.Description", path: str | None) -> None:
        self.capsule, self.name, dimensions, given = description
        self.path = path
        self.dimensions = [Dimension(name, bool(is_mode)) for name, is_mode in dimensions]
        arguments = [Argument(*argument) for argument in given]
        numbers = _keywords(arguments, self.dimensions)
        shapes = Shapes(self.name, self.dimensions, arguments)
        infer = functools.lru_cache(_REMEMBERED_SHAPES)(shapes.answer)
        doc = _document(self.name, arguments, numbers).encode()
        self.function: Kernel = self.make_function(
            self.capsule, numbers, infer, _arrays.allocate, doc
        )
        # A built-in function is pickled as the attribute of its __self__ that has its name.
        if not hasattr(self, self.name):
            setattr(self, self.name, self.function)

    def __reduce__(self) -> tuple[Any, ...]:
        return _find, (self.path, self.name)


class Module:
    """The kernels of a shared library, as attributes without their package. It is iterable."""

    def __init__(self, path: str | None) -> None:
        self.__file__ = path
        descriptions = _native.describe_kernels(None if path is None else os.fsencode(path))
        self.__kernels = [Binding(description, path).function for description in descriptions]
        names = [kernel.__name__.rpartition(".")[2] for kernel in self]
        for kernel, name in zip(self, names, strict=True):
            is_unique = names.count(name) == 1
            setattr(self, name if is_unique else kernel.__name__.replace(".", "_"), kernel)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Kernel: ...

    def __iter__(self) -> Iterator[Kernel]:
        return iter(self.__kernels)

    def __reduce__(self) -> tuple[Any, ...]:
        return _module_at, (self.__file__,)

    def __repr__(self) -> str:
        return f"<xover module of {', '.join(kernel.__name__ for kernel in self)}>"


@functools.cache
def _module_at(path: str | None) -> Module:
    if path is not None:
        # The command checks the file and its descriptions, and a damaged one ends only the command.
        _command.run("kernels", f"--module={path}", failure=DescriptionError)
    return Module(path)


def _find(path: str | None, name: str) -> Binding:
    return {binding.name: binding for binding in bindings_of([_module_at(path)])}[name]


def load(path: str | os.PathLike[str]) -> Module:
    """Loads a shared library of kernels. It stays loaded, so a path gives one Module for good."""
    return _module_at(os.path.realpath(path))


def bindings_of(items: Iterable[Kernel | Module]) -> list[Binding]:
    """Those of these kernels and of these modules' kernels, once each."""
    found = []
    for item in items:
        for kernel in item if isinstance(item, Module) else [item]:
            binding = getattr(kernel, "__self__", None)
            if not isinstance(binding, Binding):
                raise TypeError(f"expected a kernel or a module, like xover.add_i32, not {item!r}")
            found.append(binding)
    return list(dict.fromkeys(found))


def check(kernel: Kernel | Module) -> None:
    """Raises StaleError or DatabaseError, with the remedy, unless the results are fresh."""
    for binding in bindings_of([kernel]):
        binding.check()


def warm(kernel: Kernel | Module, device: str | None = None) -> None:
    """Starts the devices that it may use and compiles for them now, and not in a later call."""
    for binding in bindings_of([kernel]):
        binding.warm(device)


kernels = _module_at(None)
