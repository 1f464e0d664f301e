"""A fitted formula on another table, which must keep to its units and its categories."""

from __future__ import annotations

from collections.abc import Iterator

from ..backends.contract import Backend
from ..core.errors import DataError
from ..tables.cells import Field
from ..tables.reader import Rows
from ..tables.table import Table
from ..wording import choices
from .design import Design, Weighing, Where
from .formula import Formula


class OtherDesign(Design):
    """For a table that has the target too. Its columns are matched by name."""

    def __init__(
        self,
        table: Table,
        formula: Formula,
        backend: Backend,
        drop: bool,
        weighing: Weighing | None = None,
        where: Where | None = None,
    ) -> None:
        super().__init__(table, formula, backend, drop, weighing=weighing, where=where)
        for name, field in self.reader.fields.items():
            require_fitted_unit(formula, name, field)

    def rows(self, labels_only: bool = False) -> Iterator[Rows]:
        for rows in super().rows(labels_only):
            refuse_unseen(self, rows)
            yield rows


def require_fitted_unit(formula: Formula, name: str, field: Field) -> None:
    fitted = formula.units.get(name, "bare numbers")
    if field.unit not in ("", fitted) and formula.kinds.get(name) == "number":
        raise DataError(f"{name} is given in {field.unit}, but was fitted in {fitted}.")


def refuse_unseen(design: Design, rows: Rows) -> None:
    """A level or a combination that had no rows has no coefficient, and would count as 0."""
    if not rows.labels:
        return
    single = [{name: design.formula.levels[name]} for name in rows.labels]
    for known in [*single, *design.formula.combinations]:
        given = list(zip(*(rows.labels[name] for name in known)))
        if unseen := set(given).difference(zip(*known.values())):
            row = min(map(given.index, unseen))
            place, (name, *others) = design.table.place(rows.places[row]), known
            if others:
                cell = " with ".join(f"{n} = {label!r}" for n, label in zip(known, given[row]))
                raise DataError(
                    f"{place}: the model has never seen {cell}, so it cannot predict there."
                    f" A model without the product {':'.join(known)} can."
                )
            (label,) = given[row]
            raise DataError(
                f"{place}, column {name!r}: the model has never seen the category {label!r}."
                f"{choices(label, known[name])}"
            )
