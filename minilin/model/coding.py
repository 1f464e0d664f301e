"""Treatment coding, as in R: a category becomes a column of 0 and 1 for each of its levels.

Those columns add up to 1, so beside an intercept one of them is too many: the baseline's. In a
product of several categories more can be too many, and R reports those as NA. Here they are left
out, so that nobody is refused for columns that they did not write.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import chain

from .expression import Expression
from .formula import Formula
from .levels import Cell, Cells
from .terms import Term, categories_in, is_category, limited, name_of

LISTED = 5  # terms that a note names


def coded(formula: Formula, cells: Cells, first_fastest: bool) -> tuple[Formula, list[str]]:
    """A term for each level or cell, and notes. In R, a product's first category varies fastest."""
    levels, by_degree = formula.levels, sorted(formula.terms, key=len)
    ranks = {name: {level: i for i, level in enumerate(found)} for name, found in levels.items()}
    covered = {tuple(sorted(term)) for term in formula.terms}
    dummies: list[Term] = []
    spare: list[Term] = []
    for term in formula.terms:
        names = tuple(categories_in(term))
        if not names:
            dummies.append(term)
            continue
        baselines = covered_baselines(term, levels, covered)
        found = cells.get(names) or {(level,) for level in levels[names[0]]}
        place = {cell: [ranks[name][level] for name, level in zip(names, cell)] for cell in found}
        wanted = [cell for cell in found if baselines.isdisjoint(zip(names, cell))]
        wanted.sort(key=lambda cell: place[cell][::-1] if first_fastest else place[cell])
        earlier = by_degree[: by_degree.index(term)] if len(names) > 1 else []
        explained = explained_cells(term, found, wanted, earlier)
        dummies = limited(chain(dummies, (at(term, c) for c in wanted if c not in explained)))
        spare += [at(term, cell) for cell in wanted if cell in explained]

    notes, combinations = [], []
    for names, found in cells.items():
        possible = math.prod(len(levels[name]) for name in names)
        if len(found) < possible:
            combinations.append(dict(zip(names, map(list, zip(*sorted(found))))))
            notes.append(
                f"Only {len(found):,} of the {possible:,} combinations of {' and '.join(names)}"
                " have rows. The model cannot predict for the others."
            )
    if spare:
        listed = [*map(name_of, spare[:LISTED]), *(["..."] if len(spare) > LISTED else [])]
        notes.append(f"Other terms already cover these, so they count as 0: {', '.join(listed)}.")
    return formula._replace(terms=dummies, combinations=tuple(combinations)), notes


def covered_baselines(
    term: Term, levels: Mapping[str, Sequence[str]], covered: set[Term]
) -> set[tuple[str, str]]:
    """A baseline needs no column where the rest of its term is `covered`, as a:g's is by a."""
    baselines: set[tuple[str, str]] = set()
    for factor in filter(is_category, term):
        rest = tuple(sorted(other for other in term if other != factor))
        if rest in covered:
            (name,) = factor.names
            baselines.add((name, levels[name][0]))
        covered.add(rest)  # if it was not, all the levels are kept, and they add up to it
    return baselines


def at(term: Term, cell: Cell) -> Term:
    """The term with each category at one level."""
    levels = iter(cell)
    return tuple(
        Expression("level", factor.operands, next(levels)) if is_category(factor) else factor
        for factor in term
    )


def explained_cells(
    term: Term, cells: set[Cell], wanted: Sequence[Cell], earlier: Iterable[Term]
) -> set[Cell]:
    """The cells whose columns follow from earlier terms and from the other `wanted` cells.

    An earlier term with the same numeric factors gives sums of cells: g gives each row of the
    table of g by h, and the intercept gives the whole. Each sum that is independent of the others
    settles one cell: one that has no column anyway if it can, and otherwise the last.
    """
    names = categories_in(term)
    order = [*sorted(cells.difference(wanted)), *reversed(wanted)]
    sums: dict[tuple[tuple[str, str], ...], dict[int, Fraction]] = {}
    for other in earlier:
        if numeric_part(other) == numeric_part(term):
            shared = categories_in(other)
            for i, cell in enumerate(order):
                margin = tuple(pair for pair in zip(names, cell) if pair[0] in shared)
                sums.setdefault(margin, {})[i] = Fraction(1)
    return {order[i] for i in pivots(sums.values())}


def numeric_part(term: Term) -> list[Expression]:
    return sorted(factor for factor in term if not is_category(factor))


def pivots(rows: Iterable[dict[int, Fraction]]) -> Iterable[int]:
    """The pivot columns of a sparse matrix, by Gaussian elimination."""
    echelon: dict[int, dict[int, Fraction]] = {}
    for row in rows:
        while row and (first := min(row)) in echelon:
            above = echelon[first]
            ratio = row[first] / above[first]
            changed = {j: row.get(j, 0) - ratio * value for j, value in above.items()}
            row = {j: value for j, value in {**row, **changed}.items() if value}
        if row:
            echelon[min(row)] = row
    return echelon
