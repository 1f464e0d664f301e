"""validate(): the held-out errors of some settings, as numbers, as a table and as a chart."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from ..backends.progress import Report, silent
from ..core.errors import DataError
from ..fitting.notes import notes_on
from ..model.design import Design
from ..model.formula import Formula
from ..model.inputs import design_of
from ..model.other_data import OtherDesign
from ..model.sums import Sums, sums_of
from ..model.terms import name_of
from ..stats.candidates import candidates_for, grid
from ..stats.evaluation import with_target
from ..stats.folds import Folds
from ..stats.learning_curve import learning_curve_of
from ..stats.scheme import Scheme
from ..tables.file import is_file, opened
from ..wording import option
from .summary import facts_of
from .text import number, printable, table

if TYPE_CHECKING:
    from .charts.chart import Chart

UNUSED = {"degree": 1, "ridge": 0.0, "lasso": 0.0}  # the values that leave a model as it is
KEYS = "candidates training_mse validation_mse reasons best learning_curve held_out n notes"


def validate(
    data: Any = None,
    y: Any = None,
    *,
    degree: Any = None,
    ridge: Any = None,
    lasso: Any = None,
    scale: bool = False,
    folds: Any = None,
    holdout: Any = None,
    seed: int = 0,
    learning_curve: bool = False,
    progress: Report = silent,
    **options: Any,
) -> Validation:
    """Try each combination of these degrees and penalties on rows that it was not fitted to.

    `folds` is a number, "loo" or a column, and `holdout` is a share of the rows or other data.
    The data and the rest of the model are given as to `fit`.

    >>> x, y = [20, 40, 60, 80, 100], [5, 15, 25, 40, 55]
    >>> result = validate(x, y, degree=[1, 2, 3], folds="loo")
    >>> result.candidates[result.best]
    {'degree': 2, 'ridge': 0.0, 'lasso': 0.0}
    """
    scheme, settings = Scheme.of(folds, holdout, seed), grid(degree, ridge, lasso)
    data, model = opened(data, options)
    design = design_of(data, y, groups=folds if scheme.kind == "column" else None, **model)
    candidates = candidates_for(design, settings, scale)
    summed = scheme.summed(design, learning_curve, progress)
    result = compared(settings, candidates, scheme, summed, options, progress)
    if learning_curve:
        curve = learning_curve_of(summed, candidates[result.best], scheme.seed, progress)
        return result._replace(learning_curve=curve)
    return result


def compared(
    settings: list[dict[str, Any]],
    candidates: list[Formula],
    scheme: Scheme,
    folds: Folds,
    options: dict[str, Any],
    progress: Report,
) -> Validation:
    design = folds.design
    n, notes = folds.total.n, notes_on(folds.total, design)
    if scheme.kind == "table":
        held, its_notes = other_data(design, scheme.value, options, progress)
        folds.hold_out(held)
        notes += its_notes
    training, held_out = scheme.tallies(folds, candidates, progress)
    training_mse, validation_mse = [t.mean() for t in training], [t.mean() for t in held_out]
    reasons = [first.reason or second.reason for first, second in zip(training, held_out)]
    if all(error is None for error in validation_mse):
        raise DataError(f"No candidate can be fitted. {reasons[0]}")
    return Validation(
        candidates=settings,
        training_mse=training_mse,
        validation_mse=validation_mse,
        reasons=reasons,
        held_out=scheme.described(folds),
        n=n,
        notes=notes,
        formula=design.formula._replace(scaled=any(each.scaled for each in candidates)),
        source=design.table.path,
    )


def other_data(
    design: Design, given: Any, options: dict[str, Any], progress: Report
) -> tuple[Sums, list[str]]:
    """The sums of a table or a pair (x, y), read as the design's own, and the notes on that."""
    x, y = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
    try:
        table, formula = with_target(design.formula, opened(x, options)[0] if is_file(x) else x, y)
        other = OtherDesign(
            table, formula, design.backend, design.reader.drop, design.weighing, design.where
        )
        sums = sums_of(other, progress)
    except DataError as error:
        raise DataError(f"In the held-out data: {error}") from None
    if not sums.n:
        raise DataError("The held-out data has no rows to test on.")
    notes = [note for note in notes_on(sums, other) if note not in formula.notes]
    return sums.under(design.formula), [f"In the held-out data: {note}" for note in notes]


class Validation(NamedTuple):
    """The first four lists are parallel. A candidate that cannot be fitted has a reason why."""

    candidates: list[dict[str, Any]]
    training_mse: list[float | None]
    validation_mse: list[float | None]
    reasons: list[str | None]
    held_out: str  # which rows were, in words
    n: int
    notes: list[str]
    formula: Formula  # of the highest degree
    source: str | None  # the data's file
    learning_curve: dict[str, list[float]] | None = None  # of the best candidate

    @property
    def best(self) -> int:
        """The index of the lowest validation error, and the first of equals."""
        errors = enumerate(self.validation_mse)
        return min((error, k) for k, error in errors if error is not None)[1]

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
        settings, best = self.settings, self.best
        rows = [[*settings, "training MSE", "validation MSE", ""]]
        for k, candidate in enumerate(self.candidates):
            values = [candidate[name] for name in settings]
            values += [self.training_mse[k], self.validation_mse[k]]
            mark = "← best" if k == best and len(self.candidates) > 1 else ""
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
