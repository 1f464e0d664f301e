"""A Formula from its JSON. Each expression is checked to be a tree that minilin could have made."""

from __future__ import annotations

import re
from itertools import chain
from typing import Any

from ..model.expression import FUNCTIONS, MAX_DEPTH, Expression
from ..model.formula import Formula
from ..model.terms import MAX_DEGREE, MAX_TERMS, Term, columns_in, is_category

OPERANDS = {
    **dict.fromkeys(["name", "number", "pi"], 0),
    **dict.fromkeys(["negative", *FUNCTIONS], 1),
    **dict.fromkeys("+-*/^", 2),
}
NUMBER = r"[0-9.]{1,400}([eE][-+]?[0-9]{1,4})?"


def formula_from(record: dict[str, Any]) -> Formula:
    """A ValueError, or the like, says that the record is damaged."""
    formula = Formula(
        target=term_from(record["target"]),
        terms=list(map(term_from, record["terms"])),
        kinds=dict(record["kinds"]),
        levels=labels_from(record["levels"]),
        combinations=tuple(map(labels_from, record["combinations"])),
        units={name: str(unit) for name, unit in record["units"].items()},
        weights=text_from(record["weights"]),
        uncertainty=text_from(record["uncertainty"]),
        x_uncertainty=text_from(record["x_uncertainty"]),
        y_variance=record["y_variance"] and expression_from(record["y_variance"], 4 * MAX_DEPTH),
        ridge=float(record["ridge"]),
        lasso=float(record["lasso"]),
        scaled=bool(record["scaled"]),
        has_names=bool(record["has_names"]),
    )
    factors = list(chain(formula.target, *formula.terms))
    is_sound = (
        0 < len(formula.terms) <= MAX_TERMS
        and set(formula.kinds.values()) <= {"number", "date", "text"}
        and formula.kinds.keys() >= set(columns_in([*factors, *filter(None, [formula.y_variance])]))
        and all(f.text in formula.levels[f.names[0]] for f in factors if is_category(f))
        and all(known and known.keys() <= formula.levels.keys() for known in formula.combinations)
    )
    if not is_sound:
        raise ValueError
    return formula


def labels_from(columns: dict[str, Any]) -> dict[str, list[str]]:
    return {name: list(map(str, labels)) for name, labels in columns.items()}


def term_from(factors: list[Any]) -> Term:
    if len(factors) > MAX_DEGREE + 1:
        raise ValueError
    return tuple(map(factor_from, factors))


def factor_from(node: list[Any]) -> Expression:
    operator, operands, text = node
    if operator != "level":
        return expression_from(node, MAX_DEPTH)
    ((kind, _, name),) = operands
    if kind != "name":
        raise ValueError
    return Expression("level", (Expression("name", text=str(name)),), str(text))


def expression_from(node: list[Any], levels_left: int) -> Expression:
    operator, operands, text = node
    if not levels_left or len(operands) != OPERANDS[operator]:
        raise ValueError
    if operator == "number" and not (re.fullmatch(NUMBER, text) and float(text) >= 0):
        raise ValueError
    below = tuple(expression_from(operand, levels_left - 1) for operand in operands)
    return Expression(operator, below, str(text))


def text_from(value: Any) -> str | None:
    return None if value is None else str(value)


def formula_from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    """The formula's part of a version 1 record, as version 2 has it."""

    def factor(column: str, function: str, level: str | None) -> list[Any]:
        name = ["name", [], column]
        if function == "factor":
            return ["level", [name], level]
        return [function, [name], ""] if function else name

    invented = all(re.fullmatch("x[0-9]*|y", name) for name in record["kinds"])
    return {
        "target": [factor(*each) for each in record["target"]],
        "terms": [[factor(*each) for each in term] for term in record["terms"]],
        "combinations": [],
        "x_uncertainty": None,
        "y_variance": None,
        "lasso": 0.0,
        "scaled": False,
        "has_names": not invented,
    }
