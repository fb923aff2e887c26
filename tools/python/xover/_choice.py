"""Choosing among Python's own functions."""

import numbers
import operator
from collections.abc import Callable, Sized
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar

from xover import _arrays, _native, _waiting
from xover._errors import ArgumentError

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


class _ByType(dict[type, Any]):
    def __init__(self, find: Callable[[type], Any]) -> None:
        self._find = find

    def __missing__(self, kind: type) -> Any:
        return self.setdefault(kind, self._find(kind))


def _size_of_any(value: Any) -> Any:
    size = getattr(value, "size", None)
    if isinstance(size, numbers.Real):
        return size
    if isinstance(value, Sized):
        return len(value)
    raise TypeError(f"a choice cannot tell the size of a {type(value)}; give it size=")


def _sizer_for(kind: Any) -> Callable[[Any], Any] | str:
    if issubclass(kind, numbers.Real):
        return float
    if kind in (list, tuple, dict, set, str, bytes, bytearray):
        return len
    if not hasattr(kind, "size") or not (library := _arrays.library_of(kind)):
        return _size_of_any
    return operator.methodcaller("numel") if library == "torch" else "size"


_sizers = _ByType(_sizer_for)
_waiters = _ByType(_waiting.waiter_for)


class Choice(_native.Choice, Generic[_Parameters, _Result]):
    """A function that passes each call to the alternative that should finish first."""

    def __init__(
        self,
        name: str,
        alternatives: dict[str, Callable[_Parameters, _Result]],
        size: Callable[_Parameters, float] | None,
        version: str | None,
    ) -> None:
        for label, function in [*alternatives.items(), *[("size", size)] * (size is not None)]:
            if not callable(function):
                raise TypeError(f"{name}: {label} must be a function, not {type(function)}")
            if "," in label:
                raise ArgumentError(f"{name}: the name {label!r} has a comma")
        self.__name__ = name
        self._recipe = name, alternatives, size, version
        functions = tuple(alternatives.values())
        super().__init__(name, ",".join(alternatives), version, functions, size, _sizers, _waiters)

    if TYPE_CHECKING:

        def __call__(self, *args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result: ...

    def __reduce__(self) -> tuple[Any, ...]:
        return Choice, self._recipe

    def __repr__(self) -> str:
        return f"<xover choice {self.__name__} of {', '.join(self._recipe[1])}>"


def choice(
    name: str,
    /,
    *,
    size: Callable[..., float] | None = None,
    version: str | None = None,
    **alternatives: Callable[_Parameters, _Result],
) -> Choice[_Parameters, _Result]:
    """Makes one function of 2 to 8 that do the same job, and learns which is fastest at each size.

    `name` is like "package.task". `size` is a function of the arguments; by default it is the first
    one's number of elements, or that argument itself if it is a number. Changing `version` makes
    the stored results stale. A call runs exactly one alternative, whose exceptions pass through.
    """
    return Choice(name, alternatives, size, version)
