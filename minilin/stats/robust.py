"""Standard errors that hold where the spread is uneven, or where rows come in clusters.

The classical covariance σ²(XᵀX)⁻¹ gives every row the same variance. The sandwich estimator,

    (XᵀX)⁻¹ · Σ r²xxᵀ · (XᵀX)⁻¹,

lets each row's own residual r stand for its error. Its kinds differ in how they allow for residuals
being smaller than errors, and are those of R's sandwich package.
"""

from __future__ import annotations

from collections.abc import Sequence
from decimal import MAX_PREC, Decimal
from operator import mul

from ..backends.precision import precision
from ..backends.pure.hat import Scores
from ..core.errors import DataError, UsageError
from ..core.matrix import Matrix
from ..model.design import Design
from ..wording import choices, counted, option
from .inference import DIGITS, std_errors
from .model import Covariance, Model
from .observations import FULL_LEVERAGE, Observations, Observer

# A residual's variance is 1 − leverage times its error's. Each kind divides r by this power of it.
LEVERAGE_POWERS = {"HC0": 0.0, "HC1": 0.0, "HC2": 0.5, "HC3": 1.0}
CANCELLED = Decimal("1e-10")  # of the classical error: far above what rounding leaves of a 0


def checked_kind(robust: object, clustered: bool) -> str:
    """The kind that was asked for. Clusters take HC1 unless told otherwise."""
    kind = "HC1" if robust is None else str(robust).upper()
    if kind not in LEVERAGE_POWERS:
        hint = choices(kind, list(LEVERAGE_POWERS))
        raise UsageError(f"There are no robust errors of the kind {robust!r}.{hint}")
    if clustered and LEVERAGE_POWERS[kind]:
        raise UsageError(
            f"Errors by cluster are HC0 or HC1, so leave out {option('robust', kind)}."
        )
    return kind


def robust_covariance(
    model: Model, design: Design, robust: str | None, cluster: str | None = None
) -> Covariance:
    """With a `cluster`, the design must have been made with that column as its groups."""
    kind = checked_kind(robust, cluster is not None)
    if model.spare < 1:
        raise DataError("Robust errors come from residuals, so need more rows than coefficients.")
    with precision(DIGITS):
        # In this unit the squares of the residuals can neither overflow nor vanish.
        unit = float((model.squared_errors / model.n).sqrt()) or 1.0
    observer = Observer(design, model.theta, model.inverse)
    clusters: set[str] = set()

    def scores(block: Observations) -> Scores:
        groups = None if cluster is None else block.rows.groups
        clusters.update(groups or ())
        return Scores(block.columns, adjusted_residuals(block, kind, unit), groups)

    sandwich = observer.hat.sandwich(map(scores, observer))
    if cluster is None:
        name, freedom, count = f"robust ({kind})", model.spare, model.n
    else:
        freedom, count = len(clusters) - 1, len(clusters)
        name = f"robust ({kind}), in {counted(count, 'cluster')} by {cluster}"
    if not freedom:
        raise DataError(f"{cluster} has only one value, and errors by cluster need several.")

    with precision(DIGITS):
        factor = Decimal(unit) ** 2
        if kind == "HC1":
            factor *= Decimal(model.n - 1) / model.spare
        if kind == "HC1" or cluster is not None:
            factor *= Decimal(count) / (count - 1)
    with precision(MAX_PREC):  # a product is exact, so the entries still cancel as they should
        matrix = sandwich * factor
    return Covariance(name, matrix if cluster is None else without_noise(matrix, model), freedom)


def without_noise(matrix: Matrix, model: Model) -> Matrix:
    """Residuals add up to 0 in a cluster that has its own term, so a variance can be 0."""
    with precision(DIGITS):
        real = [
            abs(matrix[j, j]).sqrt() > CANCELLED * (classical or 0)
            for j, classical in enumerate(std_errors(model))
        ]
    return Matrix.unchecked(
        [
            [a if real[i] and real[j] else Decimal(0) for j, a in enumerate(row)]
            for i, row in enumerate(matrix)
        ]
    )


def adjusted_residuals(block: Observations, kind: str, unit: float) -> Sequence[float]:
    residuals, power = block.residuals, LEVERAGE_POWERS[kind]
    if block.weights:
        residuals = list(map(mul, block.weights, residuals))
    if not power:
        return [r / unit for r in residuals]
    if (highest := max(block.leverages)) > FULL_LEVERAGE:
        place = block.design.table.place(block.places[block.leverages.index(highest)])
        raise DataError(
            f"{place} has leverage 1: the fit passes through it, whatever its value. {kind} divides"
            f" by 1 − leverage, so is undefined. Use {option('robust', 'HC1')}, or fewer terms."
        )
    return [r / unit / (1 - h) ** power for r, h in zip(residuals, block.leverages)]
