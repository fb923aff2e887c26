"""Finds a call's dimensions from its arrays' shapes, and the shapes of its outputs.

An array has an axis for each factor of its formulas: "h" rows of "w * 4" elements are (h, w, 4).
Any number but a row's last could also be a scale: "2 * n" is (n, 2) for pairs, and (2 * n,) for a
signal that is twice as long. Either is taken, and outputs are read in the way that the inputs were.
"""

import functools
import math
import struct
from array import array
from collections.abc import Callable, Sequence
from typing import NamedTuple

from xover import _formula
from xover._errors import ArgumentError
from xover._formula import Formula, is_number

READ, WRITE = 1, 2
_ABSENT = -1
_MAX_DIMENSIONS, _MAX_ARGUMENTS = 12, 16

Shape = tuple[int, ...]
_Function = Callable[[Sequence[int]], int]


class Dimension(NamedTuple):
    name: str
    is_mode: bool


class Argument(NamedTuple):
    name: str
    type: str
    access: int  # 0 for a scalar
    elements: str | None
    rows: str | None


class _Axes(NamedTuple):
    rows: tuple[Formula, ...]
    elements: tuple[Formula, ...]


class _Readings(NamedTuple):
    scaled: _Axes
    apart: _Axes  # with an axis for each number
    flat: _Axes


class _Equation(NamedTuple):
    """The formula's value is the product of these axes of an argument."""

    formula: Formula
    value_at: _Function
    argument: int
    axes: slice


class _Output(NamedTuple):
    argument: int
    twin: int | None  # an array of the same formulas, whose shape it takes
    lengths: list[_Function]


class _Recipe(NamedTuple):
    """What serves all calls with the same modes, keywords and numbers of axes."""

    steps: list[
        tuple[int, _Equation | None]
    ]  # finds a dimension, or without an equation makes it 1
    equations: list[_Equation]
    twins: list[tuple[int, int]]  # arguments that must have one shape
    outputs: list[_Output]
    row_axes: bytes


def _as_scales(parts: list[Formula], may_end_in_number: bool) -> tuple[Formula, ...]:
    """Joins each number with the factor after it, or at the end with the one before."""
    joined: list[Formula] = []
    for index, part in enumerate(parts):
        is_last_scale = index == len(parts) - 1 and is_number(part) and not may_end_in_number
        if joined and (is_number(joined[-1]) or is_last_scale):
            joined[-1] = _formula.product([joined[-1], part])
        else:
            joined.append(part)
    return tuple(joined)


def _readings(rows: list[Formula], elements: list[Formula]) -> _Readings:
    scaled = _Axes(_as_scales(rows, False), _as_scales(elements, True))
    turn = is_number(elements[0])
    apart = _Axes(tuple(rows), (*elements[turn:], *elements[:turn]))
    flat = _Axes((_formula.product(rows),) if rows else (), (_formula.product(elements),))
    return _Readings(scaled, apart, flat)


def _match(readings: _Readings, count: int) -> _Axes | None:
    """How to read an array of so many axes. The last formula takes all the axes that are left."""
    for axes in readings:
        if len(axes.rows + axes.elements) == max(count, 1):
            return axes
    rows, elements = readings.apart
    is_open_ended = is_number(elements[-1]) or (not rows and len(elements) == 1)
    return readings.apart if is_open_ended and count > len(rows + elements) else None


def _equations(argument: int, axes: _Axes) -> list[_Equation]:
    formulas = axes.rows + axes.elements
    ends = [*range(1, len(formulas)), None]
    return [
        _Equation(formula, _formula.as_function(formula), argument, slice(axis, ends[axis]))
        for axis, formula in enumerate(formulas)
    ]


def _omitted_dimensions(axes: _Axes, count: int) -> list[int]:
    """That of the last axis, if the array lacks it as a grey image lacks channels."""
    is_image = len(axes.rows) == 1 and len(axes.elements) == 2 == count
    last = axes.elements[-1]
    return [last.value] if is_image and last.operation == "dimension" else []


def _lengths(axes: _Axes) -> list[_Function]:
    is_scalar = axes == ((), (Formula("number", value=1),))
    return [] if is_scalar else [*map(_formula.as_function, axes.rows + axes.elements)]


