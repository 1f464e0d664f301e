"""What a chart is about: a model, its data, and a descent to show on its cost."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ...core.errors import UsageError
from ...core.problem import Problem
from ...core.registry import SOLVERS
from ...core.run import CONVERGED, Step
from ...core.scaling import Scaling
from ...fitting.fitted import Fit
from ...fitting.solver_options import is_scaled
from ...fitting.solving import run_solver
from ...model.terms import name_of
from ...solvers.discovery import find_solver
from ...tables.memory import is_row
from ...tables.table import folded
from ...wording import choices
from ..text import number

GENTLE, BOLD = 0.15, 0.4  # shares of the largest stable rate, at which each step can be seen
WORK = 400_000  # for one example: steps × coefficients², the multiplications in its gradients


class Descent(NamedTuple):
    """Some steps, and a sentence on how they were taken and how they ended."""

    steps: Sequence[Step]
    story: str


class Subject:
    def __init__(self, fit: Fit) -> None:
        self.model, self.fit, self.history, self.options = fit.model, fit, fit.history, fit.options

    @cached_property
    def descent(self) -> Descent:
        """The fit's own steps. A direct solver takes none, so it is lent a gentle descent."""
        if self.fit.model.variation and not 1e-290 < float(self.fit.model.variation) < 1e290:
            raise OverflowError  # the cost, which is of this size, would be 0 or infinite
        if self.history:
            how = settings(self.model.solver, self.options)
            return Descent(self.history, f"Steps of {how}: {outcome(self.fit, self.history)}.")
        problem = self.fit.problem
        stable = Scaling.of(problem).apply(problem).stable_rate
        solver = find_solver("gradient-descent")
        # One feature gives a round bowl. More give a valley, which needs a bolder, longer walk.
        pace, length = (GENTLE, 200) if problem.size <= 2 else (BOLD, affordable(problem, 2000))
        options = {"rate": float(number(pace * stable, 2)), "scale": True}
        run = run_solver(solver, problem, {**options, "steps": length})
        steps = until_arrival(self.fit, run.history)
        how = settings(solver.name, options)
        return Descent(steps, f"An example descent, by {how}: {outcome(self.fit, steps)}.")

    def positions(self, terms: Any, count: int | None = None) -> list[int]:
        """Where the named coefficients stand in θ. By default: the slopes, then the intercept."""
        names, first = self.model.formula.names, int(self.model.formula.intercept)
        if terms is None:
            slopes = list(range(first, len(names)))
            return (slopes + [0] * first)[:count]
        found = []
        for term in map(str, terms if is_row(terms) else [terms]):
            alike = [name for name in names if folded(name) == folded(term)]
            if not alike:
                raise UsageError(f"The model has no term {term!r}.{choices(term, names)}")
            found.append(names.index(term if term in alike else alike[0]))
        if not found or len(set(found)) != (count or len(found)) or len(set(found)) < len(found):
            wanted = {1: "one term", 2: "two different terms"}.get(count or 0, "different terms")
            raise UsageError(f"This chart takes {wanted}. Choose from: {', '.join(names[:40])}.")
        return found

    def label(self, j: int, prefix: str = "coefficient of") -> str:
        formula = self.model.formula
        return f"{prefix} {name_of(formula.terms[j])}" if formula.terms[j] else "intercept"


def settings(solver: str, options: dict[str, Any]) -> str:
    """
    >>> settings("gradient-descent", {"rate": 0.01, "steps": 50})
    'gradient-descent (rate 0.01, columns as given)'
    """
    own = [
        f"{name} {number(value) if isinstance(value, float) else value}"
        for name, value in options.items()
        if name not in ("steps", "start", "scale")
    ]
    scaled = is_scaled(SOLVERS[solver], options)
    return (
        f"{solver} ({', '.join([*own, 'columns standardised' if scaled else 'columns as given'])})"
    )


def affordable(problem: Problem, steps: int) -> int:
    """So many steps or, if there are many coefficients, fewer."""
    return max(30, min(steps, WORK // problem.size**2))


def has_diverged(steps: Sequence[Step]) -> bool:
    return steps[-1].cost > steps[0].cost


def outcome(fit: Fit, steps: Sequence[Step]) -> str:
    last = steps[-1]
    count = f"{last.step:,} step{'s' * (last.step != 1)}"
    digits = int(fit.digits_of(last.theta))
    if digits >= CONVERGED:
        return f"converged in {count}"
    if has_diverged(steps):
        return f"diverged, and was stopped after {count}"
    if digits:
        return f"right to {digits} digit{'s' * (digits != 1)} after {count}"
    return f"not converged after {count}"


def until_arrival(fit: Fit, steps: Sequence[Step]) -> Sequence[Step]:
    """Without the steps at the end that only stay at the optimum."""
    digits, end = fit.digits_of, len(steps)
    while end > 2 and all(digits(step.theta) >= CONVERGED for step in steps[end - 2 : end]):
        end -= 1
    return steps[:end]
