"""The normal equation as it is printed, to show what rounding does to it."""

from minilin import DataError, Matrix, Problem, SingularMatrixError, solver


@solver("textbook")
def textbook(problem: Problem) -> Matrix:
    """Compute (XᵀX)⁻¹Xᵀy literally, in floats."""
    X, y = problem.X, problem.y
    try:
        return (X.T @ X).inverse() @ X.T @ y
    except DataError:
        raise SingularMatrixError(
            "Rounding has spoilt the textbook formula: in floats, XᵀX cannot be inverted."
            " The default solver, normal-equation, can fit this data."
        ) from None
