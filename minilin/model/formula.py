"""The model: what is explained by what. Where the user is silent, the table decides."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from ..core.errors import DataError
from ..tables.cells import Field
from ..tables.table import Table, as_list
from .terms import FUNCTIONS, Factor, Term, check_degree, name_of, parse, with_powers

IDENTIFIER = r"(?i:(.+[ _])?id)|.*[a-z]I[dD]"
ROW_NUMBERS = (
    r"(?i)#|index|idx|rownames"
    r"|(row|obs|observation|sample|serial|sr|sl|s)?[ _.]*(no|nr|num|number|n°|#)?\.?"
)


class Formula(NamedTuple):
    target: Term
    terms: list[Term]  # with the intercept, (), first
    kinds: dict[str, str]  # of every column that is used
    levels: dict[str, list[str]]  # of every category, with its baseline first
    units: dict[str, str]  # where they stand beside the numbers
    weights: str | None = None
    uncertainty: str | None = None
    ridge: float = 0.0
    lasso: float = 0.0
    scaled: bool = False  # the penalties fall on standardised slopes
    x_uncertainty: str | None = None
    has_names: bool = True

    @property
    def intercept(self) -> bool:
        return self.terms[0] == ()

    @property
    def names(self) -> list[str]:
        return [name_of(term) for term in self.terms]

    @property
    def inputs(self) -> list[str]:
        """The columns that a prediction needs."""
        return list(dict.fromkeys(factor.column for term in self.terms for factor in term))

    @property
    def notes(self) -> list[str]:
        notes = [f"{name} is read in {unit}, as written." for name, unit in self.units.items()]
        notes += [
            f"{name} counts in days since 1970-01-01."
            for name, kind in self.kinds.items()
            if kind == "date" and name not in self.levels
        ]
        used = {factor[::2] for term in self.terms for factor in term}
        for name, (first, *_) in self.levels.items():
            if (name, first) not in used:
                notes.append(f"{name} is a category, compared with its baseline {first}.")
        return notes

    def largest(self, term: Term, ranges: Mapping[str, tuple[float, float]]) -> Decimal:
        size = Decimal(1)
        for f in term:
            if f.function != "factor" and f.column in ranges:
                function = FUNCTIONS.get(f.function, float)
                size *= Decimal(max(abs(function(end)) for end in ranges[f.column]))
        return size

    @property
    def is_plain(self) -> bool:
        """Is each term just a column of numbers, once?"""
        features = self.terms[self.intercept :]
        bare = all(len(term) == 1 and not term[0].function for term in features)
        return bare and all(self.kinds[name] == "number" for name in self.inputs)


def choose(
    table: Table,
    x: Sequence[str] | None,
    degree: int,
    intercept: bool,
    y: str | None,
    weights: str | None,
    uncertainty: str | None,
) -> tuple[Formula, dict[str, str]]:
    """The formula, before its categories are expanded, and why each unused column was left out."""
    check_degree(degree)
    fields = {field.name: field for field in table.fields}
    if not (x and y) and all(field.kind == "empty" for field in table.fields):
        raise DataError("There are no rows of data, so there is nothing to fit.")
    weights, uncertainty = (c and table.fields[table.index(c)].name for c in (weights, uncertainty))
    features = [(Factor(name),) if name in fields else parse(name, table) for name in x or ()]
    target = parse(y, table) if y else ()
    taken = {weights, uncertainty, *(f.column for term in [target, *features] for f in term)}

    left_out: dict[str, str] = {}
    if not (x and y):
        free = candidates(table, taken, left_out, needed=(not x) + (not y))
        if not y:
            numbers = [field for field in free if field.kind == "number"]
            if not numbers:
                raise DataError(f"No numeric column is left to be the target. {describe(table)}")
            target = (Factor(numbers[-1].name),)
            free.remove(numbers[-1])
        features = features or [(Factor(field.name),) for field in free]
    if not features:
        raise DataError(
            f"No numeric column is left to explain {name_of(target)}. {describe(table)}"
        )
    if target in features:
        raise DataError(f"{name_of(target)} is both the target and a feature. Leave it out of -x.")

    numeric = [*target, *(Factor(name) for name in (weights, uncertainty) if name)]
    for factor in numeric + [
        f for term in features for f in term if f.function not in ("", "factor")
    ]:
        if factor.function == "factor" or fields[factor.column].kind == "text":
            numeric_or_explain(table, factor)
    features = [tuple(categorised(f, fields[f.column]) for f in term) for term in features]
    terms = with_powers(features, degree)
    kinds = {f.column: fields[f.column].kind for term in [*terms, numeric] for f in term}
    unused = {} if x else {name: why for name, why in left_out.items() if name not in kinds}
    units = {name: fields[name].unit for name in kinds if fields[name].unit}
    return Formula(target, [()] * intercept + terms, kinds, {}, units, weights, uncertainty), unused


def categorised(factor: Factor, field: Field) -> Factor:
    """Text is a category. An empty `level` marks one that the user did not ask for as such."""
    return (
        Factor(factor.column, "factor", "")
        if field.kind == "text" and not factor.function
        else factor
    )


def numeric_or_explain(table: Table, factor: Factor) -> None:
    j = table.index(factor.column)
    example = ""
    for places, cells in islice(table.blocks([j]), 1):
        example = f" ({table.place(places[0])} has {as_list(cells[j])[0]!r:.40})"
    raise DataError(
        f"{factor} must hold numbers here, not categories{example}. Choose another column."
    )


def candidates(
    table: Table, taken: set[str | None], left_out: dict[str, str], needed: int
) -> list[Field]:
    """The columns of numbers and dates that are free, less row numbers."""
    free = []
    for j, field in enumerate(table.fields):
        if field.name in taken:
            continue
        if field.kind in ("number", "date"):
            for twin in (twin for twin in table.twins if field.name == f"{twin} (column {j + 1})"):
                raise table.twin_error(twin)
            free.append((j, field))
        elif field.kind == "text" or j not in table.unnamed:
            left_out[field.name] = field.kind
    for j, field in list(free):
        if len(free) > needed and counts_rows(table, j):
            left_out[field.name] = "row numbers"
            free.remove((j, field))
    return [field for _, field in free]


def counts_rows(table: Table, j: int) -> bool:
    """Row numbers need both the name and the values for it: x = 1, 2, 3 is a feature."""
    name = table.fields[j].name
    blank = j in table.unnamed or name.startswith("Unnamed: ")
    if not table.has_header or (len(name) == 1 and name != "#"):
        return False
    # A blank name or "id" labels the rows even when some were removed, or all were shuffled.
    labels, expected = (blank and j == 0) or re.fullmatch(IDENTIFIER, name), None
    if not (labels or blank or re.fullmatch(ROW_NUMBERS, name)):
        return False
    for _, cells in table.blocks([j]):
        text = [str(cell).strip() for cell in as_list(cells[j])]
        repeats = not blank and len(set(text)) < len(text)
        if repeats or not all(cell.isdecimal() and len(cell) < 19 for cell in text):
            return False
        if not labels:
            expected = min(int(text[0]), 1) if expected is None else expected
            if list(map(int, text)) != list(range(expected, expected + len(text))):
                return False
            expected += len(text)
    return True


def describe(table: Table) -> str:
    found = ", ".join(f"{field.name!r} ({field.kind})" for field in table.fields[:20])
    return f"The columns are {found}. Name them with -y and -x, or set --delimiter or --skip."
