"""Find the columns that earlier ones explain, from their sums of products alone."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import mul
from typing import Any, TypeVar

Verdict = TypeVar("Verdict")
Mix = dict[int, Any]  # how much to take of each column

# A wrong guess costs only time, so this need only lie well between the rounding of floats and 1.
NEGLIGIBLE = 1e-9


def gram_schmidt(
    A: Sequence[Sequence[Any]],
    order: Iterable[int],
    judge: Callable[[int, Mix, Any], Verdict | None],
) -> Iterator[Verdict]:
    """From each column in turn, subtract the mix of those kept so far that is nearest to it.

    `judge` gets the column, that mix, and the sum of squares that is left. None keeps the column.
    """
    kept: list[int] = []
    basis: list[tuple[list[Any], Any]] = []  # orthogonal mixes of kept columns, and their squares
    for k in order:
        overlaps = [A[k][j] for j in kept]
        mix = [0] * len(kept)
        for direction, square in basis:
            share = sum(map(mul, direction, overlaps)) / square
            mix[: len(direction)] = [a + share * b for a, b in zip(mix, direction)]
        left = A[k][k] - sum(map(mul, mix, overlaps))
        if verdict := judge(k, dict(zip(kept, mix)), left):
            yield verdict
        else:
            kept.append(k)
            basis.append(([-share for share in mix] + [1], left))


def dependent_columns(correlations: Sequence[Sequence[float]]) -> dict[int, Mix]:
    def judge(k: int, mix: Mix, left: float) -> tuple[int, Mix] | None:
        return (k, mix) if left < NEGLIGIBLE else None

    return dict(gram_schmidt(correlations, range(len(correlations)), judge))
