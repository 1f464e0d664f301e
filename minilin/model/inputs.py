"""From what the user passes (data, model options, a backend's name) to a Design."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from itertools import chain
from numbers import Integral
from typing import TYPE_CHECKING, Any

from ..core.errors import DataError, UsageError
from ..tables.file import table_of
from ..tables.table import Table
from ..wording import option
from .angles import require_matching_angles
from .backend_choice import backend_for
from .choice import Choice, categorised, numeric, require_numbers, term_of, text_for
from .design import Design, Weighing, Where
from .expression import Expression
from .formula import Formula
from .names import Names
from .terms import categories_in, check_degree, column_name, columns_in, distinct, name_of

if TYPE_CHECKING:
    from .weighing import Stated


def design_of(
    data: Any,
    y: Any = None,
    *,
    x: Any = None,
    degree: Any = 1,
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
    table, x = table_and_features(data, y, x)
    if not isinstance(degree, Integral):
        raise UsageError(f"The degree must be a whole number, not {degree!r}.")
    degree = check_degree(int(degree))
    is_y_apart = y is not None and not isinstance(y, str)
    whole_x = list(table) if is_y_apart else None  # In fit(x, y), all of x is meant.
    y, groups = text_for(y, "y", table), column_for(groups, "groups", table)
    stated: list[Stated] = []
    reserved: dict[str, str] = {}
    if weights is not None or uncertainty is not None:
        from .weighing import weighing_from

        weights, stated, reserved = weighing_from(weights, uncertainty, table)
    choice = Choice(table, y, x, {**reserved, groups: ""} if groups else reserved, whole_x)
    formula, weighing = formula_for(choice, bool(intercept), degree, weights, stated)
    for name, kind in formula.kinds.items():
        if kind == "empty" and not partial:
            raise DataError(
                f"Column {name!r} has no rows with a value, so there is nothing to fit."
            )

    engine, where = backend_for(backend, table), where_from(where, table)
    design = Design(table, formula, engine, drops(missing), None, weighing, where, groups)
    design.is_partial, design.notes = partial, choice.notes
    if weights and has_uncertain_cells(table, formula):
        design.notes.append("The weights are used, and the ± in the cells is not.")
    expand(design, choice, degree, baselines_from(baseline, design))
    # The best backend depends on the number of terms, which is known only now.
    design.backend = backend_for(backend, table, len(design.formula.terms))
    design.reader = design.reader._replace(backend=design.backend)
    return design


def formula_for(
    choice: Choice, intercept: bool, degree: int, weights: Expression | None, stated: list[Stated]
) -> tuple[Formula, Weighing]:
    """The formula before its powers and levels are added, which needs a look at the rows."""
    table, target = choice.table, choice.target
    fields = {field.name: field for field in table.fields}
    kinds = {name: field.kind for name, field in fields.items()}
    require_numbers(columns_in(numeric(target)), table, kinds)
    terms = distinct(categorised(term, table, kinds) for term in choice.terms if term or intercept)
    if not terms:
        raise DataError("The model has no terms and no intercept, so there is nothing to fit.")

    weighing = Weighing(weights)
    formula = Formula(target, terms, {}, {}, {}, has_names=table.has_header)
    if stated or (not weights and has_uncertain_cells(table, formula)):
        from .weighing import propagated

        weighing = propagated(stated, formula, degree, table)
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


def has_uncertain_cells(table: Table, formula: Formula) -> bool:
    used = columns_in(chain(formula.target, *formula.terms))
    return any(field.uncertainty and field.name in used for field in table.fields)


def expand(design: Design, choice: Choice, degree: int, baselines: Mapping[str, str]) -> None:
    """Give the design's formula a term for each power and for each level."""
    if degree > 1:
        from .powers import two_valued, with_powers

        pairs = two_valued(design)
        terms = with_powers(design.formula.terms, degree, pairs)
        design.formula = design.formula._replace(terms=terms)
        design.notes += [f"{name_of(t)} has only two values, so it gets no powers." for t in pairs]
    if design.categories:
        from .coding import coded
        from .levels import levels_of

        levels, cells = levels_of(design, categories_in(chain(*choice.terms)), baselines)
        formula = design.formula._replace(levels=levels)
        design.formula, notes = coded(formula, cells, first_fastest=choice.is_formula)
        design.notes += notes


def table_and_features(data: Any, y: Any, x: Any) -> tuple[Table, list[str] | None]:
    """Beside data, `x` names the features. By itself, it is the data."""
    if data is None:
        data, x = x, None
    terms = [x] if isinstance(x, str) else x
    is_list = isinstance(terms, Collection) and getattr(terms, "ndim", 1) == 1
    if terms is not None and not (is_list and all(isinstance(term, str) for term in terms)):
        raise UsageError("Beside a table, x names its terms, as in x=['speed', 'speed^2'].")
    table = table_of(data)
    if y is None and not table.has_header and not table.is_file:
        raise UsageError("y is missing. Call fit(x, y).")
    return table, None if terms is None else list(terms)


def column_for(given: Any, role: str, table: Table) -> str | None:
    text = text_for(given, role, table)
    if text is None:
        return None
    name = column_name(term_of(text, Names(table)))
    if name is None:
        raise UsageError(f"The {role} come from one column, and {text!r} is none.")
    return name


def where_from(given: Any, table: Table) -> Where | None:
    """Of several conditions, all must hold."""
    if given is None:
        return None
    texts = given if isinstance(given, (list, tuple)) else [given]
    if not texts or not all(isinstance(text, str) for text in texts):
        raise UsageError("where is a condition in text, as in where='speed > 20'.")
    from .condition import parse_condition

    text = texts[0].strip() if len(texts) == 1 else " and ".join(f"({text})" for text in texts)
    return Where(text, parse_condition(text, table))


def baselines_from(given: Any, design: Design) -> dict[str, str]:
    """From "g=b", a list of such, or {"g": "b"}."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        texts = given if isinstance(given, (list, tuple)) else [given]
        if not all(isinstance(text, str) and "=" in text for text in texts):
            raise UsageError(f"Name a column and its level: {option('baseline', 'site=north')}.")
        given = dict(text.split("=", 1) for text in texts)
    baselines = {}
    for text, level in given.items():
        (name, *_) = columns_in(term_of(str(text), Names(design.table)))
        if name not in design.categories:
            raise DataError(
                f"{name} is no category of this model, so it has no baseline."
                f" To make it one, use factor({name}) as a term."
            )
        baselines[name] = str(level).strip()
    return baselines


def drops(missing: str) -> bool:
    if missing not in ("error", "drop"):
        raise UsageError(f"missing is 'error' or 'drop', not {missing!r}.")
    return missing == "drop"
