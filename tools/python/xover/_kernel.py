"""Kernels as functions, made from their descriptions, and the modules that hold them."""

import functools
import inspect
import keyword
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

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


def _document(name: str, arguments: list[Argument]) -> str:
    lines = [f"Runs {name} on the device and schedule that should finish first.", ""]
    for one in arguments:
        rows = f"{one.rows} rows of " if one.rows else ""
        extent = f", {rows}{one.elements} elements" if one.access else ""
        use = ("", "", ", returned", ", updated and returned")[one.access]
        lines.append(f"{one.name}: {one.type}{extent}{use}")
    return "\n".join(lines)


class Kernel(_native.Kernel):
    """A kernel, as a function of its inputs and scalars that returns its outputs."""

    def __init__(self, description: "_native.Description", path: str | None) -> None:
        self._capsule, self.name, dimensions, arguments = description
        self._path = path
        self._dimensions = [Dimension(name, bool(is_mode)) for name, is_mode in dimensions]
        self._arguments = [Argument(*argument) for argument in arguments]
        self._numbers = _keywords(self._arguments, self._dimensions)
        self.__name__ = self.name.rpartition(".")[2]
        self.__doc__ = _document(self.name, self._arguments)
        shapes = Shapes(self.name, self._dimensions, self._arguments)
        infer = functools.lru_cache(_REMEMBERED_SHAPES)(shapes.answer)
        super().__init__(self._capsule, self._numbers, infer, _arrays.allocate)

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.Signature(
            [
                inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD)
                if number < len(self._arguments)
                else inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
                for name, number in self._numbers.items()
            ]
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _find, (self._path, self.name)

    def __repr__(self) -> str:
        return f"<xover kernel {self.name}{self.__signature__}>"


class Module:
    """The kernels of a shared library, as attributes without their package. It is iterable."""

    def __init__(self, path: str | None) -> None:
        self._path = path
        self._kernels = [Kernel(one, path) for one in _native.describe_kernels(_encode(path))]
        names = [kernel.__name__ for kernel in self._kernels]
        for kernel in self._kernels:
            is_unique = names.count(kernel.__name__) == 1
            setattr(self, kernel.__name__ if is_unique else kernel.name.replace(".", "_"), kernel)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Kernel: ...

    def __iter__(self) -> Iterator[Kernel]:
        return iter(self._kernels)

    def __reduce__(self) -> tuple[Any, ...]:
        return _module_at, (self._path,)

    def __repr__(self) -> str:
        return f"<xover module of {', '.join(kernel.name for kernel in self)}>"


def _encode(path: str | None) -> bytes | None:
    return None if path is None else os.fsencode(path)


@functools.cache
def _module_at(path: str | None) -> Module:
    if path is not None:
        # The command checks the file and its descriptions, and a damaged one ends only the command.
        _command.run("kernels", f"--module={path}", failure=DescriptionError)
    return Module(path)


def _find(path: str | None, name: str) -> Kernel:
    return {kernel.name: kernel for kernel in _module_at(path)}[name]


def load(path: str | os.PathLike[str]) -> Module:
    """Loads a shared library of kernels. It stays loaded, so a path gives one Module for good."""
    return _module_at(os.path.realpath(path))


def flatten(items: Iterable[Kernel | Module]) -> list[Kernel]:
    """The kernels among these and in them, once each."""
    found: list[Kernel] = []
    for item in items:
        if not isinstance(item, Kernel | Module):
            raise TypeError(f"expected a kernel or a module, such as xover.add_i32, not {item!r}")
        found += item if isinstance(item, Module) else [item]
    return list(dict.fromkeys(found))


kernels = _module_at(None)
