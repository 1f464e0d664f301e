"""Reading a formula in R's notation, such as y ~ a*b + . - c.

Outside a function's brackets, the signs make lists of terms and do no arithmetic: + joins two
lists, - takes from one, : multiplies each by each, and a*b is a + b + a:b.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from ..core.errors import DataError
from .expression import MAX_DEPTH, Expression, named, number
from .names import Names
from .parsing import Token, not_understood, tokens_of, tree_of
from .term_syntax import depths, factors_of, is_whole_number, split, valid_term
from .terms import Term, check_degree, columns_in, limited

FORMS = (
    "A formula is TARGET ~ TERMS. Among the terms, + adds one, - removes one, a:b is a product,"
    " a*b is a + b + a:b, . is every other column, and 0 or - 1 removes the intercept."
    " Other arithmetic goes inside I(), as in y ~ log(a) + I(b - c) + C(group)."
)
Interaction = frozenset[Term]  # its variables. R counts x^2 as one variable, and a:a as a.


def parse_formula(
    text: str, names: Names, others: Callable[[Iterable[str]], list[str]]
) -> tuple[Term, list[Term]]:
    """The target, and the terms with the intercept. `others` gives the columns that . stands for.

    >>> from minilin.model.terms import name_of
    >>> target, terms = parse_formula("y ~ a*b + c - 1", Names("yabc"), list)
    >>> list(map(name_of, terms))
    ['a', 'b', 'c', 'a:b']
    """
    sides = split(tokens_of(text, names, FORMS), "~")
    if len(sides) != 2:
        raise not_understood(text, FORMS)
    target = valid_term(factors_of(tree_of(sides[0], text, FORMS)), text)
    reader = FormulaReader(text, lambda: others(columns_in(target)))
    terms = []
    for interaction in sorted(reader.sum(sides[1], depth=0), key=len):
        variables = sorted(interaction, key=reader.variables.__getitem__)
        terms.append(tuple(chain.from_iterable(variables)))
        check_degree(len(terms[-1]))
    return target, [(), *terms] if reader.intercept else terms


class FormulaReader:
    """A method for each level of precedence, from the loosest."""

    def __init__(self, text: str, others: Callable[[], list[str]]) -> None:
        self.text, self.others = text, others
        self.intercept = True
        self.variables: dict[Term, int] = {}  # in the order of their first mention

    def sum(self, tokens: Sequence[Token], depth: int) -> list[Interaction]:
        if depth > MAX_DEPTH:
            raise DataError(f"A formula may be nested up to {MAX_DEPTH} deep.")
        terms: list[Interaction] = []
        for sign, piece in signed(tokens):
            if piece in ([number(0)], [number(1)]) and depth == 0:
                self.intercept = (piece == [number(1)]) == (sign == "+")
            elif sign == "+":
                terms = united(terms, self.crossing(piece, depth))
            else:
                removed = set(self.crossing(piece, depth))
                terms = [term for term in terms if term not in removed]
        return terms

    def crossing(self, tokens: Sequence[Token], depth: int) -> list[Interaction]:
        terms: list[Interaction] = []
        for piece in split(tokens, "*"):
            right = self.product(piece, depth)
            terms = united(terms, right, products(terms, right))
        return terms

    def product(self, tokens: Sequence[Token], depth: int) -> list[Interaction]:
        terms: list[Interaction] = [frozenset()]
        for piece in split(tokens, ":"):
            terms = products(terms, self.power(piece, depth))
        return terms

    def power(self, tokens: Sequence[Token], depth: int) -> list[Interaction]:
        """x^2 is the square, but (a + b)^2 is R's: all the products of up to two."""
        base, last = tokens, 1
        if len(tokens) > 2 and tokens[-2] == "^":
            exponent = tokens[-1]
            if isinstance(exponent, Expression) and is_whole_number(exponent):
                base, last = tokens[:-2], int(exponent.text)
        if list(base) == ["."]:
            group = [self.variable((named(name),)) for name in self.others()]
        elif len(base) > 3 and is_bracketed(base):
            group = self.sum(base[1:-1], depth + 1)
        else:
            return [self.variable(self.arithmetic(tokens))]
        if last > 1 and len(group) == 1:  # R would take (x - c)^2 for x
            raise not_understood(self.text, FORMS)
        terms = group
        for _ in range(check_degree(last) - 1):
            terms = products(group, terms)
        return terms

    def arithmetic(self, tokens: Sequence[Token]) -> Term:
        tree = tree_of(tokens, self.text, FORMS)
        if not tree.names:
            raise not_understood(self.text, FORMS)
        if len(split(tokens, "/")) > 1 and all(side.names for side in tree.operands):
            a, b = tree.operands
            raise DataError(
                f"In a formula, {tree} has two readings. Write I({tree}) for the quotient,"
                f" or {a} + {a}:{b} for R's nesting."
            )
        return valid_term(factors_of(tree), self.text)

    def variable(self, term: Term) -> Interaction:
        self.variables.setdefault(term, len(self.variables))
        return frozenset([term])


def signed(tokens: Sequence[Token]) -> list[tuple[Token, list[Token]]]:
    """The pieces of a sum, each with its sign. The minus of x^-1 begins no piece."""
    pieces: list[tuple[Token, list[Token]]] = [("+", [])]
    for token, depth in zip(tokens, depths(tokens)):
        sign, piece = pieces[-1]
        if depth or token not in ("+", "-") or piece[-1:] == ["^"]:
            piece.append(token)
        elif piece:
            pieces.append((token, []))
        else:
            pieces[-1] = ("+" if token == sign else "-", [])
    return pieces


def is_bracketed(tokens: Sequence[Token]) -> bool:
    """Does the bracket that opens these tokens stay open until their end?"""
    *inside, last = depths(tokens)
    return last == 0 and min(inside) > 0


def products(left: Sequence[Interaction], right: Sequence[Interaction]) -> list[Interaction]:
    terms: list[Interaction] = []
    for a in left:
        terms = united(terms, [a | b for b in right])
    return terms


def united(*lists: Sequence[Interaction]) -> list[Interaction]:
    return limited(dict.fromkeys(chain(*lists)))
