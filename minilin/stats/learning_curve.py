"""Both errors of one candidate, as it is given fewer and fewer rows.

The folds stand in a ring, in a random order. Each fit trains on a stretch of it that starts at
another fold, so the small samples share no rows, and their luck averages out.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import accumulate, count
from random import Random

from ..backends.progress import Report
from ..model.formula import Formula
from .folds import Folds, Split
from .validation import tallied


def learning_curve_of(
    folds: Folds, candidate: Formula, seed: int, progress: Report
) -> dict[str, list[float]]:
    """From the smallest samples that can all be fitted. `rows` is their mean size."""
    backend = folds.design.backend
    points: dict[float, tuple[float, float]] = {}
    for splits in samples(folds, seed):
        on_themselves = [split._replace(held=split.training) for split in splits]
        training = tallied(on_themselves, [candidate], backend, progress)[0].mean()
        validation = tallied(splits, [candidate], backend, progress)[0].mean()
        if training is None or validation is None:
            break
        points[sum(split.training.n for split in splits) / len(splits)] = training, validation
    rows = sorted(points)
    return {
        "rows": rows,
        "training_mse": [points[size][0] for size in rows],
        "validation_mse": [points[size][1] for size in rows],
    }


def samples(folds: Folds, seed: int) -> Iterator[list[Split]]:
    """The splits of each size, which shrinks by about √2: whole folds, and then parts of one."""
    random = Random(seed).random
    ring = sorted(sorted(folds.parts), key=lambda _: random())
    if min(ring) < 0:  # one set of rows is held out, and the ring is made of the rest
        ring = [fold for fold in ring if fold < 0]
        held, length = [folds.sums_of(0)] * len(ring), len(ring)
    else:  # the fold before each stretch is held out
        held, length = [folds.sums_of(ring[i - 1]) for i in range(len(ring))], len(ring) - 1

    running = list(accumulate(map(folds.sums_of, ring * 2), initial=folds.empty))
    while length:
        yield [Split("", running[i + length] - running[i], rows) for i, rows in enumerate(held)]
        length = min(length - 1, round(length / math.sqrt(2)))
    for depth in count(1):
        yield [Split("", folds.sums_of(fold, depth), rows) for fold, rows in zip(ring, held)]
