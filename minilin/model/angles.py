"""Degrees taken for radians give a fit that is wrong, and shows no sign of why."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from itertools import chain

from ..core.errors import DataError
from ..tables.cells import Field
from .expression import Expression
from .formula import Formula, Ranges

OF_RADIANS, OF_DEGREES = ("sin", "cos", "tan"), ("sind", "cosd", "tand")
DEGREES, RADIANS = ("°", "deg", "degree", "degrees"), ("rad", "radian", "radians")


def angles_in(formula: Formula) -> Iterator[tuple[Expression, str]]:
    """Each sine, cosine or tangent of a bare column, with that column."""
    for factor in dict.fromkeys(chain(formula.target, *formula.terms)):
        for node in factor.nodes():
            if node.operator in OF_RADIANS + OF_DEGREES and node.operands[0].operator == "name":
                yield node, node.operands[0].text


def require_matching_angles(formula: Formula, fields: Mapping[str, Field]) -> None:
    for call, name in angles_in(formula):
        unit, function = fields[name].axis_unit.lower(), call.operator
        if function in OF_RADIANS and unit in DEGREES:
            raise DataError(f"{name} is in degrees, but {function} takes radians. Use {function}d.")
        if function in OF_DEGREES and unit in RADIANS:
            raise DataError(
                f"{name} is in radians, but {function} takes degrees. Use {function[:-1]}."
            )


def angle_notes(formula: Formula, ranges: Ranges) -> list[str]:
    """Angles of more than a full turn are more likely to be degrees."""
    return [
        f"{call} takes {name} in radians. For degrees, use {call.operator}d."
        for call, name in dict.fromkeys(angles_in(formula))
        if call.operator in OF_RADIANS and max(map(abs, ranges.get(name, [0]))) > math.tau
    ]
