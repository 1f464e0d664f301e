"""How bad is a line, and which way is downhill?

X has one row per observation, and a first column of ones for the intercept.
The predictions are Xθ, and over m rows

    J = 1/(2m) · Σ(Xθ − y)²        ∇J = 1/m · Xᵀ(Xθ − y)

Next: sums.py.
"""

from __future__ import annotations

from typing import Any

from .matrix import Matrix, Number


def cost(X: Any, y: Any, theta: Any) -> Number:
    """Half the mean squared error.

    >>> X = [[1, 20], [1, 40], [1, 60], [1, 80], [1, 100]]
    >>> cost(X, [5, 15, 25, 40, 55], [-9.5, 0.625])
    1.75
    """
    X, y, theta = Matrix(X), as_column(y), as_column(theta)
    errors = X @ theta - y
    return errors.dot(errors) / (2 * X.shape[0])


def gradient(X: Any, y: Any, theta: Any) -> Matrix:
    """The slope of J along each coefficient. At the best line it is zero.

    >>> X = [[1, 20], [1, 40], [1, 60], [1, 80], [1, 100]]
    >>> gradient(X, [5, 15, 25, 40, 55], [0, 0]).flat
    [-28.0, -2180.0]
    """
    X, y, theta = Matrix(X), as_column(y), as_column(theta)
    slopes: Matrix = X.T @ (X @ theta - y) / X.shape[0]
    return slopes


def as_column(values: Any) -> Matrix:
    """Accept [1, 2] as well as [[1], [2]]."""
    if isinstance(values, Matrix):
        return values
    return Matrix(value if hasattr(value, "__len__") else [value] for value in values)
