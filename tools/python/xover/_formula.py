"""The formulas of <xover/describe.h> as trees, which can be taken apart as well as evaluated.

The library has checked every formula that is parsed here.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

_INFIXES = [["||"], ["&&"], ["==", "!="], ["<", "<=", ">", ">="], ["+", "-"], ["*", "/", "%"]]


class Formula(NamedTuple):
    operation: str  # "number", "dimension", "negate", "?", or an operator or function as written
    operands: tuple["Formula", ...] = ()
    value: int = 0  # of a number; of a dimension, its index


def parse(text: str, dimensions: Sequence[str]) -> Formula:
    tokens = ["", *reversed(re.findall(r"\w+|\|\||&&|[=!<>]=|\S", text))]

    def closed_expression() -> Formula:
        formula = expression()
        tokens.pop()
        return formula

    def operand() -> Formula:
        token = tokens.pop()
        if token in ("-", "!"):
            return Formula("negate" if token == "-" else token, (operand(),))
        if token == "(":
            return closed_expression()
        if token.isdigit():
            return Formula("number", value=int(token))
        if tokens[-1] != "(":
            return Formula("dimension", value=dimensions.index(token))
        operands = []
        while tokens.pop() != ")":
            operands.append(expression())
        return Formula(token, tuple(operands))

    def infix(level: int) -> Formula:
        if level == len(_INFIXES):
            return operand()
        left = infix(level + 1)
        while tokens[-1] in _INFIXES[level]:
            left = Formula(tokens.pop(), (left, infix(level + 1)))
        return left

    def expression() -> Formula:
        condition = infix(0)
        if tokens[-1] != "?":
            return condition
        return Formula(tokens.pop(), (condition, closed_expression(), expression()))

    return expression()


def _divide(a: int, b: int) -> int:
    return (a // b if (a < 0) == (b < 0) else -(-a // b)) if b else 0


def _cube_root(a: int) -> int:
    nearest = round(math.cbrt(max(a, 0)))
    return nearest - (nearest**3 > max(a, 0))


_FUNCTIONS = {"divide": _divide, "isqrt": math.isqrt, "cube_root": _cube_root}
_IN_PYTHON = {
    "negate": "-{0}",
    "!": "not {0}",
    "?": "{1} if {0} else {2}",
    "||": "bool({0} or {1})",
    "&&": "bool({0} and {1})",
    "/": "divide({0}, {1})",
    "%": "(lambda a, b: b and a - b * divide(a, b))({0}, {1})",
    "ceil_div": "(lambda a, b: b and -(-a // b))({0}, {1})",
    "min": "min({0}, {1})",
    "max": "max({0}, {1})",
    "sqrt": "isqrt(max({0}, 0))",
    "cbrt": "cube_root({0})",
}


def _in_python(formula: Formula) -> str:
    operation, operands, value = formula
    if not operands:
        return str(value) if operation == "number" else f"shape[{value}]"
    pattern = _IN_PYTHON.get(operation, f"{{0}} {operation} {{1}}")
    return f"({pattern.format(*map(_in_python, operands))})"


def as_function(formula: Formula) -> Callable[[Sequence[int]], int]:
    """A function from the values of the dimensions to the formula's."""
    function = eval(f"lambda shape: +{_in_python(formula)}", dict(_FUNCTIONS))
    return cast(Callable[[Sequence[int]], int], function)


def dimensions_in(formula: Formula) -> set[int]:
    if formula.operation == "dimension":
        return {formula.value}
    return set().union(*map(dimensions_in, formula.operands))


def degree(formula: Formula, dimension: int) -> float:
    """As a polynomial in that dimension; infinite if it is not one."""
    if not formula.operands:
        return formula == Formula("dimension", value=dimension)
    degrees = [degree(operand, dimension) for operand in formula.operands]
    if formula.operation == "*":
        return sum(degrees)
    if formula.operation in ("+", "-", "negate"):
        return max(degrees)
    return math.inf if any(degrees) else 0


def factors(formula: Formula, modes: dict[int, int]) -> list[Formula]:
    """Its factors under these modes, as written, but with neighbouring numbers made one."""
    operation, operands, _ = formula
    if not dimensions_in(formula):
        return [Formula("number", value=as_function(formula)(()))]
    if operation == "?" and dimensions_in(operands[0]) <= modes.keys():
        shape = [modes.get(index, 0) for index in range(max(modes, default=0) + 1)]
        return factors(operands[1 if as_function(operands[0])(shape) else 2], modes)
    if operation != "*":
        return [formula]
    left, right = (factors(operand, modes) for operand in operands)
    if is_number(left[-1]) and is_number(right[0]):
        right[0] = Formula("number", value=left.pop().value * right[0].value)
    return left + right


def is_number(formula: Formula) -> bool:
    return formula.operation == "number"


def product(parts: Sequence[Formula]) -> Formula:
    return parts[0] if len(parts) == 1 else Formula("*", (parts[0], product(parts[1:])))
