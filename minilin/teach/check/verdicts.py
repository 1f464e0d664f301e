"""Say whether a student's function is right, or what is wrong with it."""

from __future__ import annotations

from typing import NamedTuple

from ...core.cost import cost
from ...show.text import bracketed, number, printable
from ...wording import counted
from .attempts import COST, DESCENT, OTHER_TASKS, Attempt, best_attempt, is_for_one_feature, takes
from .calls import Function, silenced
from .probes import LONGER, SHORT, Probe, agree
from .slips import FIXES, Vector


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


def mark_function(function: Function, name: str) -> Feedback:
    task = OTHER_TASKS.get(name, DESCENT)
    if not takes(function, task):
        return Feedback(False, [], f"{name} must take the arguments {', '.join(task.parameters)}.")
    with silenced():
        attempt = short = best_attempt(function, task, SHORT)
        if short.crash and task == DESCENT:
            longer = (best_attempt(function, task, schedule) for schedule in LONGER)
            attempt = next((each for each in longer if not each.crash), short)
        if not attempt.is_right:
            return fault(attempt, name)
        wider = Attempt(function, task, attempt.convention, attempt.schedule, size=3)
        if not wider.is_right and not is_for_one_feature(wider, attempt):
            found = fault(wider, name)
            return found._replace(message=f"With two features, {found.message}")
    message = f"{name} is right"
    if attempt.convention.X != "with ones":
        message += " if X has no column of ones"
    if not wider.is_right:
        message += ", but only written for one feature"
    if short.crash:
        message += f". With very few steps it raised {short.crash.words}"
    return Feedback(True, [], f"{message}.")


def fault(attempt: Attempt, name: str) -> Feedback:
    names = [slip.name for slip in attempt.slips]
    if attempt.crash:
        names.append("crashed")
        message = f"{name}, given {given(attempt)}, raised {attempt.crash.words}."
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
    if not names and (borrowed := script_values(attempt.function)):
        message += f" It takes {', '.join(borrowed)} from the script, not from its arguments."
    fixes = [f"Fix: {FIXES[name]}" for name in names if name in FIXES]
    return Feedback(False, names, " ".join([message, *fixes]))


def script_values(function: Function) -> list[str]:
    """The global numbers that it reads, such as an m that belongs to the student's own data."""
    names = getattr(getattr(function, "__code__", None), "co_names", ())
    scope = getattr(function, "__globals__", {})
    return [name for name in names if isinstance(scope.get(name), (int, float))]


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
    fewest = attempt.probes[0].steps
    for steps in range(fewest, wrong.steps + 1, fewest):
        probe = wrong._replace(steps=steps)
        theta = attempt.answer(probe)
        if not agree(theta, probe.descent()):
            break
    when = f"at step {steps}" if fewest == 1 else f"within {steps} steps"
    return (
        f"parts from the right values {when}: it gives {listed(theta)} instead of"
        f" {listed(probe.descent())}, with {data_of(probe)}, at rate {probe.rate:g}.{hint(attempt)}"
    )


def hint(attempt: Attempt) -> str:
    (few, _, many, *_), probe = attempt.answers, attempt.probes[0]
    if all(agree(answer, probe.start) for answer in attempt.answers):
        return " θ comes back unchanged. Is the new θ returned?"
    if agree(few, many):
        return " More steps give the same. Is `return` in the loop, or iters unused?"
    if agree(few, probe._replace(start=[0.0] * len(probe.start)).descent()):
        return " It starts from zero, and not from the θ that it is given."
    if agree(few[::-1], attempt.rights[0]):
        return " It returns θ in reverse, but the intercept comes first."
    factor = (few[0] - probe.start[0]) / (attempt.rights[0][0] - probe.start[0])
    longer = probe._replace(rate=factor * probe.rate)
    if not agree(few, attempt.rights[0]) and agree(few, longer.descent()):
        return f" Its step is {number(factor, 4)} times as long as it should be."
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
    words = f"x = {' and '.join(map(bracketed, features))}, y = {listed(probe.y)}"
    return f"{words}, θ = {listed(probe.start)}" if with_theta else words


def listed(values: Vector) -> str:
    return number(values[0]) if len(values) == 1 else bracketed(values)
