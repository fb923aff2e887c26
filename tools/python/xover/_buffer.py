"""Arrays that xover keeps wherever their calls run."""

import math
import operator
from collections.abc import Iterable
from typing import Any, Self, SupportsIndex

from xover import _native
from xover._errors import ArgumentError


class Buffer(_native.Buffer):
    """An array that moves between devices only when a call or the host needs it.

    It starts as zeros. A kernel that is given one returns its new outputs as Buffers too.
    """

    def __init__(self, shape: SupportsIndex | Iterable[SupportsIndex], dtype: Any) -> None:
        import numpy

        self.shape = tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
        self.size = math.prod(self.shape)
        self.dtype = numpy.dtype(dtype)
        super().__init__(self.shape, str(self.dtype))

    @classmethod
    def copy_of(cls, values: Any) -> Self:
        """A Buffer that holds a copy of a NumPy array."""
        import numpy

        values = numpy.asarray(values)
        buffer = cls(values.shape, values.dtype)
        buffer.write(values)
        return buffer

    def write(self, values: Any) -> None:
        """Replaces the contents with a copy of an array of the same shape and type."""
        import numpy

        values = numpy.asarray(values, order="C")
        if values.dtype != self.dtype:
            raise TypeError(f"Buffer.write: values must hold {self.dtype}, not {values.dtype}")
        if values.shape != self.shape:
            raise ArgumentError(
                f"Buffer.write: values has the shape {values.shape}, but must have {self.shape}"
            )
        self._copy_from(values)

    def read(self) -> Any:
        """A NumPy array with a copy of the contents, which are downloaded if need be."""
        import numpy

        values = numpy.empty(self.shape, self.dtype)
        self._copy_to(values)
        return values

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).copy_of, (self.read(),)

    def __repr__(self) -> str:
        return f"xover.Buffer({self.shape}, '{self.dtype}')"
