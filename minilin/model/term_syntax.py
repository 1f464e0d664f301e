"""Reading one term: arithmetic on columns, a category, or a product of those such as a:g."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate, chain

from ..core.errors import DataError, UsageError
from ..wording import choices
from .expression import FUNCTIONS, Expression, named
from .names import Names
from .parsing import ARITHMETIC, Token, is_arithmetic, not_understood, tokens_of, tree_of
from .terms import Term, check_degree, columns_in, effect_of, name_of

FORMS = f"{ARITHMETIC} A term may also be a category, factor(g), or a product with one, a:g."


def parse_term(text: str, names: Names) -> Term:
    """
    >>> [str(factor) for factor in parse_term("1/T:p^2", Names(["T (K)", "p"]))]
    ['1/T (K)', 'p', 'p']
    """
    try:
        pieces = split(tokens_of(text, names, FORMS), ":")
        trees = [tree_of(piece, text, FORMS) for piece in pieces]
    except DataError:
        if looks_like_a_name(text):
            raise names.unknown(text) from None
        raise
    factors = [factor for tree in trees for factor in factors_of(tree)]
    check_degree(len(factors))
    if all(map(is_one_column, factors)):
        factors = [with_position_named(factor, names) for factor in factors]
    return valid_term(factors, text)


def terms_named(text: str, terms: Sequence[Term]) -> list[int]:
    """The positions of the terms that a user means, by any spelling of a term or of its effect."""
    names = [name_of(term) for term in terms]
    for spelling in str, lambda name: sorted(name.strip().casefold().split(":")):
        if found := [j for j, name in enumerate(names) if spelling(name) == spelling(text)]:
            return found
    with suppress(DataError):
        effect = effect_of(parse_term(text, Names(columns_in(chain(*terms)))))
        found = [j for j, term in enumerate(terms) if effect_of(term) == effect]
    if not found or text.strip().isdecimal():
        raise UsageError(f"The model has no term {text!r}.{choices(text, names)}")
    return found


def looks_like_a_name(text: str) -> bool:
    """Words, with perhaps a unit. Only such a thing may be answered with "Did you mean"."""
    match = re.fullmatch(r"([^\W\d]\w*)(?: \w+)*(?: \([^()]*\)| \[[^][]*\])?", text[:200].strip())
    return match is not None and match[1].lower() not in FUNCTIONS


def split(tokens: Sequence[Token], sign: str) -> list[list[Token]]:
    """The pieces on either side of this sign, wherever it stands outside all brackets."""
    pieces: list[list[Token]] = [[]]
    for token, depth in zip(tokens, depths(tokens)):
        if depth == 0 and token == sign:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces


def depths(tokens: Sequence[Token]) -> list[int]:
    """How many brackets are open after each token."""
    return list(accumulate((token == "(") - (token == ")") for token in tokens))


def factors_of(tree: Expression) -> Term:
    """A whole power is its base, so many times over."""
    if tree.operator == "^" and is_whole_number(tree.operands[1]):
        base, exponent = tree.operands
        return (base,) * check_degree(int(exponent.text))
    return (tree,)


def is_whole_number(tree: Expression) -> bool:
    return tree.operator == "number" and tree.text.isdecimal()


def is_one_column(factor: Expression) -> bool:
    """Is this a form in which a whole number stands for a position, as in 2 or log(2)?"""
    if factor.operator in ("log", "sqrt", "exp", "factor"):
        factor = factor.operands[0]
    return factor.operator == "name" or is_whole_number(factor)


def with_position_named(factor: Expression, names: Names) -> Expression:
    if factor.operands:
        return factor._replace(operands=(with_position_named(factor.operands[0], names),))
    name = factor.text if factor.operator == "name" else names.at(factor.text)
    if name is None:
        raise names.unknown(factor.text)
    return named(name)


def valid_term(factors: Sequence[Expression], text: str) -> Term:
    for factor in factors:
        is_category = factor.operator == "factor" and factor.operands[0].operator == "name"
        if not (is_category or is_arithmetic(factor)):
            raise not_understood(text, FORMS)
        if not factor.names:
            raise DataError(
                f"The term {factor} uses no column, so it is the same in every row."
                " To name a column by its position, write column2 or the like."
            )
    return tuple(factors)