class Shapes:
    """Answers the questions of native/kernel.h for one kernel."""

    def __init__(self, name: str, dimensions: list[Dimension], arguments: list[Argument]) -> None:
        self._name = name
        self._dimensions = dimensions
        self._arguments = arguments
        self._modes = [index for index, dimension in enumerate(dimensions) if dimension.is_mode]
        self._recipe = functools.lru_cache(256)(self._make_recipe)

    def answer(self, question: bytes) -> tuple[bytes, tuple[Shape, ...]]:
        numbers = tuple(memoryview(question).cast("q"))
        at = len(self._dimensions)
        values = [max(number, 0) for number in numbers[:at]]
        given = tuple([number != _ABSENT for number in numbers[:at]])
        counts, shapes = [], []
        while at < len(numbers):
            counts.append(numbers[at])
            end = at + 1 + max(numbers[at], 0)
            shapes.append(numbers[at + 1 : end])
            at = end
        recipe = self._recipe(tuple([values[mode] for mode in self._modes]), given, tuple(counts))

        for dimension, equation in recipe.steps:
            values[dimension] = _solve(equation, dimension, values, shapes) if equation else 1
        for _, value_at, argument, axes in recipe.equations:
            if value_at(values) != math.prod(shapes[argument][axes]):
                raise self._refuse_shape(recipe, argument, values, shapes[argument])
        for argument, twin in recipe.twins:
            if shapes[argument] != shapes[twin]:
                raise ArgumentError(
                    f"{self._name}: {self._arguments[argument].name} has the shape "
                    f"{shapes[argument]}, but {self._arguments[twin].name} has {shapes[twin]}"
                )
        for argument, model, lengths in recipe.outputs:
            shape = tuple([length(values) for length in lengths])
            shapes[argument] = shape if model is None else shapes[model]
            if min(shape, default=0) < 0:
                raise ArgumentError(
                    f"{self._name}: with {self._describe(values)}, "
                    f"{self._arguments[argument].name} would have the shape {shape}"
                )
        return pack(values) + recipe.row_axes, tuple(shapes)

    def _describe(self, values: list[int]) -> str:
        return " ".join(
            f"{name}={value}"
            for (name, is_mode), value in zip(self._dimensions, values, strict=True)
            if value or not is_mode
        )

    def _refuse_shape(
        self, recipe: _Recipe, argument: int, values: list[int], shape: Shape
    ) -> ArgumentError:
        wanted = tuple(one.value_at(values) for one in recipe.equations if one.argument == argument)
        return ArgumentError(
            f"{self._name}: {self._arguments[argument].name} has the shape {shape}, but with "
            f"{self._describe(values)} it must have {wanted}"
        )

    def _read(self, argument: Argument, modes: dict[int, int]) -> _Readings:
        names = [dimension.name for dimension in self._dimensions]
        rows, elements = (
            _formula.factors(_formula.parse(text, names), modes) if text else []
            for text in (argument.rows, argument.elements)
        )
        return _readings(rows, elements)

    def _make_recipe(self, mode_values: Shape, given: tuple[bool, ...], counts: Shape) -> _Recipe:
        modes = dict(zip(self._modes, mode_values, strict=True))
        # Inputs come first, so that an output is the one blamed for a mismatch.
        arrays = sorted((one.access, index) for index, one in enumerate(self._arguments))
        readings = {i: self._read(self._arguments[i], modes) for access, i in arrays if access}
        matched = {
            index: self._match(index, ways, counts[index])
            for index, ways in readings.items()
            if counts[index] != _ABSENT
        }
        first_with = {readings[index]: index for index in reversed(matched)}
        twin_of = {index: first_with.get(ways) for index, ways in readings.items()}
        is_apart = any(
            axes == readings[i].apart != readings[i].scaled for i, axes in matched.items()
        )

        equations, twins, outputs, omitted = [], [], [], []
        row_axes = [0] * _MAX_ARGUMENTS
        for index, ways in readings.items():
            twin = twin_of[index]
            if index in matched:
                axes = matched[index]
                equations += _equations(index, axes)
                omitted += _omitted_dimensions(ways.scaled, counts[index])
                if twin is not None and twin != index and counts[twin] == counts[index]:
                    twins.append((index, twin))
            else:
                axes = (
                    matched[twin] if twin is not None else ways.apart if is_apart else ways.scaled
                )
                outputs.append(_Output(index, twin, _lengths(axes)))
            row_axes[index] = len(axes.rows)

        unknown = {index for index, is_given in enumerate(given) if not is_given} - modes.keys()
        steps = self._order_steps(equations, unknown, omitted)
        return _Recipe(steps, equations, twins, outputs, array("q", row_axes).tobytes())

    def _match(self, index: int, readings: _Readings, count: int) -> _Axes:
        if axes := _match(readings, count):
            return axes
        argument = self._arguments[index]
        allowed = sorted({len(rows + elements) for rows, elements in readings})
        rows = f"{argument.rows} rows of " if argument.rows else ""
        raise ArgumentError(
            f"{self._name}: {argument.name} is {rows}{argument.elements} elements, so it must have "
            f"{' or '.join(map(str, allowed))} axes, not {count}"
        )

    def _order_steps(
        self, equations: list[_Equation], unknown: set[int], omitted: list[int]
    ) -> list[tuple[int, _Equation | None]]:
        steps: list[tuple[int, _Equation | None]] = []
        while unknown:
            ways: list[tuple[int, _Equation | None]] = [
                (dimension, equation)
                for equation in equations
                for dimension in unknown
                if _formula.dimensions_in(equation.formula) & unknown == {dimension}
                and _formula.degree(equation.formula, dimension) == 1
            ]
            ways += [(dimension, None) for dimension in omitted if dimension in unknown]
            if not ways:
                names = ", ".join(f"{self._dimensions[index].name}=" for index in sorted(unknown))
                raise TypeError(f"{self._name} needs {names}, which the arrays do not give")
            steps.append(ways[0])
            unknown.remove(ways[0][0])
        return steps


def _solve(equation: _Equation, dimension: int, values: list[int], shapes: list[Shape]) -> int:
    """The formula is linear in the dimension. If no value fits, the later check says so."""
    length = math.prod(shapes[equation.argument][equation.axes])
    if not equation.formula.operands:
        return length
    at_zero = equation.value_at(values)
    values[dimension] = 1
    slope = equation.value_at(values) - at_zero
    return max((length - at_zero) // slope, 0) if slope else 0


def pack(values: Sequence[int]) -> bytes:
    """A shape, as C has it."""
    return struct.pack(f"{len(values)}Q{8 * (_MAX_DIMENSIONS - len(values))}x", *values)
