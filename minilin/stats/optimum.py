"""The exact optimum of a model, or the reason why it has none."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..backends.contract import Backend
from ..backends.optimum import Optimum
from ..core.errors import DataError, SingularMatrixError
from ..core.problem import Problem
from ..model.design import Design
from ..model.sums import Sums, sums_of
from .collinear import MANY_TERMS, Relation, Search, refuse
from .problem import problem_of


class TooFewRowsError(DataError):
    """There are more coefficients than rows."""


def optimum_of(problem: Problem, sums: Sums, backend: Backend) -> Optimum:
    """`problem` is the one that was made from these sums."""
    require_rows(sums, 1 if sums.formula.ridge else problem.size)
    terms = sums.formula.terms
    search = Search(problem, terms, sums.epsilons)
    optimum = backend.solve_in_floats(problem)
    if optimum is None:
        if not sums.formula.ridge:
            refuse(search.guessed(backend), terms)  # far quicker than to fail in solving
        with failure_explained(search):
            optimum = backend.solve(problem)
    if not sums.formula.ridge and search.is_needed(optimum):
        refuse(search.complete(), terms)
    for value, name in zip(optimum.theta, sums.formula.names):
        if value and not sys.float_info.min < abs(float(value)) < math.inf:
            raise DataError(
                f"The coefficient of {name}, {value:.3e}, does not fit a float. Change its units."
            )
    return optimum


@contextmanager
def failure_explained(search: Search) -> Iterator[None]:
    try:
        yield
    except SingularMatrixError:
        refuse(search.complete(), search.terms)
        raise
    except DataError:
        raise
    except ValueError as error:  # PyPy's Decimal is bound by the limit on printing integers
        raise DataError(f"The values are too far apart for this Python: {error}") from None


def refuse_early(design: Design, x: Sequence[Any]) -> None:
    """Where a few of many arrays look related, the exact sums of those few can prove it."""
    formula, backend = design.formula, design.backend
    suspects = backend.suspect_columns(x) if len(formula.terms) >= MANY_TERMS else []
    if not 0 < 2 * len(suspects) <= len(formula.terms):
        return
    features = [term for term in formula.terms if term]
    chosen = [features[j] for j in suspects]
    smaller = formula._replace(terms=[(), *chosen] if formula.intercept else chosen)
    sums = sums_of(Design(design.table, smaller, backend, drop=True))
    if sums.n > len(formula.terms):
        refuse(relations_in(sums, backend), smaller.terms)


def relations_in(sums: Sums, backend: Backend) -> list[Relation]:
    """At least one, if there are any, and even where there are too few rows to fit."""
    search = Search(problem_of(sums, backend), sums.formula.terms, sums.epsilons)
    return search.guessed(backend) or search.complete()


def require_rows(sums: Sums, least: int) -> None:
    if sums.n >= least:
        return
    size = len(sums.formula.terms)
    found = {0: "are no rows", 1: "is only 1 row"}.get(sums.n, f"are only {sums.n} rows")
    if sums.n_dropped:
        found += f" ({sums.n_dropped:,} more have missing values)"
    elif sums.formula.weights:
        found += " of a weight above 0"
    need = f"{size} coefficients need at least {size} rows" if least > 1 else "A fit needs a row"
    raise TooFewRowsError(
        f"{need}, but there {found}. Add rows, or choose fewer terms."
        " If the table lies on its side, transpose it."
    )
