"""Finds a call's dimensions from its arrays' shapes, and the shapes of its outputs.

An array has an axis for each factor of its formulas: "h" rows of "w * 4" elements are (h, w, 4).
"""

import functools
import math
import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple

from xover import _formula
from xover._errors import ArgumentError
from xover._formula import Formula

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


def _match(axes: _Axes, count: int) -> tuple[list[Formula], int] | None:
    """The formulas of an array's axes, the last taking all that are left, and its axes of rows."""
    rows, elements = axes
    is_open_ended = elements[-1].operation == "number" or (not rows and len(elements) == 1)
    if count == len(rows + elements) or (count > len(rows + elements) and is_open_ended):
        return [*rows, *elements], len(rows)
    if not rows and count <= 1:
        return [_formula.product(elements)], 0
    if rows and count == 2:
        return [_formula.product(rows), _formula.product(elements)], 1
    return None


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

    def _axes(self, argument: Argument, modes: dict[int, int]) -> _Axes:
        names = [dimension.name for dimension in self._dimensions]
        return _Axes(
            *(
                tuple(_formula.factors(_formula.parse(text, names), modes)) if text else ()
                for text in (argument.rows, argument.elements)
            )
        )

    def _make_recipe(self, mode_values: Shape, given: tuple[bool, ...], counts: Shape) -> _Recipe:
        modes = dict(zip(self._modes, mode_values, strict=True))
        recipe = _Recipe([], [], [], [], b"")
        row_axes = [0] * _MAX_ARGUMENTS
        first_with: dict[_Axes, int] = {}
        omitted = []  # the dimensions of last axes that an array lacks, as a grey image's channels
        # Inputs come first, so that an output is the one blamed for a mismatch.
        for index, argument in sorted(enumerate(self._arguments), key=lambda pair: pair[1].access):
            if not argument.access:
                continue
            axes = self._axes(argument, modes)
            if counts[index] == _ABSENT:
                continue
            matched = _match(axes, counts[index])
            if not matched:
                raise self._refuse_axes(argument, axes, counts[index])
            formulas, row_axes[index] = matched
            for axis, formula in enumerate(formulas):
                span = slice(axis, axis + 1 if axis + 1 < len(formulas) else None)
                recipe.equations.append(
                    _Equation(formula, _formula.as_function(formula), index, span)
                )
            if len(axes.rows) == 1 and len(axes.elements) == 2 == counts[index]:
                omitted += [axes.elements[1].value] * (axes.elements[1].operation == "dimension")
            twin = first_with.setdefault(axes, index)
            if twin != index and counts[twin] == counts[index]:
                recipe.twins.append((index, twin))

        for index, argument in enumerate(self._arguments):
            if argument.access and counts[index] == _ABSENT:
                axes = self._axes(argument, modes)
                model = first_with.get(axes)
                is_scalar = axes == ((), (Formula("number", value=1),))
                lengths = (
                    [] if is_scalar else [*map(_formula.as_function, axes.rows + axes.elements)]
                )
                recipe.outputs.append(_Output(index, model, lengths))
                row_axes[index] = len(axes.rows) if model is None else row_axes[model]

        unknown = {index for index, is_given in enumerate(given) if not is_given} - modes.keys()
        return recipe._replace(
            steps=self._order_steps(recipe.equations, unknown, omitted),
            row_axes=struct.pack(f"{_MAX_ARGUMENTS}q", *row_axes),
        )

    def _refuse_axes(self, argument: Argument, axes: _Axes, count: int) -> ArgumentError:
        allowed = sorted({2 if axes.rows else 1, len(axes.rows + axes.elements)})
        rows = f"{argument.rows} rows of " if argument.rows else ""
        return ArgumentError(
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
