"""The value of an expression: at one point, or in every row of a block.

Sums, differences, products and whole powers are exact, and so is division by a constant. Any
other quotient, power or function is rounded once, to a float.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

from ..backends.column import Column
from ..backends.contract import Backend
from ..core.errors import DataError
from ..tables.reader import Rows
from ..tables.table import Table
from .expression import FUNCTIONS, Expression
from .terms import MAX_BITS, require_room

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


def column_of(expression: Expression, columns: Mapping[str, Column], backend: Backend) -> Column:
    """The value in each row, where each name has its values in `columns`."""
    kind, operands, text = expression
    if kind == "name":
        return columns[text]
    if not expression.names:
        return next(iter(columns.values())).filled(value_at(expression, {}))
    a = column_of(operands[0], columns, backend)
    if kind == "negative":
        return -a
    if kind == "abs":
        return a if a.ends[0] >= 0 else Column(list(map(abs, a.wholes)), a.denominator)
    if kind in FUNCTIONS:
        return rounded_once(expression, FUNCTIONS[kind], [operand_floats(a, operands[0])], backend)

    if kind in "/^" and not operands[1].names:
        fixed = value_at(operands[1], {})
        if kind == "/" and fixed:
            return exact_product(expression, a, a.filled(1 / fixed))
        if kind == "^" and fixed.denominator == 1:
            whole = whole_power(expression, a, abs(int(fixed)))
            if fixed >= 0:
                return whole
            return quotient(expression, a.filled(Fraction(1)), whole, backend)
    b = column_of(operands[1], columns, backend)
    if kind in "+-":
        return a + b if kind == "+" else a - b
    if kind == "*":
        return exact_product(expression, a, b)
    if kind == "/":
        return quotient(expression, a, b, backend)
    return rounded_once(expression, math.pow, list(map(operand_floats, (a, b), operands)), backend)


def exact_product(part: Expression, a: Column, b: Column) -> Column:
    require_room(max(a.bits + b.bits, (a.denominator * b.denominator).bit_length()), part)
    return a * b


def whole_power(part: Expression, base: Column, exponent: int) -> Column:
    """By repeated squaring."""
    require_room(max(base.bits, base.denominator.bit_length()) * exponent, part)
    if exponent < 2:
        return base if exponent else base.filled(Fraction(1))
    half = whole_power(part, base, exponent // 2)
    return half * half * base if exponent % 2 else half * half


def quotient(part: Expression, a: Column, b: Column, backend: Backend) -> Column:
    """Python rounds the quotient of two whole numbers once, however large they are."""
    if found := a.quick_quotient(b):
        return found
    sides = [a.wholes_times(b.denominator), b.wholes_times(a.denominator)]
    return rounded_once(part, operator.truediv, sides, backend)


def operand_floats(column: Column, part: Expression) -> list[float]:
    try:
        return column.floats()
    except OverflowError:
        raise UndefinedError(part, column.wholes.index(max(column.wholes, key=abs))) from None


def rounded_once(
    part: Expression,
    function: Callable[..., float],
    arguments: Sequence[Iterable[float]],
    backend: Backend,
) -> Column:
    values: list[float] = []
    try:
        values.extend(map(function, *arguments))
    except (ArithmeticError, ValueError):
        raise UndefinedError(part, row=len(values)) from None
    return backend.exact(values)


def located(error: UndefinedError, table: Table, rows: Rows, advice: str) -> DataError:
    """The error as the user can look it up: with its line, and the values there."""
    if not error.part.names:
        return DataError(str(error))
    values = []
    for name in error.part.names:
        column = rows.numbers[name]
        values.append(f"{name} is {column.wholes[error.row] / column.denominator:g}")
    return DataError(
        f"{table.place(rows.places[error.row])}: {error.part} has no finite value,"
        f" as {' and '.join(values)}. {advice}"
    )


def domain_of(error: UndefinedError) -> str | None:
    """The condition under which the part has a value, where that is a simple one."""
    kind, operands, _ = error.part
    if kind in ("log", "ln", "log10"):
        return f"{operands[0]} > 0"
    if kind == "sqrt":
        return f"{operands[0]} >= 0"
    return f"{operands[1]} != 0" if kind == "/" and operands[1].names else None
