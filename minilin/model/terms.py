"""The terms of a model: a, a^2, a:b, log(a), sqrt(a), exp(a) and factor(a)."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice, product
from typing import NamedTuple

from ..core.errors import DataError
from ..tables.table import Table

FUNCTIONS: dict[str, Callable[[float], float]] = {
    "log": math.log,
    "sqrt": math.sqrt,
    "exp": math.exp,
}
MAX_DEGREE, MAX_TERMS = 30, 1000


class Factor(NamedTuple):
    """A column, a function of it, or (for "factor") 1 where it has this level and 0 elsewhere."""

    column: str
    function: str = ""
    level: str | None = None

    def __str__(self) -> str:
        if self.level is not None:
            return f"{self.column}[{self.level}]"
        return f"{self.function}({self.column})" if self.function else self.column


Term = tuple[Factor, ...]  # their product; the intercept is the product of none


def name_of(term: Term) -> str:
    if len(term) == 1:
        return str(term[0])
    powers = (f"{factor}^{n}" if n > 1 else str(factor) for factor, n in Counter(term).items())
    return ":".join(powers) or "intercept"


def parse(text: str, table: Table) -> Term:
    """Read one term. A column's own name always wins."""
    if table.find(text) is None:
        pieces = text.split(":")
        # The longest run of pieces that is a term comes first, for a name may hold a colon.
        for cut in range(min(len(pieces) - 1, MAX_DEGREE), 0, -1):
            left = ":".join(pieces[:cut])
            if cut == 1 or table.find(re.sub(r"^\w+\(|\)?(\^\d+)?$", "", left)) is not None:
                check_degree(len(pieces) - cut)
                return parse(left, table) + parse(":".join(pieces[cut:]), table)
        if power := re.fullmatch(r"(.+)\^\s*([0-9]{1,9})\s*", text):
            base = parse(power[1], table)
            return base * (check_degree(len(base) * int(power[2])) // len(base))
        if call := re.fullmatch(r"\s*(log|sqrt|exp|factor)\((.+)\)\s*", text, re.IGNORECASE):
            return (Factor(table.fields[table.index(call[2])].name, call[1].lower()),)
    return (Factor(table.fields[table.index(text)].name),)


def check_degree(degree: int) -> int:
    if not 1 <= degree <= MAX_DEGREE:
        raise DataError(f"The degree must be from 1 to {MAX_DEGREE}, not {degree}.")
    return degree


def with_powers(terms: Sequence[Term], degree: int) -> list[Term]:
    """Follow each single numeric feature with its powers, and drop what is named twice."""
    powers = [
        term * n
        for term in terms
        for n in range(1, degree + 1 if len(term) == 1 and term[0].function != "factor" else 2)
    ]
    return limited(iter({tuple(sorted(term, key=str)): term for term in powers}.values()))


def with_levels(terms: Sequence[Term], levels: Mapping[str, Sequence[str]]) -> list[Term]:
    """One term for each level. As in R, the first is left out where another term covers it."""

    def expanded() -> Iterator[Term]:
        covered = {frozenset(term) for term in terms}
        for term in terms:
            options = []
            for factor in term:
                if factor.function != "factor":
                    options.append([factor])
                    continue
                rest = frozenset(term) - {factor}
                kept = levels[factor.column][1 if rest in covered else 0 :]
                options.append([factor._replace(level=level) for level in kept])
                covered.add(rest)
            # All the cells of a:b add up to the intercept, so the last is left out.
            cells = math.prod(len(levels[f.column]) if f.function == "factor" else 0 for f in term)
            spare = len(term) > 1 and () in terms and cells == math.prod(map(len, options))
            yield from islice(product(*options), cells - 1 if spare else None)

    return limited(expanded())


def limited(terms: Iterator[Term]) -> list[Term]:
    kept = list(islice(terms, MAX_TERMS + 1))
    if len(kept) > MAX_TERMS:
        raise DataError(f"The model has more than {MAX_TERMS:,} terms. Choose fewer with -x.")
    return kept
