"""The result of `validate`, which shows itself as a table or a chart."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from ..model.formula import Formula
from ..model.terms import name_of
from ..wording import option
from .summary import facts_of
from .text import number, printable, table

if TYPE_CHECKING:
    from .charts.chart import Chart

UNUSED = {"degree": 1, "ridge": 0.0, "lasso": 0.0}  # the values that leave a model as it is
KEYS = "candidates training_mse validation_mse reasons best learning_curve held_out n notes"


class Validation(NamedTuple):
    """The first four lists are parallel. A candidate that cannot be fitted has a reason why."""

    candidates: list[dict[str, Any]]
    training_mse: list[float | None]
    validation_mse: list[float | None]
    reasons: list[str | None]
    best: int
    learning_curve: dict[str, list[float]] | None  # of the best candidate
    held_out: str  # which rows were, in words
    n: int
    notes: list[str]
    formula: Formula  # of the highest degree
    source: str | None  # the data's file

    def to_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in KEYS.split()}

    def plot(self) -> Chart:
        """Both errors of each candidate or, if one was asked for, the learning curve."""
        from .charts import drawable
        from .charts.chart import Chart
        from .charts.held_out import learning_curve, validation_curve

        with drawable():
            figure = learning_curve(self) if self.learning_curve else validation_curve(self)
        return Chart(figure, self.source)

    def __repr__(self) -> str:
        lines = [*map(printable, self.opening()), "", *table(self.rows(), align="")]
        if self.learning_curve:
            points = [list(map(number, point)) for point in zip(*self.learning_curve.values())]
            headings = ["training rows", "training MSE", "validation MSE"]
            lines += ["", f"The learning curve of {self.label(self.best)}:"]
            lines += table([headings, *points], align="")
        return "\n".join([*lines, "", *map(printable, self.closing())])

    def _repr_html_(self) -> str:
        from .markup import html_table
        from .notebook import paragraph

        return paragraph(self.opening()) + html_table(self.rows()) + paragraph(self.closing())

    @property
    def settings(self) -> list[str]:
        """Those of degree, ridge and lasso that some candidate uses."""
        used = [s for s, unused in UNUSED.items() if any(c[s] != unused for c in self.candidates)]
        return used or ["degree"]

    @property
    def target(self) -> str:
        return name_of(self.formula.target)

    def label(self, k: int) -> str:
        return ", ".join(f"{name} {number(self.candidates[k][name])}" for name in self.settings)

    def opening(self) -> list[str]:
        method = f"Validated on {self.held_out}."
        if self.formula.scaled:
            method += " Each fit is standardised by its own training rows."
        if self.formula.weights or self.formula.uncertainty:
            method += " The errors are weighted."
        return [facts_of(self.formula, self.n), *self.notes, method]

    def rows(self) -> list[list[str]]:
        rows = [[*self.settings, "training MSE", "validation MSE", ""]]
        for k, candidate in enumerate(self.candidates):
            values = [candidate[name] for name in self.settings]
            values += [self.training_mse[k], self.validation_mse[k]]
            mark = "← best" if k == self.best and len(self.candidates) > 1 else ""
            rows.append([*map(number, values), "failed" if self.reasons[k] else mark])
        return rows

    def closing(self) -> list[str]:
        lines = [f"{self.label(k)} failed. {why}" for k, why in enumerate(self.reasons) if why]
        error = number((self.validation_mse[self.best] or 0.0) ** 0.5, 4)
        typical = f"On held-out rows, the root mean squared error in {self.target} is {error}."
        if len(self.candidates) == 1:
            examples = f"{option('degree', [1, 2, 3])} or {option('ridge', [0, 1, 10])}"
            return [typical, f"To compare models, add {examples}."]
        return [*lines, f"The best is {self.label(self.best)}. {typical}", *self.edges()]

    def edges(self) -> list[str]:
        """A best value at the end of those tried may not be the best that there is."""
        lines = []
        for name in self.settings:
            tried, value = {c[name] for c in self.candidates}, self.candidates[self.best][name]
            if len(tried) > 1 and self.validation_mse[self.best]:
                if value == max(tried):
                    lines.append(f"That is the highest {name} tried. A higher one may do better.")
                elif value == min(tried) != UNUSED[name]:
                    lines.append(f"That is the lowest {name} tried. A lower one may do better.")
        return lines
