"""The places of some rows. They are seldom looked at, so they are picked out only then."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import Any


class Subset(Sequence[int]):
    def __init__(self, places: Sequence[int], keep: bytes) -> None:
        self.places, self.keep, self.size = places, keep, keep.count(1)

    @cached_property
    def kept(self) -> list[int]:
        return list(compress(self.places, self.keep))

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: Any) -> Any:
        return self.kept[index]

    def __iter__(self) -> Iterator[int]:
        return iter(self.kept)
