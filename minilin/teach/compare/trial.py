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
from ...core.problem import Problem, Row
from ...core.registry import Solver
from ...core.run import CONVERGED
from ...fitting.fitted import Fit
from ...fitting.solving import checked, failure, run_solver

PATIENCE = 1000  # steps with no change at all, after which a solver is taken to be stuck


class OutOfTime(BaseException):
    """Not an Exception, so that a solver's own `except Exception` cannot swallow it."""


class Trial(NamedTuple):
    """`ending` is "answered", "stopped" (by a limit), "stuck", "diverged" or "failed"."""

    theta: list[float] | None
    digits: float | None
    steps: int | None
    seconds: float
    ending: str
    fault: str
    read_rows: bool


class Supervisor:
    """Stands between the driver and a solver, and ends a descent that has had its share."""

    def __init__(self, solver: Solver, seconds: float, most_steps: int | None) -> None:
        self.solver, self.most_steps = solver, most_steps
        self.deadline = time.perf_counter() + seconds
        self.ending, self.read_rows = "answered", False

    def supervised(self) -> Solver:
        @wraps(self.solver.function)
        def function(problem: Problem, **options: Any) -> Any:
            rows = problem.rows  # the driver has made this problem a copy, so it is ours to change
            problem.rows = lambda: self.rows(rows())
            answer = self.solver.function(problem, **options)
            return self.steps(answer, problem) if self.solver.iterative else answer

        return self.solver._replace(function=function)

    def rows(self, rows: Iterator[Row]) -> Iterator[Row]:
        self.read_rows = True
        while block := list(islice(rows, 1024)):
            if time.perf_counter() > self.deadline:
                raise OutOfTime
            yield from block

    def steps(self, thetas: Iterator[Any], problem: Problem) -> Iterator[Any]:
        recent: list[list[float]] = []
        for step, theta in enumerate(thetas, 1):
            yield theta
            if step % PATIENCE == 0:
                recent = [*recent[-1:], checked(theta, self.solver, problem).flat]
                if recent[1:] == recent[:1]:
                    self.ending = "stuck"
                    return
            if step == self.most_steps or time.perf_counter() > self.deadline:
                self.ending = "stopped"
                return


def trial(
    fit: Fit,
    solver: Solver,
    options: dict[str, Any],
    seconds: float,
    most_steps: int | None = None,
) -> Trial:
    """A descent is stopped after `seconds`, and keeps what it has reached."""
    began = time.perf_counter()
    supervisor = Supervisor(solver, seconds, most_steps)
    theta = digits = steps = None
    try:
        with alarm(1.25 * seconds + 0.1):
            run = run_solver(supervisor.supervised(), fit.problem, options, fit.progress)
        theta, digits = run.theta, fit.digits_of(run.theta)
        ending, fault, steps = supervisor.ending, "", None if run.ending == "solved" else run.steps
        if run.ending == "diverged" or (run.ending == "out of steps" and digits < CONVERGED):
            ending = "diverged" if run.ending == "diverged" else "stopped"
            fault = str(failure(run, solver, options))
        elif run.ending == "settled":
            ending = "stuck"
    except OutOfTime:
        ending, fault = "stopped", f"No answer within {seconds:g} s."
    except MinilinError as error:
        ending, fault = "failed", str(error)
    except (Exception, SystemExit) as error:
        ending, fault = "failed", f"{type(error).__name__}: {error}"
    if theta and not all(map(math.isfinite, theta)):
        theta = digits = None
    elapsed = time.perf_counter() - began
    return Trial(theta, digits, steps, elapsed, ending, fault, supervisor.read_rows)


@contextmanager
def alarm(seconds: float) -> Iterator[None]:
    """Interrupt a solver in the middle of a long step, where the system has a timer to spare."""

    def ring(*_: Any) -> None:
        raise OutOfTime

    in_main_thread = threading.current_thread() is threading.main_thread()
    if (
        not (in_main_thread and hasattr(signal, "setitimer"))
        or signal.getitimer(signal.ITIMER_REAL)[0]
    ):
        yield
        return
    handler = signal.signal(signal.SIGALRM, ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e8))
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)
