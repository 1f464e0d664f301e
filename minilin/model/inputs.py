"""From what the user passes (data, model options, a backend's name) to a Design."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain
from numbers import Integral, Number
from typing import TYPE_CHECKING, Any

from ..arguments import is_finite
from ..core.errors import DataError, UsageError
from ..tables.columns import is_row
from ..tables.inputs import table_of
from ..tables.memory import MemoryTable
from ..tables.table import Table
from ..wording import option
from .backend_choice import backend_for
from .choice import Choice, categorised, require_numbers, term_of
from .design import Design, Weighing, Where
from .expression import Expression
from .formula import Formula
from .names import Names
from .terms import (
    categories_in,
    check_degree,
    column_name,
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
    if not isinstance(degree, Integral):
        raise UsageError(f"The degree must be a whole number, not {degree!r}.")
    check_degree(int(degree))
    if data is None:
        data, x = x, None
    x, table = features_named(x), table_of(data)
    if y is None and not table.has_header and not table.is_file:
        raise UsageError("y is missing. Call fit(x, y).")

    own_columns, is_y_apart = list(table), y is not None and not isinstance(y, str)
    y, groups = text_for(y, "y", table), column_for(groups, "groups", table)
    weights, stated, reserved = weighing_from(weights, uncertainty, table)
    if groups:
        reserved[groups] = ""
    if is_y_apart and x is None:  # In fit(x, y), all of x is meant.
        spare = {*reserved, *(field.uncertainty for field in table.fields)}
        x = [name for name in own_columns if name not in spare]
    choice = Choice(table, y, x, reserved)
    formula, weighing = formula_for(choice, bool(intercept), weights, stated)
    for name, kind in formula.kinds.items():
        if kind == "empty" and not partial:
            raise DataError(
                f"Column {name!r} has no rows with a value, so there is nothing to fit."
            )

    design = Design(
        table,
        formula,
        backend_for(backend, table),
        drops(missing),
        weighing=weighing,
        where=where_from(where, table),
        groups=groups,
    )
    design.is_partial = partial
    if left_out := [f"{name} ({why})" for name, why in choice.left_out.items()]:
        design.notes.append(f"Left out: {', '.join(left_out)}.")
    if weights and has_uncertain_cells(table, formula):
        design.notes.append("The weights are used, and the ± in the cells is not.")
    expand(design, choice, int(degree), baselines_from(baseline, design))
    return design


def features_named(x: Any) -> list[str] | None:
    terms = [x] if isinstance(x, str) else x
    if terms is not None and not (is_row(terms) and all(isinstance(term, str) for term in terms)):
        raise UsageError("Beside a table, x names its terms, as in x=['speed', 'speed^2'].")
    return None if terms is None else list(terms)


def text_for(given: Any, role: str, table: Table) -> str | None:
    """Values that come apart from the table join it as a column, and are then named."""
    if given is None or isinstance(given, str):
        return given
    if not isinstance(table, MemoryTable):
        raise UsageError(f"With a file, give {role} as the name of one of its columns.")
    name = getattr(given, "name", None)
    return table.add(name if name and isinstance(name, str) else role, given)


def column_for(given: Any, role: str, table: Table) -> str | None:
    text = text_for(given, role, table)
    if text is None:
        return None
    name = column_name(term_of(text, Names(table)))
    if name is None:
        raise UsageError(f"The {role} come from one column, and {text!r} is none.")
    return name


def weighing_from(
    weights: Any, uncertainty: Any, table: Table
) -> tuple[Expression | None, list[Stated], dict[str, str]]:
    """The weights, the uncertainties, and the columns that these keep from being features."""
    if weights is None and uncertainty is None:
        return None, [], {}
    if weights is not None and uncertainty is not None:
        raise UsageError(
            "Give weights or uncertainty, not both: an uncertainty u is the weight 1/u²."
        )
    from .weighing import numeric_expression, reserved_by, stated

    text, pairs = text_for(weights, "weights", table), uncertainties_in(uncertainty, table)
    names = Names(table)
    expression = None if text is None else numeric_expression(text, names)
    given = [stated(what, size, names) for what, size in pairs]
    return expression, given, reserved_by(expression, given, names.all)


def uncertainties_in(given: Any, table: Table) -> list[tuple[str | None, str]]:
    """What each uncertainty is of, if that is said apart, and its size as text."""
    if given is None:
        return []
    is_texts = isinstance(given, (list, tuple)) and all(isinstance(each, str) for each in given)
    if is_texts and (len(given) < 2 or table.is_file or any("=" in each for each in given)):
        return [(None, each) for each in given]
    pairs = given.items() if isinstance(given, Mapping) else [(None, given)]
    found = []
    for what, size in pairs:
        if isinstance(size, Number):
            if not is_finite(size):
                raise UsageError(f"An uncertainty must be a finite number. It is {size!r}.")
            size = repr(float(size))  # type: ignore[arg-type]
        text = text_for(size, "uncertainty" if what is None else f"u({what})", table)
        found.append((None if what is None else str(what), str(text)))
    return found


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


def where_from(text: Any, table: Table) -> Where | None:
    if text is None:
        return None
    if not isinstance(text, str):
        raise UsageError("where is a condition in text, as in where='speed > 20'.")
    from .condition import parse_condition

    return Where(text.strip(), parse_condition(text, table))


def baselines_from(given: Any, design: Design) -> dict[str, str]:
    """From "g=b", a list of such, or {"g": "b"}."""
    if not isinstance(given, Mapping):
        texts = given if isinstance(given, (list, tuple)) else [] if given is None else [given]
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
        terms, notes = coded(design.formula.terms, levels, cells, choice.is_formula)
        design.formula = design.formula._replace(terms=terms, levels=levels)
        design.notes += notes


def drops(missing: str) -> bool:
    if missing not in ("error", "drop"):
        raise UsageError(f"missing is 'error' or 'drop', not {missing!r}.")
    return missing == "drop"
