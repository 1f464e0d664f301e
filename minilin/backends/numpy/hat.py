"""Xθ, the leverages and the sandwich at the speed of BLAS. The originals are exact."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from operator import mul

from ...core.gauss_jordan import Number
from ...core.matrix import Matrix
from ..column import Column
from ..column import combine as combine_exactly
from ..precision import precision
from ..pure.hat import Hat, Scores
from .arrays import CACHE, Array, np
from .exact import BITS, BLAS_ROWS, ArrayColumn, adopted
from .inverse import INVERSE_DIGITS, Inverse
from .rounding import FLOAT_BITS, decimals, is_in_range, two_sum

DEPTH = 160  # bits of θ that are used: a float's 53, and 100 more that may cancel
SURE_BITS = 60  # by which a result must exceed what was cut off, to be right to its last bit
MOST_GROWTH = 1000  # of a rounding error of 1e-16, so that 12 digits are safe
FAR_FROM_ZERO = 16  # spreads, beyond which a column must be centred before it is rounded


def combine(columns: Sequence[Column], theta: Sequence[Number]) -> Array:
    """Xθ. It is a sum of limbs times factors, and these are cut so that BLAS does not round."""
    limbs, factors = [np.ones(columns[0].size, np.int32)], [Fraction(0)]
    for value, column in zip(map(Fraction, theta), map(adopted, columns)):
        limbs += column.limbs
        factors += [value * unit for unit in limb_units(column)]
        factors[0] += value * Fraction(column.offset, column.denominator)
    sum_bits = BITS + len(limbs).bit_length()
    pieces, last_unit = cut(factors, FLOAT_BITS - sum_bits)

    places = np.hstack([pieces @ np.array(part, float) for part in chunks(limbs)])
    total, lost = places[0], 0.0
    for place in places[1:]:
        total, rounding = two_sum(total, place)
        lost += rounding
    total += lost
    with np.errstate(over="ignore"):
        values = np.ldexp(total, last_unit)
    unsure = (abs(total) < 2.0 ** (sum_bits + SURE_BITS)) | np.isinf(values)
    if unsure.any():
        values[unsure] = combine_exactly([c.take(unsure.tolist()) for c in columns], theta)
    return values


def limb_units(column: ArrayColumn) -> list[Fraction]:
    """What a 1 in each limb stands for."""
    places = range(len(column.limbs))
    return [Fraction(2 ** (BITS * i + column.shift), column.denominator) for i in places]


def cut(factors: Sequence[Fraction], width: int) -> tuple[Array, int]:
    """Rows of `width` bits each that add up to the factors, in units of 2 to the power given."""
    largest, count = max(map(abs, factors)), math.ceil(DEPTH / width)
    top = largest.numerator.bit_length() - largest.denominator.bit_length() + 1
    power = top - count * width
    unit = Fraction(2) ** power
    wholes = np.array([abs(factor) // unit for factor in factors], object)
    signs = np.array([-1.0 if factor < 0 else 1.0 for factor in factors])
    masks = [(2**width - 1) << (k * width) for k in reversed(range(count))]
    return np.array([wholes & mask for mask in masks], float) * signs, power


def chunks(columns: Sequence[Array]) -> Iterator[list[Array]]:
    """The columns, so many rows at a time that they stay in the cache."""
    step = max(4 * CACHE // len(columns), BLAS_ROWS)
    for start in range(0, len(columns[0]), step):
        yield [column[start : start + step] for column in columns]


class ArrayHat(Hat):
    """The same in floats. `centred` is the inverse for the columns less their `means`."""

    def __init__(self, centred: Array, means: Array) -> None:
        self.centred, self.means = centred, means

    @staticmethod
    def of(inverse: Matrix, intercept: bool) -> ArrayHat | None:
        """None if the columns are so nearly collinear that floats would lose 12 digits."""
        rounded = np.array(inverse.rows, float)
        means = np.zeros(len(rounded))
        if intercept and len(rounded) > 1:
            if not is_well_conditioned(rounded[1:, 1:]) or not np.isfinite(rounded).all():
                return None
            # The intercept is ȳ less the means times the slopes, so its covariances hold the means.
            means[1:] = -np.linalg.solve(rounded[1:, 1:], rounded[1:, 0])
            with precision(INVERSE_DIGITS):
                to_centre = decimals(np.array([1, *means[1:]]))
                first_row = to_centre @ np.array(inverse.rows, object)
                first_row[0] = first_row @ to_centre
            rounded[0] = rounded[:, 0] = first_row.astype(float)
        return ArrayHat(rounded, means) if is_well_conditioned(rounded) else None

    def diagonal(self, columns: Sequence[Column]) -> list[float]:
        with np.errstate(over="ignore", invalid="ignore"):
            values = np.concatenate(
                [np.einsum("ji,ji->i", self.centred @ Xt, Xt) for Xt in self.transposed(columns)]
            )
        if not np.isfinite(values).all():
            raise OverflowError
        return list(values.tolist())

    def sandwich(self, blocks: Iterable[Scores]) -> Matrix:
        """Each score is multiplied by the inverse first, so that a variance is a sum of squares."""
        size = len(self.centred)
        covariance, totals = np.zeros((size, size)), np.zeros((size, 0))
        numbers: dict[str, int] = {}
        for columns, factors, groups in blocks:
            scores = np.hstack([self.centred @ Xt for Xt in self.transposed(columns)])
            scores *= factors
            if groups is None:
                covariance += scores @ scores.T
            else:
                at = np.array([numbers.setdefault(group, len(numbers)) for group in groups])
                totals = np.pad(totals, [(0, 0), (0, len(numbers) - totals.shape[1])])
                totals += [np.bincount(at, row, len(numbers)) for row in scores]
        return Inverse(covariance + totals @ totals.T, decimals(self.means))

    def transposed(self, columns: Sequence[Column]) -> Iterator[Array]:
        """The centred Xᵀ, a chunk at a time."""
        centred = [less_mean(adopted(column), mean) for column, mean in zip(columns, self.means)]
        return map(np.array, chunks(centred))


def less_mean(column: ArrayColumn, mean: float) -> Array:
    if column.nearest is not None:
        values = column.nearest - mean
    else:
        values = sum(map(mul, column.limbs, map(float, limb_units(column)))) - mean
    if abs(mean) > FAR_FROM_ZERO * abs(values[:BLAS_ROWS]).mean():
        return combine([column, Column([1] * column.size)], [1, -mean])
    return values


def is_well_conditioned(matrix: Array) -> bool:
    if not is_in_range(matrix):
        return False
    correlations = matrix * np.outer(matrix.diagonal() ** -0.5, matrix.diagonal() ** -0.5)
    return bool(np.linalg.eigvalsh(correlations)[0] * MOST_GROWTH > 1)
