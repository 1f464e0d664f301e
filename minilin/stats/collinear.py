"""Find the terms that others already explain, and say how.

Exact arithmetic would call x/3, saved to 15 digits, independent of x, and return
nonsense. So the user's own columns are judged at about the rounding of their data.
Powers and products that minilin formed are exact, and are judged exactly: a
parabola in timestamps is hard, but it is not collinear.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from operator import mul
from typing import NamedTuple

from ..backends.contract import PURE
from ..backends.optimum import Optimum, length_of
from ..backends.precision import precision, to_decimal
from ..core.errors import SingularMatrixError
from ..core.problem import Problem
from ..model.sums import Sums
from ..model.terms import Term, name_of
from .problem import problem_of

# These compare sums of squares, so 1e-26 stands for 13 digits.
ROUNDING, LAST_BITS, EXPLAINED = Decimal("1e-26"), Decimal("1e-30"), Decimal("1e-4")


class Relation(NamedTuple):
    """In every row, term number `term` equals the sum of `mix[j]` times term j."""

    term: int
    mix: dict[int, Decimal]


def is_suspect(problem: Problem, optimum: Optimum) -> bool:
    """Is any column all but explained by the others? Only then is the full search needed."""
    with precision(20):
        inflations = (
            to_decimal(problem.XtX[j, j]) * optimum.inverse[j, j] for j in range(len(optimum.theta))
        )
        return any(inflation * ROUNDING * 100 > 1 for inflation in inflations)


def relations(problem: Problem, terms: Sequence[Term]) -> list[Relation]:
    """From each term in turn, subtract what the earlier ones explain (Gram-Schmidt)."""
    length, found = length_of(problem), []
    with precision(2 * length + 60):
        A = [[to_decimal(total) for total in row] for row in problem.XtX]
        kept: list[int] = []
        basis: list[
            tuple[list[Decimal], Decimal]
        ] = []  # mixes of the kept terms, and their squares
        for k in sorted(range(len(terms)), key=lambda k: len(terms[k])):
            overlaps, mix = [A[k][j] for j in kept], [Decimal(0)] * len(kept)
            for direction, square in basis:
                share = sum(map(mul, direction, overlaps)) / square
                mix[: len(direction)] = [a + share * b for a, b in zip(mix, direction)]
            left = A[k][k] - sum(map(mul, mix, overlaps))
            shares = {j: c for j, c in zip(kept, mix) if c * c * A[j][j] > 10**6 * left}
            exactly = left <= A[k][k].scaleb(-length - 8)
            if exactly or within_rounding(problem, terms, A, {**shares, k: Decimal(1)}, left):
                floor = A[k][k].scaleb(-length - 8)
                found.append(
                    Relation(k, {j: c for j, c in shares.items() if c * c * A[j][j] > floor})
                )
            else:
                kept.append(k)
                basis.append(([-c for c in mix] + [Decimal(1)], left))
    return found


def independent(sums: Sums, terms: Sequence[Term], intercept: bool) -> list[int]:
    """The features, counted from 0, that earlier ones do not explain. The sums start with ones."""
    first = 0 if intercept else 1
    problem = problem_of(sums.under(sums.formula._replace(terms=list(terms[first:]))), PURE)
    spare = {first + found.term for found in relations(problem, terms[first:])}
    return [j - 1 for j in range(1, len(terms)) if j not in spare]


def within_rounding(
    problem: Problem,
    terms: Sequence[Term],
    A: list[list[Decimal]],
    shares: dict[int, Decimal],
    left: Decimal,
) -> bool:
    """Could the rounding of one of the user's own columns account for all that is `left`?"""
    uses = Counter(factor for j in shares for factor in set(terms[j]))
    for j, share in shares.items():
        if (
            len(terms[j]) == 1
            and uses[terms[j][0]] == 1
            and left <= ROUNDING * share * share * A[j][j]
        ):
            squares, total, ones = problem.XtX[j, j], problem.XtX[0, j], problem.XtX[0, 0]
            variation = to_decimal(squares - total**2 / ones if problem.intercept else squares)
            # Far from zero, a column can vary in its last digits only. Whole numbers do so exactly.
            whole = squares.denominator == 1 and A[j][j] < problem.n * 10**38
            if left <= EXPLAINED * share * share * variation or (
                not whole and variation <= LAST_BITS * A[j][j]
            ):
                return True
    return False


def refusal(relation: Relation, terms: Sequence[Term]) -> SingularMatrixError:
    name = name_of(terms[relation.term])
    if not any(terms[j] for j in relation.mix):
        value = float(sum(relation.mix.values()))
        return SingularMatrixError(
            f"{name} is constant, {value:.10g} in every row, so its effect cannot be measured."
            " Leave it out."
        )
    parts = []
    for j, share in sorted(relation.mix.items()):
        size = f"{abs(float(share)):.6g}"
        term = (
            size
            if not terms[j]
            else name_of(terms[j])
            if size == "1"
            else f"{size}·{name_of(terms[j])}"
        )
        parts.append(f"{'-' if share < 0 else '+'} {term}")
    total = " ".join(parts[:12] + ["+ ..."] * (len(parts) > 12))
    total = "-" * (total[0] == "-") + total[2:]
    powers = len(set(terms[relation.term])) < len(terms[relation.term])
    advice = "Lower the degree" if powers else "Leave one out"
    return SingularMatrixError(
        f"{name} is {total} in every row, so their effects cannot be told apart"
        f" (they are collinear). {advice}, or use --ridge."
    )
