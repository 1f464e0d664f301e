"""Choosing rows by a condition, before anything else is read of them.

A comparison with a missing value is unknown, as in R and SQL. With false < unknown < true, "and"
takes the lesser of two verdicts and "or" the greater. A block's verdicts are one byte to a row.
"""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import compress
from typing import Any

from ..backends.column import Column
from ..core.errors import DataError
from ..tables.cells import Field, value_of
from ..tables.reader import Reader, Rows
from ..tables.table import Table, as_list
from .evaluation import UndefinedError, column_of, domain_of, located, value_at
from .expression import COMPARISONS, Expression, applied, number
from .names import Names
from .parsing import is_arithmetic, not_understood, tokens_of, tree_of
from .subset import Subset

FORMS = (
    "A condition compares expressions or quoted text with < <= == != >= >, and joins comparisons"
    " with and, or, not, as in: 1 <= t <= 3 and site != 'north'."
)
COMPARE = dict(
    zip(COMPARISONS, (operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt))
)
MIRRORED = {"<": ">", "<=": ">=", ">=": "<=", ">": "<"}
# Each has the bits of the one before, so the lesser is a & b and the greater a | b, in all rows
# at once.
FALSE, UNKNOWN, TRUE = 0b00, 0b01, 0b11
Block = dict[str, Any]  # the cells of each column


def parse_condition(text: str, table: Table) -> Expression:
    fields = {field.name: field for field in table.fields}

    def checked(tree: Expression) -> Expression:
        if tree.operator in ("and", "or", "not"):
            return applied(tree.operator, *map(checked, tree.operands))
        if tree.operator not in COMPARISONS:
            raise not_understood(text, FORMS)
        if not all(side.operator == "quote" or is_arithmetic(side) for side in tree.operands):
            raise not_understood(text, FORMS)
        return typed(tree, fields)

    names = Names(table, advice=" If it is text to compare with, put it in quotes.")
    return checked(tree_of(tokens_of(text, names, FORMS), text, FORMS))


def typed(comparison: Expression, fields: Mapping[str, Field]) -> Expression:
    """Check that like is compared with like. Quoted text is read as a cell of the other side."""
    if not comparison.names:
        raise DataError(f"The comparison {comparison} uses no column.")
    if any(fields[name].kind == "text" for name in comparison.names):
        is_bare = not any(side.operands for side in comparison.operands)
        if not is_bare or comparison.operator not in ("==", "!="):
            raise DataError(f"In {comparison}, a column of text can only take == and !=.")
        return comparison
    sides = []
    for side, other in comparison.operands, comparison.operands[::-1]:
        field = fields[other.text] if other.operator == "name" else Field("")
        if side.operator == "quote":
            side = quoted_value(side.text, field, comparison)
        elif field.kind == "date" and not side.names:
            raise DataError(f"{other} holds dates, so compare it with one in quotes: '2024-12-31'.")
        sides.append(side)
    if not sides[0].names:  # A constant goes on the right.
        return applied(MIRRORED.get(comparison.operator, comparison.operator), *reversed(sides))
    return applied(comparison.operator, *sides)


def quoted_value(text: str, field: Field, comparison: Expression) -> Expression:
    if text[:4].isdecimal():  # 2024-12-31 leaves no doubt, however the column writes its dates
        field = field._replace(order="ymd")
    try:
        value = Fraction(value_of(text, field))
    except ValueError as fault:
        raise DataError(f"In {comparison}, {text!r} {fault}.") from None
    return applied("/", number(value.numerator), number(value.denominator))


def chosen_rows(
    condition: Expression, reader: Reader, used: list[str], places: Sequence[int], block: Block
) -> Rows:
    """What `reader` makes of the `used` columns, in the rows in which the condition holds."""
    found = verdicts(condition, reader, places, block)
    unknown = list(compress(places, marking(found, UNKNOWN))) if UNKNOWN in found else []
    if unknown and not reader.drop:  # Reading them raises the error for a missing value.
        read(condition.names, [], reader, *subset(marking(found, UNKNOWN), reader, places, block))
    rows = Rows([], {}, {}, [])
    if TRUE in found:
        # A column that is wanted only for its gaps has none, if it is already a Column.
        needed = {
            name: block[name]
            for name in used
            if name in reader.numeric or not isinstance(block[name], Column)
        }
        rows = reader.read(*subset(marking(found, TRUE), reader, places, needed))
    return rows._replace(dropped=sorted([*rows.dropped, *unknown]), n_excluded=found.count(FALSE))


