"""The model's keywords, in each of the forms that Python allows: text, numbers, lists, mappings."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral, Number
from typing import TYPE_CHECKING, Any

from ..arguments import is_finite
from ..core.errors import DataError, UsageError
from ..tables.columns import is_row
from ..tables.memory import MemoryTable
from ..tables.table import Table
from ..wording import option
from .choice import term_of
from .design import Design, Where
from .expression import Expression
from .names import Names
from .terms import check_degree, column_name, columns_in

if TYPE_CHECKING:
    from .weighing import Stated


def degree_from(degree: Any) -> int:
    if not isinstance(degree, Integral):
        raise UsageError(f"The degree must be a whole number, not {degree!r}.")
    return check_degree(int(degree))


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


def where_from(text: Any, table: Table) -> Where | None:
    if text is None:
        return None
    if not isinstance(text, str):
        raise UsageError("where is a condition in text, as in where='speed > 20'.")
    from .condition import parse_condition

    return Where(text.strip(), parse_condition(text, table))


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
