"""The rows of a block, sorted into parts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ..column import Column


def split(columns: Sequence[Column], parts: Sequence[int]) -> dict[int, list[Column]]:
    """The columns of each part, where `parts` gives the part of each row.

    >>> {part: x.wholes for part, (x,) in split([Column([5, 6, 7])], [1, 0, 1]).items()}
    {1: [5, 7], 0: [6]}
    """
    members = defaultdict(list)
    for row, part in enumerate(parts):
        members[part].append(row)
    return {
        part: [Column([c.wholes[row] for row in rows], c.denominator) for c in columns]
        for part, rows in members.items()
    }
