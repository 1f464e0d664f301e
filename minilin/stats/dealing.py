"""Chance decides which rows are held out together, in a fold.

A row's fold depends only on the seed and on how many rows are used before it. Of Python's random
numbers only `random()` is drawn on, since its sequence is promised to stay the same.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, count
from random import Random

FRESH_ROUNDS = 256  # later rounds choose among these shuffles, which is far quicker
TRAINING = -1  # the fold of the rows that are never held out


def dealt_folds(folds: int, seed: int) -> Iterator[int]:
    """Rows are dealt like cards, one to each fold in a random order, so the folds stay level.

    >>> from itertools import islice
    >>> list(islice(dealt_folds(3, seed=0), 9))
    [2, 1, 0, 0, 2, 1, 1, 2, 0]
    """
    random = Random(seed).random

    def rounds() -> Iterator[list[int]]:
        shuffles = []
        for _ in range(FRESH_ROUNDS):
            shuffles.append(sorted(range(folds), key=lambda _: random()))
            yield shuffles[-1]
        while True:
            yield shuffles[int(random() * FRESH_ROUNDS)]

    return chain.from_iterable(rounds())


def dealt_holdout(share: float, seed: int) -> Iterator[int]:
    """Fold 0 gets one row at random of every 1/share.

    >>> from itertools import islice
    >>> list(islice(dealt_holdout(0.25, seed=0), 8))
    [-1, -1, -1, 0, -1, -1, -1, 0]
    """
    random = Random(seed).random
    held, rows = Fraction(repr(share)).as_integer_ratio()
    for k in count():
        length = (k + 1) * rows // held - k * rows // held
        chosen = int(random() * length)
        for i in range(length):
            yield 0 if i == chosen else TRAINING


def dealt_depths(seed: int) -> Iterator[int]:
    """For a learning curve: the rows of depth d or more are a random sample of 1 in √2ᵈ."""
    random = Random(f"depths {seed}").random  # a sequence apart from that of the folds
    while True:
        _, power_of_two = math.frexp(random() ** 2)
        yield -power_of_two
