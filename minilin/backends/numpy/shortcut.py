"""Fit whole arrays in floats, in one pass if that is enough for 12 digits.

A sample of the rows gives a first guess. One pass then sums XᵀX and Xᵀr for that
guess's residuals r, in blocks that fit the cache, and θ is corrected once. If a
coefficient or the residuals are too small for the rounding of that pass, precise.py
finds Xᵀr with more bits. If doubt remains, the answer is None: the exact sums take over.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from ..contract import Shortcut
from ..optimum import Optimum
from ..precision import precision
from .arrays import CACHE, Array, Data, np
from .lapack import Inverse, invert
from .precise import precise_pass
from .rounding import EPSILON, added, coarse, decimals, on_grid

PROMISE = 5e-13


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
        share = 16 if guess.repeats else 8 / math.sqrt(X.n)  # of one rounding, in an average
        in_rows = 2 * EPSILON * (fitted.size() + math.sqrt(squares))
        if not fitted.correct(pull, squares, in_rows * share, 64 * EPSILON * share):
            reach = np.maximum(abs(low - guess.shifts), abs(high - guess.shifts))
            if not refine(X, y, fitted, reach, share):
                return None
        return fitted.result(intercept, list(zip(low.tolist(), high.tolist())))


def refine(X: Data, y: Data, fitted: Fitted, reach: Array, share: float) -> bool:
    """Correct θ from ever more precise residuals, and say if it has reached 12 digits."""
    # Residuals this small beside the terms would keep too few of their bits at depth 1.
    noiseless = fitted.squared_errors < np.square(fitted.size() / 2**24)
    if noiseless and not (y[:1000] % 1).any():
        return False  # whole numbers tend to fit perfectly, and their exact sums are quick
    for depth in (3, 4) if noiseless else (1, 3):
        pull, squares, in_rows = precise_pass(X, y, fitted.guess.shifts, reach, fitted.theta, depth)
        if fitted.correct(pull, squares, in_rows * share, EPSILON / 2**12):
            return True
        if fitted.squared_errors < np.square(fitted.size() / 2**70):
            break  # only the exact sums can tell if the fit is perfect
    return False


def first_guess(X: Data, y: Data, intercept: bool) -> Guess | None:
    # Multiples of the golden ratio spread evenly, and keep in step with no pattern of the rows.
    count = min(X.n // 2, max(1024, 2 * X.width, CACHE // (X.width + 16)))
    rows = np.unique((np.arange(count) * 0.6180339887498949 % 1 * X.n).astype(int))
    sample, values = X[rows], y[rows][:, 0]
    means, spreads = sample.mean(axis=0) * intercept, sample.std(axis=0)
    epsilon = max(np.finfo(part.dtype if part.dtype.kind == "f" else float).eps for part in X.parts)
    if (spreads < max(1e-11, 16 * float(epsilon)) * abs(means)).any():
        return None  # whether that is a constant is for the core to say
    centred = sample - means
    gram = centred.T @ centred
    gram += np.diag(gram.diagonal() * 1e-9 + 1e-200)  # a rare category may be absent
    if not np.isfinite(gram).all() or (X.width < 100 and hopeless(gram)):
        return None
    slopes = coarse(np.linalg.solve(gram, centred.T @ (values - values.mean() * intercept)), 30)
    # Shifting takes time, so it waits until the means, all together, would spoil the inverse.
    near_zero = np.square(means / spreads).sum() < 8
    shifts = np.where(near_zero, 0.0, on_grid(means, spreads / 16))
    residuals = values - (sample - shifts) @ slopes
    level = float(on_grid(residuals.mean(), values.std() / 2**30)) * intercept
    return Guess(shifts, slopes, level, repeats(X, rows, sample))


def repeats(X: Data, rows: Array, sample: Array) -> bool:
    """Do the sampled rows come again, within the sample or right beside it?"""
    marks = sample.view(np.uint64).sum(axis=1)  # equal rows have equal sums of their bits
    twins = len(rows) - len(np.unique(marks))
    return bool(twins > 2 or (sample[1::16] == X[rows[1::16] - 1]).all(axis=1).sum() > 2)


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


class Fitted:
    """θ for the shifted columns, in Decimal so that corrections are not rounded away."""

    def __init__(self, guess: Guess, gram: Array, inverse: Array) -> None:
        self.guess, self.gram, self.inverse = guess, gram, inverse
        self.theta = decimals(np.array([guess.level, *guess.slopes]))
        self.lengths = np.sqrt(gram.diagonal())
        self.squared_errors = 0.0

    def size(self) -> float:
        """The length of the slopes' terms, over all the rows."""
        return float(np.linalg.norm((self.theta.astype(float) * self.lengths)[1:]))

    def correct(self, pull: Array, squares: float, row_noise: float, in_sums: float) -> bool:
        """Apply the correction, and say if 12 digits survive the rounding.

        `row_noise` is the length of the error in r, and `in_sums` the relative error of Xᵀr.
        """
        inverse, lengths = self.inverse, self.lengths
        step = inverse @ pull
        if not np.isfinite(step).all():
            return False
        self.theta += decimals(step)
        self.squared_errors = squares - step @ pull

        sum_noise = in_sums * (math.sqrt(squares) + np.linalg.norm(step * lengths))
        to_intercept = np.array([1, *-self.guess.shifts])
        mixes = np.vstack([to_intercept @ inverse, inverse[1:]])
        variances = np.array([mixes[0] @ to_intercept, *inverse.diagonal()[1:]])
        in_gram = (256 if self.guess.repeats else 48) * EPSILON
        gram_noise = in_gram * np.linalg.norm(self.gram * step / lengths[:, None], axis=1)
        doubts = row_noise * np.sqrt(variances)
        doubts += np.linalg.norm(mixes * lengths * (sum_noise + gram_noise), axis=1)
        errors_doubt = 2 * row_noise * math.sqrt(squares) + 16 * EPSILON * squares
        errors_doubt = max(errors_doubt, 1e-200)  # smaller squares may have underflowed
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
        return Shortcut(
            int(gram[0, 0]), optimum, optimum.squared_errors + Decimal(explained), ranges
        )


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
