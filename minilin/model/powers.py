"""The powers that a degree adds to each feature."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from operator import eq

from .design import Design
from .terms import Term, distinct, is_category


def with_powers(terms: Sequence[Term], degree: int, pairs: Sequence[Term] = ()) -> list[Term]:
    """Follow each single numeric feature with its powers, unless it is one of the `pairs`."""
    raised: list[Term] = []
    for term in terms:
        highest = degree if is_single(term) and term not in pairs else 1
        raised += [term * power for power in range(1, highest + 1)]
    return distinct(raised)


def is_single(term: Term) -> bool:
    return len(term) == 1 and not is_category(term[0])


def two_valued(design: Design) -> list[Term]:
    """The features that have no use for powers, since a line passes through any two points.

    That cannot be known of a part of the data, as other parts may hold more values.
    """
    terms = [] if design.is_partial else list(filter(is_single, design.formula.terms))
    seen: dict[Term, set[Fraction]] = {term: set() for term in terms}
    for rows in design.rows():
        terms = list(seen) if len(rows.places) else []
        for term, column in zip(terms, design.columns(rows, terms)):
            ends = {Fraction(end, column.denominator) for end in column.ends}
            seen[term] |= ends
            at_ends = sum(column.compared(eq, end).count(1) for end in ends)
            if at_ends < column.size or len(seen[term]) > 2:
                del seen[term]
        if not seen:
            break
    return [term for term, values in seen.items() if len(values) == 2]
