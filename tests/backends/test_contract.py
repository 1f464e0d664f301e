"""A backend that is written from docs/backends.md alone, with nothing but the public names."""

from decimal import Context, Decimal
from fractions import Fraction

import pytest
from oracle import close, determinant

import minilin


@pytest.fixture
def used(registry):
    used = set()

    def decimal(value):
        return Context(50).divide(Decimal(value.numerator), value.denominator)

    class Counted(minilin.Matrix):
        def __matmul__(self, other):
            used.add("matrix")
            return super().__matmul__(other)

    class Schoolbook(minilin.Backend, name="schoolbook"):
        matrix = Counted

        def sums(self, columns: "list[minilin.Column]", weights):
            used.add("sums")
            values = [column.fractions() for column in columns]
            w = weights.fractions() if weights else [Fraction(1)] * columns[0].size
            return minilin.Matrix(
                [[sum(p * q * r for p, q, r in zip(w, a, b)) for b in values] for a in values]
            )

        def solve(self, problem):
            used.add("solve")
            if determinant(problem.XtX.rows) == 0:
                raise minilin.SingularMatrixError("The determinant is 0.")
            inverse = problem.XtX.inverse()
            theta = inverse @ problem.Xty
            left = problem.yty - theta.dot(problem.Xty)
            return minilin.Optimum(theta.map(decimal).flat, inverse.map(decimal), decimal(left))

    return used


@pytest.mark.parametrize("model", [{}, {"weights": [1, 2, 3] * 100}, {"ridge": 2}, {"lasso": 900}])
def test_it_gives_the_same_results_and_predictions(used, model):
    x, y = minilin.make_regression(300, 2)
    theirs, ours = (minilin.fit(x, y, backend=name, **model) for name in ("schoolbook", "pure"))
    assert theirs.to_dict() == {**ours.to_dict(), "backend": "schoolbook"}
    assert close(theirs.predict(x), ours.predict(x), 14) and "sums" in used


def test_solvers_run_on_it(used):
    assert minilin.grade("gradient-descent", backend="schoolbook").passed
    assert used == {"matrix", "sums", "solve"}


def test_its_refusals_are_worded_as_ours(used):
    with pytest.raises(minilin.SingularMatrixError, match="x2 is 2·x1"):
        minilin.fit([[1, 2], [2, 4], [4, 8]], [1, 2, 3], backend="schoolbook")
