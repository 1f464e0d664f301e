"""From what the user passes (data, model options, a backend's name) to a Design."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from ..core.errors import DataError, UsageError
from ..tables.inputs import table_of
from ..tables.table import Table
from ..wording import option
from .angles import require_matching_angles
from .backend_choice import backend_for
from .choice import Choice, categorised, require_numbers
from .design import Design, Weighing
from .expression import Expression
from .formula import Formula
from .keywords import (
    baselines_from,
    column_for,
    degree_from,
    features_named,
    text_for,
    weighing_from,
    where_from,
)
from .terms import (
    categories_in,
    columns_in,
    distinct,
    is_category,
    name_of,
)

if TYPE_CHECKING:
    from .weighing import Stated


def design_of(
    data: Any,
    y: Any = None,
    *,
    x: Any = None,
    degree: int = 1,
    intercept: bool = True,
    weights: Any = None,
    uncertainty: Any = None,
    where: Any = None,
    baseline: Any = None,
    groups: Any = None,
    missing: str = "error",
    backend: str = "auto",
    partial: bool = False,
    **unknown: Any,
) -> Design:
    """Takes the model options of `fit`. Data is `partial` if other parts are summed elsewhere."""
    if unknown:
        raise UsageError(f"{min(unknown)} is not an option of the model.")
    if data is None:
        data, x = x, None
    x, table = features_named(x), table_of(data)
    if y is None and not table.has_header and not table.is_file:
        raise UsageError("y is missing. Call fit(x, y).")

    degree, is_y_apart = degree_from(degree), y is not None and not isinstance(y, str)
    whole_x = list(table) if is_y_apart else None  # In fit(x, y), all of x is meant.
    y, groups = text_for(y, "y", table), column_for(groups, "groups", table)
    weights, stated, reserved = weighing_from(weights, uncertainty, table)
    choice = Choice(table, y, x, {**reserved, groups: ""} if groups else reserved, whole_x)
    formula, weighing = formula_for(choice, bool(intercept), weights, stated)
    if not partial:
        require_values(formula)

    engine, where = backend_for(backend, table), where_from(where, table)
    design = Design(table, formula, engine, drops(missing), None, weighing, where, groups)
    design.is_partial, design.notes = partial, choice.notes
    if weights and has_uncertain_cells(table, formula):
        design.notes.append("The weights are used, and the ± in the cells is not.")
    expand(design, choice, degree, baselines_from(baseline, design))
    design.backend = backend_for(backend, table, len(design.formula.terms))
    design.reader = design.reader._replace(backend=design.backend)
    return design


def formula_for(
    choice: Choice, intercept: bool, weights: Expression | None, stated: Sequence[Stated]
) -> tuple[Formula, Weighing]:
    """The formula before its powers and levels are added, which needs a look at the rows."""
    table, target = choice.table, choice.target
    fields = {field.name: field for field in table.fields}
    kinds = {name: field.kind for name, field in fields.items()}
    if any(map(is_category, target)):
        raise DataError(f"{name_of(target)} must hold numbers here, not categories.")
    require_numbers(columns_in(target), table, kinds)
    terms = distinct(categorised(term, table, kinds) for term in choice.terms if term or intercept)
    if not terms:
        raise DataError("The model has no terms and no intercept, so there is nothing to fit.")

    weighing = Weighing(weights)
    formula = Formula(target, terms, {}, {}, {}, has_names=table.has_header)
    if stated or (not weights and has_uncertain_cells(table, formula)):
        from .weighing import propagated

        weighing = propagated(stated, target, terms, table)
    require_numbers(weighing.columns, table, kinds)
    require_matching_angles(formula, fields)
    used = [*columns_in(chain(*terms, target)), *weighing.columns]
    formula = formula._replace(
        kinds={name: kinds[name] for name in used},
        units={name: fields[name].unit for name in used if fields[name].unit},
        weights=str(weights) if weights else None,
        uncertainty=weighing.y_in_words,
        x_uncertainty=weighing.x_in_words,
        y_variance=weighing.y_variance(target),
    )
    return formula, weighing


def require_values(formula: Formula) -> None:
    for name, kind in formula.kinds.items():
        if kind == "empty":
            raise DataError(
                f"Column {name!r} has no rows with a value, so there is nothing to fit."
            )


def has_uncertain_cells(table: Table, formula: Formula) -> bool:
    used = columns_in(chain(formula.target, *formula.terms))
    return any(field.uncertainty and field.name in used for field in table.fields)


def expand(design: Design, choice: Choice, degree: int, baselines: Mapping[str, str]) -> None:
    """Give the design's formula a term for each power and for each level."""
    if degree > 1:
        from .powers import two_valued, with_powers

        pairs = two_valued(design)
        terms = with_powers(design.formula.terms, degree, pairs)
        if design.formula.x_uncertainty and terms != design.formula.terms:
            raise DataError(
                "Only a straight line in one term can allow for uncertainties in x. Leave out"
                f" {option('degree')}, or take x as exact with"
                f" {option('uncertainty', f'{design.formula.inputs[0]}=0')}."
            )
        design.formula = design.formula._replace(terms=terms)
        design.notes += [f"{name_of(t)} has only two values, so it gets no powers." for t in pairs]
    if design.categories:
        from .coding import coded
        from .levels import levels_of

        levels, cells = levels_of(design, categories_in(chain(*choice.terms)), baselines)
        formula = design.formula._replace(levels=levels)
        design.formula, notes = coded(formula, cells, first_fastest=choice.is_formula)
        design.notes += notes


def drops(missing: str) -> bool:
    if missing not in ("error", "drop"):
        raise UsageError(f"missing is 'error' or 'drop', not {missing!r}.")
    return missing == "drop"
