"""Training error beside validation error: against a degree or a penalty, or against the rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..text import number
from .shapes import Axis, Figure, Mark, Panel, Point
from .styles import series

if TYPE_CHECKING:
    from ..validation import Validation

WIDE = 30  # values that span more than this factor get a log scale
HEADROOM = 100  # times the errors of the sensible fits
MOST_PANELS = 6
MOST_DOTS = 40  # on a line, before they merge


def validation_curve(result: Validation) -> Figure:
    """The setting with the most values runs across. Each choice of the others has a panel."""
    across = max(result.settings, key=lambda name: len({c[name] for c in result.candidates}))
    groups: dict[str, list[int]] = {}
    for k, candidate in enumerate(result.candidates):
        others = [f"{s} {number(candidate[s])}" for s in result.settings if s != across]
        groups.setdefault(", ".join(others), []).append(k)
    with_best_first = sorted(groups, key=lambda name: result.best not in groups[name])
    shown = [name for name in groups if name in with_best_first[:MOST_PANELS]]

    drawn = [k for name in shown for k in groups[name]]
    errors = [mse[k] for mse in (result.training_mse, result.validation_mse) for k in drawn]
    up = error_axis(result, [error for error in errors if error is not None])
    values = [candidate[across] for candidate in result.candidates]
    scale = "whole" if across == "degree" else scale_for([value for value in values if value])
    panels = []
    for name in shown:
        label = across if across == "degree" else f"{across} penalty"
        axis = Axis.around(f"{label}, at {name}" if name else label, values, scale)
        panels.append(Panel(axis, up, candidate_marks(result, groups[name], values, axis)))

    caption = [f"Validated on {result.held_out}. The best is {result.label(result.best)}."]
    if failed := [result.label(k) for k, reason in enumerate(result.reasons) if reason]:
        more = f" and {len(failed) - 3} more" if len(failed) > 3 else ""
        caption.append(f"Could not be fitted: {'; '.join(failed[:3])}{more}.")
    if len(groups) > len(shown):
        caption.append(f"{len(shown)} of {len(groups)} panels are drawn.")
    rows = [panels[k : k + 2] for k in range(0, len(panels), 2)]
    return Figure(f"Training and validation error, by {across}", rows, caption)


def candidate_marks(
    result: Validation, members: list[int], values: Sequence[float], axis: Axis
) -> list[Mark]:
    """A log scale has no place for a penalty of 0, so its error is a level line."""
    placed = [k for k in members if values[k] or axis.scale != "log"]
    training, validation = (
        sorted((values[k], error) for k in placed if (error := errors[k]) is not None)
        for errors in (result.training_mse, result.validation_mse)
    )
    marks = both_errors(training, validation)
    for k in members:
        error = result.validation_mse[k]
        if error is not None and k not in placed:
            level = [(axis.low, error), (axis.high, error)]
            marks.insert(0, Mark("lines", series(2), [level], "validation, at a penalty of 0"))
        elif error is not None and k == result.best:
            marks.append(Mark("dots", "best", [[(values[k], error)]], "best"))
    return marks


def learning_curve(result: Validation) -> Figure:
    rows, training, validation = (result.learning_curve or {}).values()
    across = Axis.around("training rows", rows, "log" if scale_for(rows) == "log" else "whole")
    marks = both_errors(list(zip(rows, training)), list(zip(rows, validation)))
    caption = [
        f"Validated on {result.held_out}.",
        "More rows help while the validation error still falls. After that, change the model.",
    ]
    panel = Panel(across, error_axis(result, [*training, *validation]), marks)
    return Figure(f"The learning curve of {result.label(result.best)}", [[panel]], caption)


def both_errors(training: Sequence[Point], validation: Sequence[Point]) -> list[Mark]:
    marks = []
    for role, points, label in (
        (series(1), training, "training"),
        (series(0), validation, "validation"),
    ):
        marks.append(Mark("lines", role, [points], label))
        if len(points) <= MOST_DOTS:
            marks.append(Mark("dots", f"{role}-crowd", [points]))
    return marks


def error_axis(result: Validation, errors: Sequence[float]) -> Axis:
    """A wild overfit leaves by the top, so that the others can still be told apart."""
    usual = max(mse or 0.0 for mse in [*result.training_mse, result.validation_mse[result.best]])
    errors = [min(error, HEADROOM * usual or error) for error in errors]
    scale = scale_for([error for error in errors if error])
    return Axis.around(f"mean squared error of {result.target}", errors, scale)


def scale_for(values: Sequence[float]) -> str:
    return "log" if values and max(values) > WIDE * min(values) else "linear"
