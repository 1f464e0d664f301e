"""From text to an Expression.

A column may be called anything, so names are picked out first. Python's parser then sees only
placeholders and signs, and gives their structure. Nothing is evaluated.
"""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import accumulate
from typing import Union

from ..core.errors import DataError
from .expression import (
    COMPARISONS,
    FUNCTIONS,
    MAX_DEPTH,
    PI,
    Expression,
    applied,
    joined,
    named,
    number,
)
from .names import Names

Token = Union[Expression, str]  # a leaf of the tree, or else a sign or the name of a function

MAX_LENGTH = 20_000  # characters: room for a formula that names 1,000 terms
MAX_TOKENS = 500  # in one expression: Python's parser recurses, and older ones do so unchecked

ARITHMETIC = (
    "An expression is made of names, numbers with a decimal point, + - * / ^, brackets, pi and"
    f" {', '.join(FUNCTIONS)}, as in 1/(T + 273.15). Backticks quote a name: `air temp`."
)
CALLS = {
    **{name: name for name in FUNCTIONS},
    **dict.fromkeys(["factor", "as.factor", "c"], "factor"),
    "i": "",  # R's I() is no more than its brackets
}
SYNONYMS = {
    **{"**": "^", "−": "-", "×": "*", "·": "*", "≤": "<=", "≥": ">=", "≠": "!=", "=": "=="},
    **{"&&": "and", "&": "and", "||": "or", "|": "or", "!": "not"},
}
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
LETTER = rf"[^\W{SUPERSCRIPTS}]"  # or digit
TOKEN = re.compile(
    r"`(?P<backticks>[^`]*)`"
    r"""|(?P<quote>"[^"]*"|'[^']*')"""
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?)"
    rf"|(?P<superscript>⁻?[{SUPERSCRIPTS}]+)"
    rf"|(?P<word>{LETTER}+(?:\.(?!_){LETTER}+)*)"
    r"|(?P<sign>\*\*|&&|\|\||[<>=!]=|\S)"
)
OPERATORS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"},
    **{ast.USub: "negative", ast.Not: "not", ast.And: "and", ast.Or: "or"},
    **dict(zip((ast.Lt, ast.LtE, ast.Eq, ast.NotEq, ast.GtE, ast.Gt), COMPARISONS)),
}
SIGNS = {*"+-*/^():~.%", *COMPARISONS, "and", "or", "not"}


def parse(text: str, names: Iterable[str], advice: str = "") -> Expression:
    """Read arithmetic on these names. The `advice` is for a word that is none of them.

    >>> print(parse("4*π² / slope", ["intercept", "slope"]))
    4*pi^2/slope
    """
    return arithmetic(tokens_of(text, Names(names, advice)), text)


def arithmetic(tokens: Sequence[Token], text: str) -> Expression:
    tree = tree_of(tokens, text, ARITHMETIC)
    if not is_arithmetic(tree):
        raise not_understood(text, ARITHMETIC)
    return tree


def is_arithmetic(tree: Expression) -> bool:
    allowed = {"name", "number", "pi", "negative", *"+-*/^", *FUNCTIONS}
    return all(node.operator in allowed for node in tree.nodes())


def not_understood(text: str, forms: str) -> DataError:
    shown = text if len(text) <= 60 else f"{text[:57]}..."
    return DataError(f"{shown!r} is not understood. {forms}")


def tokens_of(text: str, names: Names, forms: str = ARITHMETIC) -> list[Token]:
    """A name that is known wins over any other reading of the same characters."""
    if len(text) > MAX_LENGTH:
        raise DataError(f"An expression or a formula may have up to {MAX_LENGTH:,} characters.")
    lengths = sorted(set(map(len, names.spellings)), reverse=True)
    tokens: list[Token] = []
    end = 0
    while match := TOKEN.search(text, end):
        start, end = match.span()
        word = longest_name(text, start, end, names, lengths)
        is_exponent = tokens[-1:] == ["^"] and match["number"] == word
        is_call = match[0].lower() in CALLS and text[end:].lstrip().startswith("(")
        if is_call and len(word) <= len(match[0]):
            tokens.append(CALLS[match[0].lower()] or "i")
        elif word and not is_exponent and (name := names.find(word)):
            tokens.append(named(name))
            end = start + len(word)
        else:
            follows_value = bool(tokens) and (tokens[-1] in (")", ".") or tokens[-1] not in SIGNS)
            tokens += read_token(match, names, forms, follows_value)
    return tokens


