"""The powers that a degree adds to each feature."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import islice

from ..backends.contract import PURE
from ..tables.reader import Rows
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
    # Most columns show a third value in the first few rows, so a small block is tried first.
    glance = copy.copy(design)
    glance.backend, glance.reader = PURE, design.reader._replace(backend=PURE)
    seen: dict[Term, set[Fraction]] = {term: set() for term in terms}
    collect(glance, islice(glance.rows(), 1), seen)
    collect(design, design.rows(), seen)
    return [term for term, values in seen.items() if len(values) == 2]


def collect(design: Design, blocks: Iterable[Rows], seen: dict[Term, set[Fraction]]) -> None:
    """Add to the values `seen` of each term, and forget a term that has more than two."""
    for rows in blocks if seen else ():
        terms = list(seen) if len(rows.places) else []
        for term, column in zip(terms, design.columns(rows, terms)):
            wholes = islice(set(column.wholes), 3)
            seen[term].update(Fraction(whole, column.denominator) for whole in wholes)
            if len(seen[term]) > 2:
                del seen[term]
        if not seen:
            return
