"""The terms of a model. Each is a product of factors, and gives X one column."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import TypeVar

from ..core.errors import DataError
from .expression import PRECEDENCE, TIGHTEST, Expression, applied, joined, number

MAX_DEGREE = 30
MAX_TERMS = 1000  # Solving takes time in proportion to its cube.
MAX_BITS = 20_000  # in an exact product: beyond this, a fit would take hours

Term = tuple[Expression, ...]  # x^2 is (x, x), and the intercept is the product of none
Item = TypeVar("Item")


def name_of(term: Term) -> str:
    if len(term) == 1:
        return str(term[0])
    parts = []
    for factor, power in Counter(term).items():
        name = factor.bracketed(TIGHTEST)
        parts.append(f"{name}^{power}" if power > 1 else name)
    return ":".join(parts) or "intercept"


def multiplier_name(term: Term) -> str:
    """The name as it stands after a coefficient, as in 3 * (t - 5)."""
    return term[0].bracketed(PRECEDENCE["*"]) if len(term) == 1 else name_of(term)


def expression_of(term: Term) -> Expression:
    powers = [
        applied("^", factor, number(power)) if power > 1 else factor
        for factor, power in Counter(term).items()
    ]
    return joined("*", powers) if powers else number(1)


def column_name(term: Term) -> str | None:
    """The column, if the term is no more than that."""
    return term[0].text if len(term) == 1 and term[0].operator == "name" else None


def columns_in(factors: Iterable[Expression]) -> list[str]:
    return list(dict.fromkeys(name for factor in factors for name in factor.names))


def is_category(factor: Expression) -> bool:
    return factor.operator in ("factor", "level")


def categories_in(factors: Iterable[Expression]) -> list[str]:
    return columns_in(filter(is_category, factors))


def effect_of(term: Term) -> Term:
    """What the terms of all levels have in common: a:g[p] and g[q]:a both give (a, g)."""
    return tuple(sorted(factor.operands[0] if is_category(factor) else factor for factor in term))


def check_degree(degree: int) -> int:
    if not 1 <= degree <= MAX_DEGREE:
        raise DataError(f"The degree must be from 1 to {MAX_DEGREE}, not {degree}.")
    return degree


def require_room(bits: int, product: object) -> None:
    if bits > MAX_BITS:
        raise DataError(
            f"{product} would need over {MAX_BITS // 3:,} digits, as its values"
            " differ so much in size. Lower the degree, or take logarithms."
        )


def distinct(terms: Iterable[Term]) -> list[Term]:
    """Each term once. a:b is the same as b:a."""
    first: dict[Term, Term] = {}
    for term in terms:
        first.setdefault(tuple(sorted(term)), term)
    return limited(first.values())


def limited(terms: Iterable[Item]) -> list[Item]:
    kept = list(islice(terms, MAX_TERMS + 1))
    if len(kept) > MAX_TERMS:
        raise DataError(f"The model has more than {MAX_TERMS:,} terms. Choose fewer.")
    return kept
