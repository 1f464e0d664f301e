"""Fit whole arrays in floats, in one pass if that is enough for 12 digits.

A sample of the rows gives a first guess. One pass then sums XᵀX and Xᵀr for that
guess's residuals r, in blocks that fit the cache, and θ is corrected once. If a
coefficient is too small for the rounding of that pass, a second pass finds Xᵀr with
20 more bits. If doubt remains, the answer is None, and the exact sums take over.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from ..backend import Shortcut
from ..core.normal_equation import Optimum, precision
from .arrays import EPSILON, Array, np, numbers_in
from .lapack import Inverse, invert

PROMISE = 5e-13
CACHE = 1 << 16  # numbers in a block


class Data:
    """Arrays laid side by side, read as floats a block at a time, and never copied whole."""

    def __init__(self, parts: Sequence[Array]) -> None:
        self.parts = [part if part.ndim == 2 else part[:, None] for part in parts]
        self.n, self.width = len(parts[0]), sum(part.shape[1] for part in self.parts)
        # Longer blocks would also let rounding build up within one sum.
        self.step = 1 << max(CACHE // (self.width + 8), 4 * self.width).bit_length()

    @staticmethod
    def of(parts: Sequence[Any]) -> Data | None:
        arrays = [array for array in map(numbers_in, parts) if array is not None]
        wholes = (array for array in arrays if array.dtype.kind in "iu")
        exact = all(int(array.min()) > -(2**53) and int(array.max()) < 2**53 for array in wholes)
        return Data(arrays) if exact and len(arrays) == len(parts) else None

    def __getitem__(self, rows: Any) -> Array:
        if len(self.parts) > 1:
            return np.concatenate([part[rows].T for part in self.parts], dtype=float).T
        block = self.parts[0][rows]
        return block.astype(float, copy=False) if block.flags.forc else np.array(block, float)

    def slices(self) -> Iterator[slice]:
        return (slice(start, start + self.step) for start in range(0, self.n, self.step))


class Guess(NamedTuple):
    """y ≈ level + (x − shifts)·slopes, all with few bits, so that they add no rounding bias."""

    shifts: Array
    slopes: Array
    level: float
    repeats: bool  # rows that repeat are rounded alike, so their errors add up and do not cancel


def fit(x: Sequence[Any], target: Any, intercept: bool) -> Shortcut | None:
    X, y = Data.of(x), Data.of([target])
    if not X or not y or X.n < 4 * X.width:
        return None
    with np.errstate(all="ignore"), precision(60):
        guess = first_guess(X, y, intercept)
        if guess is None:
            return None
        gram, pull, squares, low, high = first_pass(X, y, guess)
        inverse = invert(gram if intercept else gram[1:, 1:], 15 if guess.repeats else 150)
        if inverse is None:
            return None
        fitted = Fitted(guess, gram, inverse if intercept else np.pad(inverse, (1, 0)))
        share = 16 if guess.repeats else 4 / math.sqrt(X.n)  # of one rounding, in an average
        if not fitted.correct(pull, squares, 2 * EPSILON * share, 64 * EPSILON * share):
            reach = np.maximum(abs(low - guess.shifts), abs(high - guess.shifts))
            pull, squares = precise_pass(X, y, fitted, reach)
            if not fitted.correct(pull, squares, EPSILON / 2**12, EPSILON / 2**12):
                return None
        return fitted.result(intercept, list(zip(low.tolist(), high.tolist())))


def first_guess(X: Data, y: Data, intercept: bool) -> Guess | None:
    # Multiples of the golden ratio spread evenly, and keep in step with no pattern of the rows.
    count = min(X.n // 2, max(1024, 2 * X.width, CACHE // (X.width + 16)))
    rows = np.unique((np.arange(count) * 0.6180339887498949 % 1 * X.n).astype(int))
    sample, values = X[rows], y[rows][:, 0]
    means, spreads = sample.mean(axis=0) * intercept, sample.std(axis=0)
    if (spreads < 1e-11 * abs(means)).any():
        return None  # whether that is a constant is for the core to say
    centred = sample - means
    gram = centred.T @ centred
    gram[np.diag_indices(X.width)] = (
        gram.diagonal() * (1 + 1e-9) + 1e-200
    )  # a rare category may be absent
    if not np.isfinite(gram).all() or (X.width < 100 and hopeless(gram)):
        return None
    slopes = coarse(np.linalg.solve(gram, centred.T @ (values - values.mean() * intercept)), 30)
    near_zero = (abs(means) < 2 * spreads).all()
    shifts = np.where(near_zero, 0.0, on_grid(means, spreads / 16))
    residuals = values - (sample - shifts) @ slopes
    level = float(on_grid(residuals.mean(), values.std() / 2**30)) * intercept
    twins = len(rows) - len(np.unique(np.float32(residuals - residuals.mean())))
    return Guess(shifts, slopes, level, twins > 2)


def hopeless(gram: Array) -> bool:
    """Is the sample so ill-conditioned that a pass in floats would be wasted?"""
    return bool((np.linalg.inv(gram).diagonal() * gram.diagonal()).max() > 2000)


def first_pass(X: Data, y: Data, guess: Guess) -> tuple[Array, Array, float, Array, Array]:
    """For the shifted X with its column of ones: XᵀX, Xᵀr and rᵀr. Then the ends of each column."""
    gram, lows, highs = np.zeros((X.width + 1, X.width + 1)), [], []
    ones, shifted = np.ones(X.step), guess.shifts.any()
    pulls, totals, squares = [], [], []
    for rows in X.slices():
        block = X[rows]
        lows.append(fold(np.minimum, block))
        highs.append(fold(np.maximum, block))
        block = block - guess.shifts if shifted else block
        r = y[rows][:, 0] - guess.level
        r -= block.dot(guess.slopes)
        gram[1:, 1:] += block.T @ block
        totals.append(ones[: len(r)].dot(block))
        pulls.append([r.sum(), *r.dot(block).tolist()])
        squares.append(r.dot(r))
    gram[0] = gram[:, 0] = [X.n, *added(totals)]
    return gram, added(pulls), float(np.sum(squares)), np.min(lows, axis=0), np.max(highs, axis=0)


def precise_pass(X: Data, y: Data, fitted: Fitted, reach: Array) -> tuple[Array, float]:
    """Xᵀr and rᵀr again. Each factor is split in two, so that its high parts multiply exactly."""
    shifts, slopes = fitted.guess.shifts, fitted.theta[1:].astype(float)
    grid = power_above(reach) / 2**19
    unit = power_above(abs(slopes) @ power_above(reach)) / 2**50
    high_slopes = on_grid(slopes, unit / grid)
    low_slopes = (fitted.theta[1:] - decimals(high_slopes)).astype(float)
    level = float(fitted.theta[0])
    low_level = float(fitted.theta[0] - Decimal(level))
    magic = grid * 1.5 * 2**52  # adding this rounds to the grid
    pulls, squares = [], []
    for rows in X.slices():
        block, values = X[rows], y[rows][:, 0]
        high = block + (magic - shifts)
        high -= magic
        low = block - (high + shifts) if shifts.any() else block - high
        r, error = two_sum(values, -level)
        r, more = two_sum(r, -high.dot(high_slopes))
        r, tail = two_sum(r, error + more - low_level - high.dot(low_slopes) - low.dot(slopes))
        high_r = on_grid(r, power_above(abs(r).max()) / 2**17)
        low_r = r - high_r + tail
        pulls.append([high_r.sum(), *high_r.dot(high).tolist()])
        pulls.append([low_r.sum(), *(low_r.dot(high) + r.dot(low)).tolist()])
        squares.append(r.dot(r))
    return added(pulls), float(np.sum(squares))


class Fitted:
    """θ for the shifted columns, in Decimal so that corrections are not rounded away."""

    def __init__(self, guess: Guess, gram: Array, inverse: Array) -> None:
        self.guess, self.gram, self.inverse = guess, gram, inverse
        self.theta = decimals(np.array([guess.level, *guess.slopes]))
        self.squared_errors = 0.0

    def correct(self, pull: Array, squares: float, in_rows: float, in_sums: float) -> bool:
        """Apply the correction, and say if 12 digits survive these relative errors of rounding."""
        inverse, lengths = self.inverse, np.sqrt(self.gram.diagonal())
        step = inverse @ pull
        if not np.isfinite(step).all():
            return False
        self.theta += decimals(step)
        self.squared_errors = squares - step @ pull

        slopes = self.theta[1:].astype(float)
        row_noise = in_rows * (np.linalg.norm(slopes * lengths[1:]) + math.sqrt(squares))
        sum_noise = in_sums * (math.sqrt(squares) + np.linalg.norm(step * lengths))
        to_intercept = np.array([1, *-self.guess.shifts])
        mixes = np.vstack([to_intercept @ inverse, inverse[1:]])
        variances = np.array([mixes[0] @ to_intercept, *inverse.diagonal()[1:]])
        doubts = row_noise * np.sqrt(variances) + sum_noise * np.linalg.norm(
            mixes * lengths, axis=1
        )
        doubts += 8 * EPSILON * abs(mixes) @ (abs(self.gram) @ abs(step))
        errors_doubt = 2 * row_noise * math.sqrt(squares) + 16 * EPSILON * squares
        sure = doubts <= PROMISE * abs(np.array(self.original(), float))
        return bool(sure.all() and errors_doubt < PROMISE * self.squared_errors)

    def original(self) -> list[Decimal]:
        return [self.theta[0] - decimals(self.guess.shifts) @ self.theta[1:], *self.theta[1:]]

    def result(self, intercept: bool, ranges: list[tuple[float, float]]) -> Shortcut:
        slopes, gram, first = self.theta[1:].astype(float), self.gram, 0 if intercept else 1
        explained = (
            slopes @ gram[1:, 1:] @ slopes - intercept * (gram[0, 1:] @ slopes) ** 2 / gram[0, 0]
        )
        shifts = decimals(np.array([0, *self.guess.shifts]))[first:]
        inverse = Inverse(self.inverse[first:, first:], list(shifts))
        optimum = Optimum(self.original()[first:], inverse, Decimal(self.squared_errors))
        return Shortcut(optimum, optimum.squared_errors + Decimal(explained), ranges)


def predict(x: Sequence[Any], theta: Sequence[Decimal]) -> list[float] | None:
    X = Data.of(x)
    if not X:
        return None
    intercept, slopes = float(theta[0]), np.array(theta[1:], float)
    with np.errstate(all="ignore"):
        values = np.concatenate([X[rows].dot(slopes) + intercept for rows in X.slices()])
        # An intercept far larger than the predictions is cancelled by the terms, and takes digits.
        sample = X[:: max(1, X.n // 1024)]
        sure = abs(intercept) + (abs(sample) @ abs(slopes)).max() < 1000 * values.std()
    return list(values.tolist()) if sure and np.isfinite(values).all() else None


def fold(function: Any, block: Array) -> Array:
    """Reduce down the rows. numpy is slow over short rows, so several are laid end to end."""
    rows, width = block.shape
    if block.flags.c_contiguous and width > 1:
        block = function.reduce(block.reshape(-1, width * math.gcd(rows, 32))).reshape(-1, width)
    return function.reduce(block)


def added(rows: Sequence[Any]) -> Array:
    """Add up the blocks' sums without further rounding."""
    array = np.array(rows)
    return (
        np.array(list(map(math.fsum, array.T.tolist())))
        if np.isfinite(abs(array).sum())
        else array[0] * np.nan
    )


def two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """a + b as it is rounded, and exactly what the rounding lost."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def power_above(values: Array) -> Array:
    return np.ldexp(1.0, np.frexp(values)[1])


def on_grid(values: Array, spacing: Array) -> Array:
    """Round to multiples of the power of two just below `spacing`."""
    grid = power_above(spacing) / 2
    return np.rint(values / grid) * grid


def coarse(values: Array, bits: int) -> Array:
    return on_grid(values, abs(values) / 2**bits)


def decimals(values: Array) -> Array:
    return np.array(list(map(Decimal, values.tolist())), object)
