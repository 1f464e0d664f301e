"""Run a solver under supervision: whatever it does, and however long it takes, is an outcome."""

from __future__ import annotations

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from itertools import islice
from typing import Any, NamedTuple

from ...core.errors import MinilinError
from ...core.marking import CONVERGED
from ...core.problem import Problem, Row
from ...core.registry import Solver
from ...core.run import Run
from ...fitting.fitted import Fit
from ...fitting.recording import model_after
from ...fitting.solving import failure, run_solver
from ...solvers.signature import as_iterative

ROWS_PER_LOOK = 1024  # at the clock: a few milliseconds' worth
# The timer loses what a descent has reached, so it leaves the descent time to stop by itself.
GRACE_FACTOR, GRACE_SECONDS = 1.25, 0.1
LONGEST_TIMER = 1e8  # seconds; macOS refuses more
# What each ending of a run is called, if the run has not reached the optimum.
SHORTFALLS = {
    "solved": "inaccurate",
    "finished": "ended short",
    "flat": "stuck",
    "settled": "stuck",
    "out of steps": "too slow",
    "diverged": "diverged",
}


class OutOfTime(BaseException):
    """Not an Exception, so that a solver's own `except Exception` cannot swallow it."""


class Result(NamedTuple):
    """A row of the comparison. `outcome` is a word or two, and `note` says more."""

    solver: str
    outcome: str
    converged: bool = False
    digits: float | None = None
    steps: int | None = None
    seconds: float | None = None
    coefficients: list[float] | None = None
    note: str = ""


class Supervisor:
    """Stands between the driver and a solver, and ends a descent that has had its share."""

    def __init__(self, solver: Solver, seconds: float, most_steps: int | None = None) -> None:
        self.solver, self.seconds, self.most_steps = solver, seconds, most_steps
        self.began = time.perf_counter()
        self.was_stopped = self.read_rows = self.was_direct = False

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.began

    def result(self, fit: Fit, given: dict[str, Any]) -> Result:
        try:
            with alarm(GRACE_FACTOR * self.seconds + GRACE_SECONDS):
                run = run_solver(self.supervised(), fit.problem, given, fit.progress, fit.scaling)
            return self.judged(run, fit, given)
        except OutOfTime:
            outcome, note = "too slow", f"No answer within {self.seconds:g} s."
        except MinilinError as error:
            outcome, note = "failed", str(error)
        except (Exception, SystemExit) as error:
            outcome, note = "failed", f"{type(error).__name__}: {error}"
        return Result(self.solver.name, outcome, seconds=self.elapsed, note=note)

    def judged(self, run: Run, fit: Fit, given: dict[str, Any]) -> Result:
        seconds, steps = self.elapsed, None if run.ending == "solved" else run.steps
        theta = run.theta if all(map(math.isfinite, run.theta)) else None
        outcome = "too slow" if self.was_stopped else SHORTFALLS[run.ending]
        converged, digits, note = False, None, ""
        if theta and (self.solver.least_squares or fit.model.formula.lasso):
            digits = fit.digits_of(theta)
            if digits >= CONVERGED:
                outcome, converged = "right", True
        elif theta and outcome not in ("too slow", "diverged"):
            outcome = "another aim"
            converged = model_after(fit.on_same_data(given), run, self.solver.name, None).converged
            note = "Its aim is not least squares, so its digits are not counted."
        if not converged and run.ending not in ("solved", "finished"):
            note = str(failure(run, as_iterative(self.solver), given, fit.scaling))
        return Result(self.solver.name, outcome, converged, digits, steps, seconds, theta, note)

    def supervised(self) -> Solver:
        @wraps(self.solver.function)
        def function(problem: Problem, **options: Any) -> Any:
            rows = problem.rows  # the driver has made this problem a copy, so it is ours to change
            problem.rows = lambda: self.rows(rows())
            answer = self.solver.function(problem, **options)
            self.was_direct = not isinstance(answer, Iterator)
            return answer if self.was_direct else self.steps(answer)

        return self.solver._replace(function=function)

    def rows(self, rows: Iterator[Row]) -> Iterator[Row]:
        self.read_rows = True
        while block := list(islice(rows, ROWS_PER_LOOK)):
            if self.elapsed > self.seconds:
                raise OutOfTime
            yield from block

    def steps(self, thetas: Iterator[Any]) -> Iterator[Any]:
        for step, theta in enumerate(thetas, 1):
            yield theta
            if step == self.most_steps or self.elapsed > self.seconds:
                self.was_stopped = True
                return


@contextmanager
def alarm(seconds: float) -> Iterator[None]:
    """Interrupt a solver in the middle of a long step, where the system has a timer to spare."""

    def ring(*_: Any) -> None:
        raise OutOfTime

    in_main_thread = threading.current_thread() is threading.main_thread()
    has_timer = in_main_thread and hasattr(signal, "setitimer")
    if not has_timer or signal.getitimer(signal.ITIMER_REAL)[0]:  # or another is using it
        yield
        return
    handler = signal.signal(signal.SIGALRM, ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, min(seconds, LONGEST_TIMER))
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)
