"""Exact answers that share no code with minilin."""

import math
import random
from fractions import Fraction

SPEED, DISTANCE = [20, 40, 60, 80, 100], [5, 15, 25, 40, 55]


def determinant(rows):
    """Bareiss's elimination, for a matrix whose leading minors are not zero."""
    rows, previous = [list(row) for row in rows], 1
    for k in range(len(rows) - 1):
        for i in range(k + 1, len(rows)):
            for j in range(k + 1, len(rows)):
                rows[i][j] = (rows[i][j] * rows[k][k] - rows[i][k] * rows[k][j]) / previous
        previous = rows[k][k]
    return rows[-1][-1]


def least_squares(rows, y, weights=None, ridge=0, intercept=True):
    """θ in Fractions, by Cramer's rule."""
    X = [[Fraction(1)] * intercept + [Fraction(a) for a in row] for row in rows]
    weights = [Fraction(w) for w in weights or [1] * len(X)]
    size = len(X[0])
    A = [
        [sum(w * x[i] * x[j] for x, w in zip(X, weights)) for j in range(size)] for i in range(size)
    ]
    b = [sum(w * x[i] * Fraction(v) for x, v, w in zip(X, y, weights)) for i in range(size)]
    for j in range(intercept, size):
        A[j][j] += Fraction(ridge)
    theta = []
    for j in range(size):
        # Moving unknown j to the end keeps the leading minors those of a positive definite matrix.
        order = [k for k in range(size) if k != j]
        replaced = [[A[i][k] for k in order] + [b[i]] for i in [*order, j]]
        theta.append(determinant(replaced) / determinant(A))
    return theta


def rounded(values):
    return [float(value) for value in values]


def close(found, wanted, digits):
    """Do they agree to so many significant digits, one by one?"""
    if not isinstance(wanted, (list, tuple)):
        found, wanted = [found], [wanted]
    pairs = zip(found, wanted)
    return len(found) == len(wanted) and all(
        math.isclose(a, b, rel_tol=10**-digits) for a, b in pairs
    )


def nasty_problem(seed, n=25):
    """Columns that are nearly parallel, far from zero, and of very different sizes."""
    rng = random.Random(seed)
    scales = [10.0 ** rng.randint(-30, 30) for _ in range(rng.randint(1, 4))]
    offset, wobble = 10.0 ** rng.randint(0, 5), 10.0 ** rng.randint(-6, 0)
    shared = [offset + rng.random() for _ in range(n)]
    rows = [[scale * (base + wobble * rng.random()) for scale in scales] for base in shared]
    return rows, [rng.gauss(5, 1) for _ in range(n)]
