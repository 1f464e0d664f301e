"""The exact optimum of a model, or the reason why it has none."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ..backends.contract import Backend
from ..backends.optimum import Optimum
from ..backends.precision import precision, to_decimal
from ..core.errors import DataError, SingularMatrixError
from ..core.matrix import Matrix
from ..core.problem import Problem
from ..model.design import Design
from ..model.sums import Sums, sums_of
from .problem import problem_of

if TYPE_CHECKING:
    from .collinear import Search

MANY_TERMS = 24  # with fewer, the complete search for relations takes only milliseconds
SAFE_INFLATION = 1e23  # up to here, no relation can hide in the rounding of doubles


class TooFewRowsError(DataError):
    """There are more coefficients than rows."""


def optimum_of(problem: Problem, sums: Sums, backend: Backend) -> Optimum:
    """`problem` is the one that was made from these sums."""
    ridge = sums.formula.ridge
    require_rows(sums, 1 if ridge else problem.size)
    optimum = backend.solve_in_floats(problem)
    if optimum is None:
        if problem.size >= MANY_TERMS and not ridge:
            search = search_in(problem, sums)
            search.refuse(search.guessed(backend))  # far quicker than to fail in solving
        with failure_explained(problem, sums):
            optimum = backend.solve(problem)
    if not ridge:
        refuse_hidden_relations(problem, sums, optimum.inverse)
    for value, name in zip(optimum.theta, sums.formula.names):
        if value and not sys.float_info.min < abs(float(value)) < math.inf:
            raise DataError(
                f"The coefficient of {name}, {value:.3e}, does not fit a float. Change its units."
            )
    return optimum


def refuse_hidden_relations(problem: Problem, sums: Sums, inverse: Matrix) -> None:
    """Columns that differ only by their rounding can be solved for, but the answer is nonsense."""
    with precision(20):
        inflations = [to_decimal(problem.XtX[j, j]) * inverse[j, j] for j in range(problem.size)]
    if sums.epsilons or sum(map(float, inflations)) > SAFE_INFLATION:
        search = search_in(problem, sums)
        if search.is_needed(inflations):
            search.refuse(search.complete())


@contextmanager
def failure_explained(problem: Problem, sums: Sums) -> Iterator[None]:
    try:
        yield
    except SingularMatrixError:
        search = search_in(problem, sums)
        search.refuse(search.complete())
        raise
    except DataError:
        raise
    except ValueError as error:  # PyPy's Decimal is bound by the limit on printing integers
        raise DataError(f"The values are too far apart for this Python: {error}") from None


def search_in(problem: Problem, sums: Sums) -> Search:
    from .collinear import Search

    return Search(problem, sums.formula.terms, sums.epsilons)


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
        refuse_collinear(sums, backend)


def refuse_collinear(sums: Sums, backend: Backend) -> None:
    """Even where there are too few rows to fit."""
    search = search_in(problem_of(sums, backend), sums)
    if len(sums.formula.terms) >= MANY_TERMS:
        search.refuse(search.guessed(backend))
    search.refuse(search.complete())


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
    advice = "Add rows, or choose fewer terms."
    if not sums.n_excluded:
        advice += " If the table lies on its side, transpose it."
    raise TooFewRowsError(f"{need}, but there {found}. {advice}")
