"""Choosing the target and the features. Where the user is silent, the table decides."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from ..core.errors import DataError, UsageError
from ..tables.cells import is_missing
from ..tables.table import Table, as_list
from ..wording import option
from .expression import applied, named
from .names import Names
from .terms import MAX_TERMS, Term, categories_in, column_name, columns_in, is_category, name_of

IDENTIFIER = r"(?i:(.+[ _])?id)|.*[a-z]I[dD]"
ROW_NUMBERS = (
    r"(?i)#|index|idx|rownames"
    r"|(row|obs|observation|sample|serial|sr|sl|s)?[ _.]*(no|nr|num|number|n°|#)?\.?"
)


class Choice:
    """The `target` and the `terms` as they were asked for, with `notes` on what was left out.

    `reserved` has the columns that serve otherwise, such as weights, with a reason if it is due.
    `whole_x` has the columns that came as x, apart from y. They are features whatever they hold.
    """

    def __init__(
        self,
        table: Table,
        y: str | None,
        x: Sequence[str] | None,
        reserved: Mapping[str, str],
        whole_x: Sequence[str] | None = None,
    ) -> None:
        self.table, self.reserved, self.whole_x, names = table, reserved, whole_x, Names(table)
        self.left_out: dict[str, str] = {}
        self.is_formula = y is not None and "~" in y and names.find(y) is None
        if y and self.is_formula:
            from .formula_syntax import parse_formula

            if x is not None:
                raise UsageError(f"A formula names all the terms, so leave out {option('x')}.")
            self.target, self.terms = parse_formula(y, names, self._free)
        else:
            features = [term_of(text, names) for text in x or ()]
            self.target = term_of(y, names) if y else self._default_target(features)
            self.terms = [(), *(self._default_features() if x is None else features)]
        if self.target in self.terms:
            raise DataError(
                f"{name_of(self.target)} is both the target and a feature. Leave out the feature."
            )
        used = columns_in(chain(self.target, *self.terms))
        unused = [f"{name} ({why})" for name, why in self.left_out.items() if name not in used]
        self.notes = [f"Left out: {', '.join(unused)}."] if unused and x is None else []

    def _default_target(self, features: Sequence[Term]) -> Term:
        free = set(self._free(columns_in(chain(*features))))
        numbers = [f.name for f in self.table.fields if f.name in free and f.kind == "number"]
        if not numbers:
            raise DataError(f"No numeric column is left to be the target. {self._columns()}")
        return (named(numbers[-1]),)

    def _default_features(self) -> list[Term]:
        free = self._free(columns_in(self.target))
        if not free:
            raise DataError(
                f"No numeric column is left to explain {name_of(self.target)}. {self._columns()}"
            )
        return [(named(name),) for name in free]

    def _free(self, taken: Iterable[str]) -> list[str]:
        """The columns that could be features. The reason for passing over any other is noted."""
        table, free = self.table, []
        if not self.whole_x and all(field.kind == "empty" for field in table.fields):
            raise DataError("There are no rows of data, so there is nothing to fit.")
        taken = {*taken, *(field.uncertainty for field in table.fields)}
        meant = set(self.whole_x or ())
        for j, field in enumerate(table.fields):
            if field.name in taken or (field.kind == "empty" and j in table.unnamed):
                continue
            why = self.left_out.get(field.name) or self.reserved.get(field.name)
            if why is None and field.name not in meant:
                why = objection(table, j, with_categories=self.is_formula)
            if why is None:
                free.append(field.name)
            elif why:
                self.left_out[field.name] = why
        return free

    def _columns(self) -> str:
        kinds = {field.name: field.kind for field in self.table.fields}
        kinds |= dict.fromkeys(self.reserved, "used by another option") | self.left_out
        found = ", ".join(f"{name!r} ({kinds[name]})" for name in islice(self.table, 20))
        return (
            f"The columns are {found}. Name them with {option('y')} and {option('x')},"
            f" or set {option('delimiter')} or {option('skip')}."
        )


def term_of(text: str, names: Names) -> Term:
    """A column's own name always wins, and needs no parser."""
    if name := names.find(text):
        return (named(name),)
    from .term_syntax import parse_term

    return parse_term(text, names)


def text_for(given: Any, role: str, table: Table) -> str | None:
    """Values that come apart from the table join it as a column, and are then named."""
    if given is None or isinstance(given, str):
        return given
    name = None if table.is_file else getattr(given, "name", None)
    return table.add(name if name and isinstance(name, str) else role, given)


def objection(table: Table, j: int, with_categories: bool) -> str | None:
    """Why a column is no feature unless it is asked for."""
    field = table.fields[j]
    if field.kind == "empty" or (field.kind == "text" and not with_categories):
        return field.kind
    for twin in table.twins:
        if field.name == f"{twin} (column {j + 1})":
            raise table.twin_error(twin)
    if field.kind == "text":
        return "labels" if labels_rows(table, j) else None
    return "row numbers" if counts_rows(table, j) else None


def labels_rows(table: Table, j: int) -> bool:
    """Text is no category if no two rows share it, or if it has more values than a model can."""
    seen: set[str] = set()
    rows = 0
    for _, cells in table.blocks([j]):
        labels = [str(cell) for cell in as_list(cells[j]) if not is_missing(cell)]
        seen.update(labels)
        rows += len(labels)
        if len(seen) > MAX_TERMS:
            return True
        if rows > 10 * MAX_TERMS:  # enough to tell, as each value came ten times on average
            break
    return len(seen) == rows


def counts_rows(table: Table, j: int) -> bool:
    """Row numbers need both the name and the values for it: x = 1, 2, 3 is a feature."""
    name = table.fields[j].name
    if not table.has_header or (len(name) == 1 and name != "#"):
        return False
    is_blank = j in table.unnamed or name.startswith("Unnamed: ")
    # A blank name or "id" labels the rows even when some were removed, or all were shuffled.
    in_any_order = (is_blank and j == 0) or re.fullmatch(IDENTIFIER, name)
    if not (in_any_order or is_blank or re.fullmatch(ROW_NUMBERS, name)):
        return False
    expected = None
    for _, cells in table.blocks([j]):
        text = [str(cell).strip() for cell in as_list(cells[j])]
        repeats = not is_blank and len(set(text)) < len(text)
        if repeats or not all(cell.isdecimal() and len(cell) < 19 for cell in text):
            return False
        if text and not in_any_order:
            expected = min(int(text[0]), 1) if expected is None else expected
            if list(map(int, text)) != list(range(expected, expected + len(text))):
                return False
            expected += len(text)
    return True


def categorised(term: Term, table: Table, kinds: Mapping[str, str]) -> Term:
    """A column of text is a category. No arithmetic can be done on one."""
    factors = []
    for factor in term:
        name = column_name((factor,))
        if name and kinds[name] == "text":
            factor = applied("factor", factor)
        if not is_category(factor):
            require_numbers(factor.names, table, kinds)
        elif factor in factors:
            raise DataError(f"{factor.names[0]} is a category, so it has no powers.")
        factors.append(factor)
    return tuple(factors)


def numeric(term: Term) -> Term:
    if categories_in(term):
        raise DataError(f"{name_of(term)} must hold numbers here, not categories.")
    return term


def require_numbers(names: Iterable[str], table: Table, kinds: Mapping[str, str]) -> None:
    for name in names:
        if kinds[name] == "text":
            j, example = table.index(name), ""
            for places, cells in islice(table.blocks([j]), 1):
                example = f" ({table.place(places[0])} has {as_list(cells[j])[0]!r:.40})"
            raise DataError(
                f"{name} must hold numbers here, not categories{example}. Choose another column."
            )
