"""The value of an expression: at one point, or in every row of a block.

Sums, differences, products and whole powers are exact, and so is division by a constant. Any
other quotient, power or function is rounded once, to a float.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

from ..backends.column import Column
from ..backends.contract import Backend
from ..core.errors import DataError
from .expression import FUNCTIONS, Expression

MAX_BITS = 20_000  # in a product: beyond this, a fit would take hours
EXACT: dict[str, Callable[..., Fraction]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "negative": operator.neg,
    "abs": abs,
}
ROUNDED: dict[str, Callable[..., float]] = {**FUNCTIONS, "^": math.pow}


class UndefinedError(DataError):
    """`part` of an expression has no finite value, as log(0) has none, in this row of a block."""

    def __init__(self, part: Expression, row: int = 0) -> None:
        super().__init__(part, row)
        self.part, self.row = part, row

    def __str__(self) -> str:
        return f"{self.part} has no finite value."


def value_at(expression: Expression, point: Mapping[str, float | Decimal | Fraction]) -> Fraction:
    """The value where each name has the value in `point`. It is always within a float's range.

    >>> from minilin.model.parsing import parse
    >>> value_at(parse("0.1 + 1/x^2", ["x"]), {"x": 2})
    Fraction(7, 20)
    """
    kind, operands, text = expression
    values = [value_at(operand, point) for operand in operands]
    try:
        if kind == "name":
            value = Fraction(point[text])
        elif kind == "number":
            value = Fraction(Decimal(text))
        elif kind == "pi":
            value = Fraction(math.pi)
        elif kind in EXACT:
            value = EXACT[kind](*values)
        elif kind == "^" and is_small_whole_power(*values):
            value = values[0] ** int(values[1])
        else:
            value = Fraction(ROUNDED[kind](*map(float, values)))
        float(value)
    except (ArithmeticError, ValueError):
        raise UndefinedError(expression) from None
    return value


def is_small_whole_power(base: Fraction, exponent: Fraction) -> bool:
    bits = max(base.numerator.bit_length(), base.denominator.bit_length())
    return exponent.denominator == 1 and bits * abs(exponent) <= MAX_BITS


def column_of(
    expression: Expression, columns: Mapping[str, Column], size: int, backend: Backend
) -> Column:
    """The value in each of `size` rows, where each name has its values in `columns`."""
    kind, operands, text = expression
    if kind == "name":
        return columns[text]
    if not expression.names:
        return constant(value_at(expression, {}), size)
    a = column_of(operands[0], columns, size, backend)
    if kind == "negative":
        return negative(a)
    if kind == "abs":
        return Column(list(map(abs, a.wholes)), a.denominator)
    if kind in FUNCTIONS:
        return rounded(expression, FUNCTIONS[kind], [a.floats()], backend)

    if kind in "/^" and not operands[1].names:
        fixed = value_at(operands[1], {})
        if kind == "/" and fixed:
            return a * constant(1 / fixed, size)
        if kind == "^" and fixed.denominator == 1:
            whole = power(a, abs(int(fixed)), expression)
            one = constant(Fraction(1), size)
            return whole if fixed >= 0 else quotient(expression, one, whole, backend)
    b = column_of(operands[1], columns, size, backend)
    if kind in "+-":
        return total(a, b if kind == "+" else negative(b))
    if kind == "*":
        require_room(a.bits + b.bits, expression)
        return a * b
    if kind == "/":
        return quotient(expression, a, b, backend)
    return rounded(expression, math.pow, [a.floats(), b.floats()], backend)


def constant(value: Fraction, size: int) -> Column:
    return Column([value.numerator] * size, value.denominator)


def negative(a: Column) -> Column:
    return a * constant(Fraction(-1), a.size)


def total(a: Column, b: Column) -> Column:
    common = math.lcm(a.denominator, b.denominator)
    m, n = common // a.denominator, common // b.denominator
    return Column([m * p + n * q for p, q in zip(a.wholes, b.wholes)], common)


def power(base: Column, exponent: int, part: Expression) -> Column:
    """By repeated squaring."""
    require_room(max(base.bits, base.denominator.bit_length()) * exponent, part)
    if exponent < 2:
        return base if exponent else constant(Fraction(1), base.size)
    half = power(base, exponent // 2, part)
    return half * half * base if exponent % 2 else half * half


def quotient(part: Expression, a: Column, b: Column, backend: Backend) -> Column:
    tops = [whole * b.denominator for whole in a.wholes]
    bottoms = [whole * a.denominator for whole in b.wholes]
    return rounded(part, operator.truediv, [tops, bottoms], backend)


def rounded(
    part: Expression,
    function: Callable[..., float],
    arguments: Sequence[Sequence[float]],
    backend: Backend,
) -> Column:
    values: list[float] = []
    try:
        values.extend(map(function, *arguments))
    except (ArithmeticError, ValueError):
        raise UndefinedError(part, row=len(values)) from None
    return backend.column(values) or Column.of(values)


def require_room(bits: int, product: object) -> None:
    if bits > MAX_BITS:
        raise DataError(
            f"{product} would need over {MAX_BITS // 3:,} digits, as its values"
            " differ so much in size. Lower the degree, or take logarithms."
        )
