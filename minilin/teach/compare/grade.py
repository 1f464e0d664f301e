"""Grade a solver against exact answers."""

from __future__ import annotations

from fractions import Fraction
from typing import Any, NamedTuple

from ...core.matrix import Matrix
from ...core.registry import Solver
from ...core.run import CONVERGED, correct_digits, typical_sizes
from ...fitting.fit import fit as fit_of
from ...fitting.fitted import Fit
from ...fitting.solver_options import checked_options
from ...show.text import printable, table, wrapped
from ...solvers.discovery import find_backend, find_solver
from .exam import Question, questions
from .trial import Trial, trial

CLOSE = Fraction(1, 100)  # of the spread of y
SECONDS, HARD_STEPS = 20.0, 20_000
STANDARD = f"A pass is {CONVERGED} correct digits in every coefficient."
SAMPLING_STANDARD = (
    "A solver that reads the rows and ends by itself, as stochastic descent does, is only expected"
    " to come close on an ordinary problem: its predictions must differ from the best ones by"
    f" under {float(CLOSE):.0%} of the spread of y."
)


class Mark(NamedTuple):
    """`verdict` is "pass", "close" or "fail", and `note` says what went wrong."""

    problem: str
    ordinary: bool
    verdict: str
    digits: float | None
    steps: int | None
    note: str


class Report(NamedTuple):
    solver: str
    backend: str
    marks: list[Mark]

    @property
    def passed(self) -> bool:
        """Is every ordinary problem right? The hard ones only inform."""
        return all(mark.verdict != "fail" for mark in self.marks if mark.ordinary)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        rows = [["problem", "kind", "digits", "steps", "verdict"], *map(cells, self.marks)]
        scores = []
        for kind, ordinary in ("ordinary", True), ("hard", False):
            right = [mark.verdict != "fail" for mark in self.marks if mark.ordinary == ordinary]
            scores.append(f"{sum(right)} of {len(right)} {kind} problems")
        close = any(mark.verdict == "close" for mark in self.marks)
        outcome = (
            f"{self.solver} {'passes' if self.passed else 'FAILS'} on the {self.backend} backend:"
            f" {scores[0]}, and {scores[1]}. {STANDARD} {SAMPLING_STANDARD * close}"
        )
        return "\n\n".join(["\n".join(table(rows, "<<>><")), *self.notes(), wrapped(outcome)])

    def notes(self) -> list[str]:
        """The first few faults, each once. Hard problems are left until the ordinary ones pass."""
        firsts = {m.note: m for m in reversed(self.marks) if m.note and m.ordinary != self.passed}
        notes = []
        for mark in list(firsts.values())[::-1][:3]:
            first, *code = f"{mark.problem}: {mark.note}".split("\n")
            notes.append("\n".join([wrapped(first), *map(printable, code)]))
        return notes


def grade(name: str, backend: str = "pure", **options: Any) -> Report:
    """Run the solver `name`, with these options, on problems from easy to nasty."""
    return report_on(name, backend, options)


def report_on(name: str, backend: str, options: dict[str, Any]) -> Report:
    solver = find_solver(name)
    given = checked_options(solver, options)
    backend = find_backend("pure" if backend == "auto" else backend).name
    return Report(name, backend, [marked(q, solver, backend, given) for q in questions()])


def assert_solver(name: str, backend: str = "pure", **options: Any) -> None:
    """For a test suite: fail, with the whole report, unless every ordinary problem is right."""
    __tracebackhide__ = True  # so that pytest shows the caller's line
    report = grade(name, backend, **options)
    if not report.passed:
        raise AssertionError(f"The solver {name} gets an ordinary problem wrong.\n\n{report}")


def marked(question: Question, solver: Solver, backend: str, options: dict[str, Any]) -> Mark:
    name, ordinary, x, y, intercept, weights, ridge = question
    fit = fit_of(x, y, intercept=intercept, weights=weights, ridge=ridge, backend=backend)
    run = trial(fit, solver, options, SECONDS, None if ordinary else HARD_STEPS)
    if run.theta is None or run.ending == "diverged":
        return Mark(name, ordinary, "fail", None, run.steps, run.fault)

    answer = question.answer()
    digits = correct_digits(run.theta, list(map(float, answer)), typical_sizes(fit.problem))
    if digits >= CONVERGED:
        return Mark(name, ordinary, "pass", digits, run.steps, "")
    sampled = solver.iterative and run.read_rows and run.ending == "answered"
    if ordinary and sampled and is_close(fit, run.theta, answer):
        return Mark(name, ordinary, "close", digits, run.steps, "")
    return Mark(name, ordinary, "fail", digits, run.steps, shortfall(run, answer) * ordinary)


def is_close(fit: Fit, theta: list[float], answer: list[Fraction]) -> bool:
    """The extra squared error is the squared distance between the two sets of predictions."""
    extra = fit.problem.squared_errors(
        Matrix.column(map(Fraction, theta))
    ) - fit.problem.squared_errors(Matrix.column(map(Fraction, answer)))
    return bool(extra <= CLOSE**2 * Fraction(fit.model.variation))


def shortfall(run: Trial, answer: list[Fraction]) -> str:
    found, right = (", ".join(f"{float(v):.7g}" for v in t) for t in (run.theta or (), answer))
    how = {"stuck": "It got stuck at", "stopped": "When stopped, it was at"}.get(
        run.ending, "It gave"
    )
    return f"{how} θ = ({found}), but the answer is ({right})."


def cells(mark: Mark) -> list[str]:
    return [
        mark.problem,
        "ordinary" if mark.ordinary else "hard",
        "-" if mark.digits is None else str(int(mark.digits)),
        "-" if mark.steps is None else f"{mark.steps:,}",
        mark.verdict,
    ]
