"""A model's formula, applied to another table that has its target too."""

from __future__ import annotations

from collections.abc import Iterator

from ..backends.contract import Backend
from ..core.errors import DataError
from ..tables.reader import Rows
from ..tables.table import Table
from ..wording import choices
from .design import Design, Weighing, Where
from .formula import Formula
from .terms import columns_in


class OtherDesign(Design):
    """Columns are matched by name, and must be in the units and categories that were fitted."""

    def __init__(
        self,
        table: Table,
        formula: Formula,
        backend: Backend,
        drop: bool,
        weighing: Weighing | None = None,
        where: Where | None = None,
    ) -> None:
        fields = {field.name: field for field in table.fields}
        needed = [*formula.inputs, *columns_in(formula.target)]
        needed += weighing.columns if weighing else []
        needed += where.condition.names if where else []
        for name in needed:
            if name not in fields:
                raise DataError(f"The model needs a column {name!r}.{choices(name, list(fields))}")
            unit, fitted = fields[name].unit, formula.units.get(name)
            if unit and unit != fitted and formula.kinds.get(name) == "number":
                raise DataError(
                    f"{name} is given in {unit}, but was fitted in {fitted or 'bare numbers'}."
                )
        super().__init__(table, formula, backend, drop, weighing=weighing, where=where)

    def rows(self, labels_only: bool = False) -> Iterator[Rows]:
        for rows in super().rows(labels_only):
            refuse_unseen(self.formula, self.table, rows)
            yield rows


def refuse_unseen(formula: Formula, table: Table, rows: Rows) -> None:
    for name, known in formula.levels.items():
        labels = rows.labels.get(name, [])
        if unseen := set(labels).difference(known):
            at = min(map(labels.index, unseen))
            raise DataError(
                f"{table.place(rows.places[at])}, column {name!r}: the model has never seen the"
                f" category {labels[at]!r}.{choices(labels[at], known)}"
            )
