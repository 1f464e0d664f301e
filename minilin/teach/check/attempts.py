"""Run a student's function on the probes, under each convention until one suits it."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from .calls import Convention, Crash, Function, conventions, crash_of, theta_in
from .probes import Probe, Schedule, agree, probes
from .slips import Slip, Slips, Vector, slips_together

MOST_SLIPS = 3  # at once


class Task(NamedTuple):
    """A function that students are asked to write."""

    parameters: list[str]
    right: Callable[[Probe], Vector]


DESCENT = Task(["X", "y", "theta", "alpha", "iters"], Probe.descent)
COST = Task(["X", "y", "theta"], Probe.cost)
OTHER_TASKS = {"cost": COST, "normal_equation": Task(["X", "y"], Probe.optimum)}


class Attempt:
    """What a function gives for each probe in one convention, as far as its first crash."""

    def __init__(
        self, function: Function, task: Task, convention: Convention, schedule: Schedule, size: int
    ) -> None:
        self.function, self.task, self.convention = function, task, convention
        self.schedule, self.probes = schedule, probes(size, schedule)
        self.answers: list[Vector] = []
        self.crash: Crash | None = None
        for probe in self.probes:
            answer = self.answer(probe)
            if self.crash:
                break
            self.answers.append(answer)
        self.rights = [task.right(probe) for probe in self.probes]
        self.score = sum(map(agree, self.answers, self.rights))
        self.is_right = self.score == len(self.probes)
        self.slips = () if self.is_right or self.crash or task != DESCENT else self.slips_shown()

    def answer(self, probe: Probe) -> Vector:
        X, y, theta = self.convention.arguments(probe.X, probe.y, probe.start)
        values = {"X": X, "y": y, "theta": theta, "alpha": probe.rate, "iters": probe.steps}
        arguments = [values[name] for name in order_of(self.function, self.task)]
        try:
            returned = self.function(*arguments)
        except (Exception, SystemExit) as error:
            self.crash = crash_of(error)
            return []
        if returned is None and self.task == DESCENT:
            returned = theta  # which may have been changed in place
        if self.convention.is_history_first and isinstance(returned, tuple):
            returned = returned[-1] if returned else ()
        return theta_in(returned, 1 if self.task == COST else len(probe.start))

    def slips_shown(self) -> Slips:
        """The fewest slips that give every one of the answers."""
        for count in range(1, MOST_SLIPS + 1):
            # A slip's factor may depend on the number of rows, so each probe has its own list.
            lists = [slips_together(count, probe.start, len(probe.y)) for probe in self.probes]
            for slips in zip(*lists):
                replays = map(Probe.descent, self.probes, slips)
                if all(map(agree, self.answers, replays)):
                    return tuple(slips[0])
        few, more, _, at_other_rate, _ = self.answers
        if more == at_other_rate and all(map(math.isfinite, more)) and not agree(more, few):
            return (Slip("ignores-rate", "the same steps at any rate"),)
        return ()

    @property
    def is_broadcast(self) -> bool:
        """Did the function crash on an m×m table, or return m columns of θ?"""
        m, size = len(self.probes[0].y), len(self.probes[0].start)
        if self.crash:
            return f"({m}, {m})" in self.crash.shapes or f"({m},{m})" in self.crash.words
        return self.task != COST and len(self.answers[0]) == size * m

    def promise(self) -> tuple[Any, ...]:
        """The higher this is, the likelier it is that the code expects this convention."""
        is_named = bool(self.slips) and self.slips[0].name != "broadcast"
        lines = self.crash.lines if self.crash else []
        return is_named, not self.convention.is_rare, not self.crash, self.score, lines


def takes(function: Function, task: Task) -> bool:
    try:
        inspect.signature(function).bind(*task.parameters)
    except (TypeError, ValueError):
        return False
    return True


def order_of(function: Function, task: Task) -> list[str]:
    """Parameters may have any names. Where X and y have their own, they may stand anywhere."""
    own = list(inspect.signature(function).parameters)[: len(task.parameters)]
    own = ["X" if name == "x" else name for name in own]
    if "X" not in own or "y" not in own:
        return task.parameters
    others = (name for name in task.parameters if name not in own)
    return [name if name in task.parameters else next(others) for name in own]


def best_attempt(function: Function, task: Task, schedule: Schedule) -> Attempt:
    """A function is right if it is right in any one convention."""
    attempts = []
    for convention in conventions(function):
        attempt = Attempt(function, task, convention, schedule, size=2)
        # Code that makes a column of a flat θ expects flat arguments, and nothing else.
        is_flat = convention.y == convention.theta == "flat"
        if attempt.is_right or (is_flat and attempt.is_broadcast and not attempt.crash):
            return attempt
        attempts.append(attempt)
    return max(attempts, key=Attempt.promise)


def is_for_one_feature(wider: Attempt, narrow: Attempt) -> bool:
    """Does the function stumble over a third coefficient, or overlook it?"""
    if wider.crash:
        return True
    last, start = wider.answers[-1], wider.probes[-1].start
    return len(last) == 2 or last[2:] == start[2:] or agree(last[:2], narrow.answers[-1])
