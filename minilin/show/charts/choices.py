"""The choices that several charts share, checked: coefficients, ranges, and parts to hide."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...arguments import is_finite
from ...core.errors import UsageError
from ...fitting.fitted import Fit
from ...model.terms import column_name
from ...tables.columns import is_row
from ...tables.table import folded
from ...wording import choices, option
from .shapes import Point
from .units import bare_name


def positions(fit: Fit, terms: Any, count: int | None = None) -> list[int]:
    """Where the named coefficients stand in θ. By default: the slopes, then the intercept."""
    names = fit.terms
    if terms is None:
        order = list(range(len(names)))
        return ([*order[1:], 0] if fit.model.formula.intercept else order)[:count]
    found = []
    for term in as_words(terms):
        alike = [name for name in names if folded(name) == folded(term)]
        if not alike:
            raise UsageError(f"The model has no term {term!r}.{choices(term, names)}")
        found.append(names.index(term if term in alike else alike[0]))
    if not found or len(found) != (count or len(found)) or len(set(found)) < len(found):
        wanted = {1: "one term", 2: "two different terms"}.get(count or 0, "different terms")
        raise UsageError(f"This chart takes {wanted}. Choose from: {', '.join(names[:40])}.")
    return found


def coefficient_name(fit: Fit, j: int, prefix: str = "coefficient of") -> str:
    term = fit.model.formula.terms[j]
    return f"{prefix} {column_name(term) or bare_name(fit, term)}" if term else "intercept"


def checked_range(ends: Any) -> Point:
    values = list(ends) if is_row(ends) else []
    if not (len(values) == 2 and all(map(is_finite, values)) and values[0] < values[1]):
        raise UsageError("A range is two finite numbers, the lower first, such as 0 and 150.")
    return float(values[0]), float(values[1])


def hidden_parts(hide: Any, parts: Sequence[str]) -> list[str]:
    names = [] if hide is None else as_words(hide)
    for name in names:
        if name not in parts:
            raise UsageError(
                f"This chart has no part {name!r} for {option('hide')}.{choices(name, parts)}"
            )
    return names


def as_words(value: Any) -> list[str]:
    return list(map(str, value if is_row(value) else [value]))
