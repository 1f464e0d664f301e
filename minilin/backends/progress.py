"""Where a long solve reports its progress. A backend's `solve` is given only the problem."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Report = Callable[[str], None]


class Advice(str):
    """A report that is worth keeping, where others give way to the next."""


def silent(message: str) -> None:
    """The report of progress that shows nothing."""


REPORT: ContextVar[Report] = ContextVar("progress", default=silent)


@contextmanager
def reporting_to(progress: Report) -> Iterator[None]:
    token = REPORT.set(progress)
    try:
        yield
    finally:
        REPORT.reset(token)
