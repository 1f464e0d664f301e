"""Conjugate gradient: a descent in which no step undoes the work of an earlier one.

In exact arithmetic it arrives in as many steps as there are coefficients.
"""

from collections.abc import Iterator

import minilin


@minilin.solver("conjugate-gradient")
def conjugate_gradient(problem: minilin.Problem) -> Iterator[minilin.Matrix]:
    """Go to the lowest point along each of a series of conjugate directions."""
    theta = problem.start
    direction = downhill = -problem.gradient(theta)
    while steepness := downhill.dot(downhill):
        bend = problem.hessian @ direction
        curvature = direction.dot(bend)
        if curvature <= 0:  # only rounding is left
            return
        theta = theta + steepness / curvature * direction
        yield theta
        downhill = downhill - steepness / curvature * bend
        direction = downhill + downhill.dot(downhill) / steepness * direction
