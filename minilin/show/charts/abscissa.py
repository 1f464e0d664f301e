"""What a model is drawn against, and its curve along that axis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core.errors import DataError, UsageError
from ...fitting.fitted import Fit
from ...model.expression import named
from ...model.formula import Formula
from ...model.names import Names
from ...model.terms import Term, column_name, columns_in, is_category, name_of
from ...stats.model import Model
from ...stats.prediction import Forecast
from ...wording import choices
from ..text import number
from .shapes import Point
from .styles import SERIES


def abscissa_of(formulas: Sequence[Formula], against: Any = None) -> Term | None:
    """The first thing that all these models can be drawn against, or the one that is asked for.

    None stands for the fitted value.
    """
    first, *others = map(abscissas, formulas)
    shared = [term for term in first if all(term in each for each in others)]
    if against is None:
        return shared[0] if shared else None
    by_name = {name_of(term): term for term in shared}
    if found := Names(by_name).find(str(against)):
        return by_name[found]
    if against == "fitted":
        return None
    advice = choices(str(against), [*by_name, "fitted"])
    raise UsageError(f"The model cannot be drawn against {against!r}.{advice}")


def abscissas(formula: Formula) -> list[Term]:
    """A model of one term is straight against that term, and one of one column is a curve in it.

    One category may come too: it gives a line for each of its levels.
    """
    parts = {without_categories(term) for term in formula.terms} - {()}
    columns = columns_in(factor for part in parts for factor in part)
    if len(formula.levels) > 1 or any(len(each) > len(SERIES) for each in formula.levels.values()):
        return []
    if set(columns) & set(formula.levels):
        return []
    found = list(parts) if len(parts) == 1 else []
    return [*found, (named(columns[0]),)] if len(columns) == 1 else found


def without_categories(term: Term) -> Term:
    return tuple(factor for factor in term if not is_category(factor))


def curve_at(
    model: Model, abscissa: Term, span: Point, xs: Sequence[float], levels: Sequence[str] = ()
) -> Forecast:
    """The model at these values of the abscissa, for one level of its category.

    It is rewritten to have the abscissa for its one numeric input. `span` is the data's.
    """
    name, formula = name_of(abscissa), model.formula
    terms = formula.terms
    if not column_name(abscissa):
        terms = [
            (named(name), *filter(is_category, term)) if without_categories(term) else term
            for term in terms
        ]
    # Dates too go in as plain numbers.
    formula = formula._replace(terms=terms, kinds={**formula.kinds, name: "number"})
    rewritten = model._replace(formula=formula, ranges={name: span})
    labels = {category: [level] * len(xs) for category, level in zip(formula.levels, levels)}
    try:
        return Fit(rewritten).forecast({name: xs, **labels}, model.level)
    except DataError:
        raise DataError(
            f"The model has no finite value for some {name} from"
            f" {number(xs[0])} to {number(xs[-1])}. Choose another range."
        ) from None