def verdicts(condition: Expression, reader: Reader, places: Sequence[int], block: Block) -> bytes:
    if condition.operator in COMPARISONS:
        return compared(condition, reader, places, block)
    left = verdicts(condition.operands[0], reader, places, block)
    if condition.operator == "not":
        return left.translate(bytes.maketrans(bytes([FALSE, TRUE]), bytes([TRUE, FALSE])))
    settled, combine = (
        (FALSE, operator.and_) if condition.operator == "and" else (TRUE, operator.or_)
    )
    try:
        right = verdicts(condition.operands[1], reader, places, block)
    except DataError:  # In x > 0 and log(x) < 2, the rows that are already settled do no harm.
        is_open = bytes(verdict != settled for verdict in left)
        if not any(is_open):
            return left
        some = iter(
            verdicts(condition.operands[1], reader, *subset(is_open, reader, places, block))
        )
        right = bytes(next(some) if each else settled for each in is_open)
    both: int = combine(int.from_bytes(left, "big"), int.from_bytes(right, "big"))
    return both.to_bytes(len(left), "big")


def compared(comparison: Expression, reader: Reader, places: Sequence[int], block: Block) -> bytes:
    names = comparison.names
    lenient = reader._replace(drop=True)
    if any(reader.fields[name].kind == "text" for name in names):
        rows = read([], names, lenient, places, block)
        a, b = (
            rows.labels.get(side.text, []) if side.names else [side.text] * len(rows.places)
            for side in comparison.operands
        )
        holds = bytes(map(COMPARE[comparison.operator], a, b))
    else:
        rows = read(names, [], lenient, places, block)
        holds = numbers_compared(comparison, reader, rows) if rows.numbers else b""
        if not rows.dropped:  # The model may need these too, and need not parse them again.
            block.update({n: c for n, c in rows.numbers.items() if n not in reader.categories})
    holds = holds.replace(b"\1", bytes([TRUE]))
    if not rows.dropped:
        return holds
    dropped, known = set(rows.dropped), iter(holds)
    return bytes(UNKNOWN if place in dropped else next(known) for place in places)


def numbers_compared(comparison: Expression, reader: Reader, rows: Rows) -> bytes:
    compare, (left, right) = COMPARE[comparison.operator], comparison.operands
    try:
        column = column_of(left, rows.numbers, reader.backend)
        if right.names:
            return (column - column_of(right, rows.numbers, reader.backend)).compared(compare)
        return column.compared(compare, comparable(value_at(right, {}), column))
    except UndefinedError as error:
        advice = f"Begin the condition with: {domain_of(error) or 'one that rules this out'} and"
        raise located(error, reader.table, rows, f"{advice} ...") from None


def comparable(value: Fraction, column: Column) -> Fraction:
    """Beside floats, 0.1 means the float 0.1, which is a little over a tenth."""
    is_binary = column.denominator & (column.denominator - 1) == 0
    return Fraction(float(value)) if is_binary and value.denominator > 1 else value


def read(
    numeric: list[str], categories: list[str], reader: Reader, places: Sequence[int], block: Block
) -> Rows:
    cells = {name: block[name] for name in (*numeric, *categories)}
    return reader._replace(numeric=numeric, categories=categories).read(places, cells)


def marking(found: bytes, verdict: int) -> bytes:
    """1 in the rows that have this verdict, and 0 in the others."""
    return found.translate(bytes(byte == verdict for byte in range(256)))


def subset(
    keep: bytes, reader: Reader, places: Sequence[int], block: Block
) -> tuple[Sequence[int], Block]:
    kept: Block = {}
    for name, cells in block.items():
        is_array = not isinstance(cells, (Column, list, tuple))
        if is_array and reader.fields[name].is_plain and name not in reader.categories:
            cells = reader.backend.column(cells) or cells
        is_column = isinstance(cells, Column)
        kept[name] = cells.take(keep) if is_column else list(compress(as_list(cells), keep))
    return Subset(places, keep), kept
