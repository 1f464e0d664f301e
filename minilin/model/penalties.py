"""Ridge and lasso, as the user asks for them. stats/problem.py turns them into numbers."""

from __future__ import annotations

from typing import Any

from ..arguments import is_finite, require_flags
from ..core.errors import UsageError
from .formula import Formula


def penalised(formula: Formula, ridge: Any = None, lasso: Any = None, scale: Any = None) -> Formula:
    """The formula with these penalties. It keeps its own where none is given."""
    ridge = checked_penalty("ridge", formula.ridge if ridge is None else ridge)
    lasso = checked_penalty("lasso", formula.lasso if lasso is None else lasso)
    require_flags(scale=scale)
    scaled = formula.scaled if scale is None else scale
    return formula._replace(ridge=ridge, lasso=lasso, scaled=bool(scaled and (ridge or lasso)))


def checked_penalty(name: str, value: Any) -> float:
    if not is_finite(value) or value < 0:
        raise UsageError(f"The {name} penalty must be a finite number, 0 or more. It is {value!r}.")
    return float(value)