def longest_name(text: str, start: int, least: int, names: Names, lengths: Sequence[int]) -> str:
    """The longest name that starts here, reaches to `least`, and does not end within a word."""
    for length in lengths:
        end = start + length
        is_name = least <= end <= len(text) and text[start:end].lower() in names.spellings
        if is_name and not re.fullmatch(LETTER * 2, text[end - 1 : end + 1]):
            return text[start:end]
    return ""


def read_token(
    match: re.Match[str], names: Names, forms: str, follows_value: bool
) -> Iterator[Token]:
    kind, text = match.lastgroup, match[0]
    sign = SYNONYMS.get(text, text.lower())
    if sign in SIGNS:
        yield sign
    elif kind == "quote":
        yield Expression("quote", text=text[1:-1])
    elif kind == "number":
        if len(text) > 400 or (Decimal(text) and float(text) in (0, math.inf)):
            raise DataError(f"{text:.40} is beyond the range of a float (about 1e-323 to 1e308).")
        yield number(text)
    elif kind == "superscript":
        digits = text.lstrip("⁻").translate(str.maketrans(SUPERSCRIPTS, "0123456789"))
        yield from ["^", "-"] if text.startswith("⁻") else ["^"]
        yield number(digits[:400])
    elif text in ("pi", "π"):
        yield PI
    elif kind == "sign":
        raise not_understood(match.string, forms)
    elif name := names.find(text.strip("`")):
        yield named(name)
    else:
        # Only a word that stands where a name could is taken for a misspelt one.
        is_call = match.string[match.end() :].lstrip().startswith("(")
        if text == "e":
            raise DataError(
                "There is nothing named 'e'. For a power of Euler's number, write exp(x)."
            )
        if follows_value or is_call or text.lower() in FUNCTIONS:
            raise not_understood(match.string, forms)
        raise names.unknown(text.strip("`"))


def tree_of(tokens: Sequence[Token], text: str, forms: str) -> Expression:
    """`forms` says what is understood, in case these tokens of `text` are not."""
    too_large = DataError(
        f"An expression may have up to {MAX_TOKENS} names, numbers and signs,"
        f" and be nested up to {MAX_DEPTH} deep."
    )
    open_brackets = accumulate((token == "(") - (token == ")") for token in tokens)
    if len(tokens) > MAX_TOKENS or max(open_brackets, default=0) > MAX_DEPTH:
        raise too_large
    leaves = {f"_{i}": token for i, token in enumerate(tokens) if isinstance(token, Expression)}
    words = [token if isinstance(token, str) else f"_{i}" for i, token in enumerate(tokens)]

    def convert(node: ast.expr, depth: int) -> Expression:
        if depth > MAX_DEPTH:
            raise too_large
        if isinstance(node, ast.Name):
            return leaves[node.id]
        if isinstance(node, ast.UnaryOp):
            operand = convert(node.operand, depth + 1)
            if isinstance(node.op, ast.UAdd):
                return operand
            return applied(OPERATORS[type(node.op)], operand)
        if isinstance(node, ast.BinOp):
            left, right = convert(node.left, depth + 1), convert(node.right, depth + 1)
            return applied(OPERATORS[type(node.op)], left, right)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and len(node.args) == 1:
            function, operand = CALLS[node.func.id], convert(node.args[0], depth + 1)
            return applied(function, operand) if function else operand
        if isinstance(node, ast.BoolOp):
            parts = [convert(value, depth + 1) for value in node.values]
            return joined(OPERATORS[type(node.op)], parts)
        if isinstance(node, ast.Compare):
            sides = [convert(side, depth + 1) for side in (node.left, *node.comparators)]
            signs = [OPERATORS[type(sign)] for sign in node.ops]
            return joined("and", list(map(applied, signs, sides, sides[1:])))
        raise SyntaxError

    try:
        return convert(ast.parse(" ".join(words).replace("^", "**"), mode="eval").body, 1)
    except (SyntaxError, KeyError) as error:
        if "nested" in str(error):
            raise too_large from None
        raise not_understood(text, forms) from None
    except (MemoryError, RecursionError):  # how Python's parser says that it went too deep
        raise too_large from None
