"""Run a student's function on the probes, and say whether it is right, or what is wrong."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from ...core.cost import cost
from ...show.text import number, printable
from ...wording import counted
from .calls import Convention, Crash, Function, conventions, crash_of, silenced, theta_in
from .probes import MANY_STEPS, Probe, agree, probes
from .slips import FIXES, Slip, Vector, slips_together

MOST_SLIPS = 3  # at once


class Feedback(NamedTuple):
    """`matches` names the slips. Wrong code has none where its slip is not a usual one."""

    passed: bool
    matches: list[str]
    message: str
    file: str | None = None

    def __repr__(self) -> str:
        return printable(f"{self.outcome}: {self.message}")

    @property
    def outcome(self) -> str:
        return "passed" if self.passed else " + ".join(self.matches) or "wrong"


class Task(NamedTuple):
    """A function that students are asked to write."""

    parameters: list[str]
    right: Callable[[Probe], Vector]


DESCENT = Task(["X", "y", "theta", "alpha", "iters"], Probe.descent)
COST = Task(["X", "y", "theta"], Probe.cost)
OTHER_TASKS = {"cost": COST, "normal_equation": Task(["X", "y"], Probe.optimum)}


class Attempt:
    """What a function gives for each probe in one convention, as far as its first crash."""

    def __init__(self, function: Function, task: Task, convention: Convention, size: int) -> None:
        self.function, self.task, self.convention, self.probes = (
            function,
            task,
            convention,
            probes(size),
        )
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
        return theta_in(returned, 1 if self.task == COST else len(probe.start))

    def slips_shown(self) -> tuple[Slip, ...]:
        """The fewest slips that give every one of the answers."""
        one_step, two_steps, _, at_other_rate, _ = self.answers
        if agree(two_steps, at_other_rate) and not agree(two_steps, one_step):
            return (Slip("ignores-rate", "the same steps at any rate"),)
        for count in range(1, MOST_SLIPS + 1):
            # A slip's factor may depend on the number of rows, so each probe has its own list.
            lists = [slips_together(count, probe.start, len(probe.y)) for probe in self.probes]
            for slips in zip(*lists):
                replays = map(Probe.descent, self.probes, slips)
                if all(map(agree, self.answers, replays)):
                    return tuple(slips[0])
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


def mark_function(function: Function, name: str) -> Feedback:
    task = OTHER_TASKS.get(name, DESCENT)
    if not takes(function, task):
        return Feedback(False, [], f"{name} must take the arguments {', '.join(task.parameters)}.")
    with silenced():
        attempt = best_attempt(function, task)
        if not attempt.is_right:
            return fault(attempt, name)
        wider = Attempt(function, task, attempt.convention, size=3)
        if wider.is_right:
            return Feedback(True, [], f"{name} is right.")
        if is_for_one_feature(wider):
            return Feedback(True, [], f"{name} is right, but only written for one feature.")
        found = fault(wider, name)
    return found._replace(message=f"With two features, {found.message}")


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


def best_attempt(function: Function, task: Task) -> Attempt:
    """A function is right if it is right in any one convention."""
    attempts = []
    for convention in conventions(function):
        attempt = Attempt(function, task, convention, size=2)
        # Code that makes a column of a flat θ expects flat arguments, and nothing else.
        is_flat = convention.y == convention.theta == "flat"
        if attempt.is_right or (is_flat and attempt.is_broadcast and not attempt.crash):
            return attempt
        attempts.append(attempt)
    return max(attempts, key=Attempt.promise)


def is_for_one_feature(wider: Attempt) -> bool:
    """Does the function stumble over a third coefficient, or overlook it?"""
    if wider.crash:
        return True
    last, start = wider.answers[-1], wider.probes[-1].start
    return len(last) == 2 or last[2:] == start[2:]


def fault(attempt: Attempt, name: str) -> Feedback:
    names = [slip.name for slip in attempt.slips]
    if attempt.crash:
        names, message = (
            ["crashed"],
            f"{name}, given {given(attempt)}, raised {attempt.crash.words}.",
        )
    elif attempt.slips:
        message = f"{name} runs with {' and '.join(slip.words for slip in attempt.slips)}."
    elif len(attempt.answers[0]) != len(attempt.rights[0]):
        count, wanted = len(attempt.answers[0]), len(attempt.rights[0])
        message = f"{name} returns {counted(count, 'number')}, where it should return {wanted}."
    elif attempt.task == DESCENT:
        message = f"{name} {first_wrong_step(attempt)}"
    else:
        message = f"{name} {wrong_value(attempt)}"
    if attempt.is_broadcast or is_cost_broadcast(attempt):
        names.insert(0, "broadcast")
    fixes = [f"Fix: {FIXES[name]}" for name in names if name in FIXES]
    return Feedback(False, names, " ".join([message, *fixes]))


def given(attempt: Attempt) -> str:
    """The arguments of the call that crashed."""
    probe, words = attempt.probes[len(attempt.answers)], attempt.convention.name
    words += f" (X of {len(probe.X)}×{len(probe.start)}, y {attempt.convention.y}"
    if attempt.task == DESCENT:
        return f"{words}, θ {attempt.convention.theta}, {counted(probe.steps, 'step')})"
    return f"{words})"


def first_wrong_step(attempt: Attempt) -> str:
    wrong = next(
        probe
        for probe, answer, right in zip(attempt.probes, attempt.answers, attempt.rights)
        if not agree(answer, right)
    )
    for steps in range(1, wrong.steps + 1):
        probe = wrong._replace(steps=steps)
        theta = attempt.answer(probe)
        if not agree(theta, probe.descent()):
            break
    return (
        f"parts from the right values at step {steps}: it gives {listed(theta)} instead of"
        f" {listed(probe.descent())}, with {data_of(probe)}, at rate {probe.rate:g}.{hint(attempt)}"
    )


def hint(attempt: Attempt) -> str:
    one_step, probe = attempt.answers[0], attempt.probes[0]
    if all(agree(answer, probe.start) for answer in attempt.answers):
        return " θ comes back unchanged. Is the new θ returned?"
    if agree(one_step, attempt.answers[2]):
        return f" 1 step and {MANY_STEPS} give the same. Is `return` in the loop, or iters unused?"
    if agree(one_step, probe._replace(start=[0.0] * len(probe.start)).descent()):
        return " It starts from zero, and not from the θ that it is given."
    return ""


def wrong_value(attempt: Attempt) -> str:
    index = list(map(agree, attempt.answers, attempt.rights)).index(False)
    answer, right, probe = attempt.answers[index], attempt.rights[index], attempt.probes[index]
    if attempt.task == COST:
        m = len(probe.y)
        lacks = {2: " It lacks the ½.", m: " It lacks the 1/m.", 2 * m: " It lacks the 1/(2m)."}
        advice = "".join(lacks[factor] for factor in lacks if agree(answer, [factor * right[0]]))
        advice += " J is Σ(Xθ − y)² ÷ 2m."
    else:
        advice = " θ is (XᵀX)⁻¹Xᵀy, with the intercept first."
    data = data_of(probe, with_theta=attempt.task == COST)
    return f"gives {listed(answer)} instead of {listed(right)}, with {data}.{advice}"


def is_cost_broadcast(attempt: Attempt) -> bool:
    """Is it the cost of every prediction against every y, as a mean or as m times that?"""
    if attempt.task != COST or attempt.crash:
        return False
    probe, m = attempt.probes[0], len(attempt.probes[0].y)
    mean = cost(probe.X * m, [value for value in probe.y for _ in range(m)], probe.start)
    return agree(attempt.answers[0], [mean]) or agree(attempt.answers[0], [m * mean])


def data_of(probe: Probe, with_theta: bool = True) -> str:
    _, *features = zip(*probe.X)
    words = f"x = {' and '.join(listed(list(x)) for x in features)}, y = {listed(probe.y)}"
    return f"{words}, θ = {listed(probe.start)}" if with_theta else words


def listed(values: Vector) -> str:
    text = ", ".join(map(number, values))
    return text if len(values) == 1 else f"({text})"
