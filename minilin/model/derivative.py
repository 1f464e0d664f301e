"""The derivative of an expression, by the rules of a first course in calculus."""

from __future__ import annotations

from .expression import PI, Expression, applied, number

ZERO, ONE, TWO = number(0), number(1), number(2)
RADIANS_IN_A_DEGREE = applied("/", PI, number(180))


def derivative(expression: Expression, name: str) -> Expression:
    """The partial derivative with respect to `name`.

    >>> from minilin.model.parsing import parse
    >>> print(derivative(parse("3*T^2 + log(T)", ["T"]), "T"))
    3*(2*T) + 1/T
    """
    operator, operands, _ = expression
    if name not in expression.names or operator == "level":
        return ZERO
    if operator == "name":
        return ONE
    u, du = operands[0], derivative(operands[0], name)
    if len(operands) == 1:
        return times(slope_of(operator, u), du)  # the chain rule

    v, dv = operands[1], derivative(operands[1], name)
    if operator == "+":
        return plus(du, dv)
    if operator == "-":
        return plus(du, negative(dv))
    if operator == "*":
        return plus(times(du, v), times(u, dv))
    if operator == "/":
        return plus(over(du, v), negative(over(times(u, dv), power(v, TWO))))
    through_base = times(times(v, power(u, less_one(v))), du)
    through_exponent = times(times(expression, applied("log", u)), dv)
    return plus(through_base, through_exponent)


def slope_of(function: str, u: Expression) -> Expression:
    """The derivative of a function, at u."""
    slopes = {
        "negative": negative(ONE),
        "log": over(ONE, u),
        "ln": over(ONE, u),
        "log10": over(ONE, times(u, applied("log", number(10)))),
        "sqrt": over(ONE, times(TWO, applied("sqrt", u))),
        "exp": applied("exp", u),
        "abs": over(u, applied("abs", u)),
        "sin": applied("cos", u),
        "cos": negative(applied("sin", u)),
        "tan": over(ONE, power(applied("cos", u), TWO)),
        "asin": over(ONE, applied("sqrt", applied("-", ONE, power(u, TWO)))),
        "acos": negative(over(ONE, applied("sqrt", applied("-", ONE, power(u, TWO))))),
        "atan": over(ONE, plus(ONE, power(u, TWO))),
        "sind": times(RADIANS_IN_A_DEGREE, applied("cosd", u)),
        "cosd": negative(times(RADIANS_IN_A_DEGREE, applied("sind", u))),
        "tand": over(RADIANS_IN_A_DEGREE, power(applied("cosd", u), TWO)),
    }
    return slopes[function]


# These leave out what adds 0 or multiplies by 1. That is more than tidiness: the derivative of
# x^2 would otherwise hold log(x)·0, which has no value where x is negative.


def plus(a: Expression, b: Expression) -> Expression:
    if a == ZERO:
        return b
    return a if b == ZERO else applied("+", a, b)


def negative(a: Expression) -> Expression:
    return ZERO if a == ZERO else applied("negative", a)


def times(a: Expression, b: Expression) -> Expression:
    if ZERO in (a, b):
        return ZERO
    if a == ONE:
        return b
    return a if b == ONE else applied("*", a, b)


def over(a: Expression, b: Expression) -> Expression:
    return ZERO if a == ZERO else applied("/", a, b)


def power(a: Expression, b: Expression) -> Expression:
    return a if b == ONE else applied("^", a, b)


def less_one(a: Expression) -> Expression:
    is_whole = a.operator == "number" and a.text.isdecimal()
    return number(int(a.text) - 1) if is_whole else applied("-", a, ONE)
