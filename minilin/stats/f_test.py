"""Wald's test that several coefficients are all 0: F = θᵀV⁻¹θ / q, over those q alone.

With the classical covariance V this is, exactly, the F of the two nested models on the same rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from ..backends.contract import Backend
from ..backends.precision import precision, to_decimal
from ..core.errors import SingularMatrixError
from ..core.matrix import Matrix, dot
from ..core.problem import Problem
from .distributions import NORMAL, f_tail
from .inference import DIGITS, covariance, freedom, rounded
from .model import FTest, Model

IMPLAUSIBLE = 10**10  # a robust F this many times the classical one has been divided by rounding
MOST_DIGITS = 600  # a quintic in nanosecond timestamps loses about 350 of V's


def f_test(model: Model, positions: Sequence[int], backend: Backend) -> FTest:
    top, bottom = len(positions), freedom(model)
    names = [model.formula.names[j] for j in positions]
    undefined = FTest(names, None, None, [top, None if bottom == NORMAL else bottom])
    matrix = covariance(model)
    # G clusters give a covariance of rank G − 1, which cannot test more coefficients than that.
    if matrix is None or (model.covariance and top > bottom):
        return undefined
    with precision(MOST_DIGITS):
        # F is the same in any units. In these V's diagonal is near 1, so its Fractions are short.
        shifts = {j: -(matrix[j, j].adjusted() // 2) for j in positions}
        theta = [Fraction(model.theta[j].scaleb(shifts[j])) for j in positions]
        rows = [[matrix[i, j].scaleb(shifts[i] + shifts[j]) for j in positions] for i in positions]
    V = Matrix.unchecked(rows).map(Fraction)
    try:
        # V⁻¹θ solves a normal equation that has V for XᵀX, so the backend can do the work.
        equation = Problem(V, Matrix.column(theta), Fraction(0), model.n, False, lambda: iter(()))
        solution = backend.solve(equation).theta
    except SingularMatrixError:  # as in a perfect fit, where V is 0
        return undefined
    with precision(DIGITS):
        f = abs(to_decimal(dot(theta, map(Fraction, solution)) / top))
    if model.covariance and f > IMPLAUSIBLE:
        classical = f_test(model._replace(covariance=None), positions, backend).f
        if classical and f > IMPLAUSIBLE * classical:
            return undefined
    return undefined._replace(f=rounded(f), p=f_tail(f, top, bottom))
