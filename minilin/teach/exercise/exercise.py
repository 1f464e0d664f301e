"""A sheet for each student of a class, and the key to them all."""

from __future__ import annotations

from itertools import islice
from numbers import Integral
from typing import Any, NamedTuple

from ...core.errors import UsageError
from ...output import Path, write_folder
from ...wording import counted, option
from ..explain.blocks import Explanation, Heading, Words
from .pages import KEY_STYLE, SHEETS_STYLE, answers, html_document, markdown_document, questions
from .sheet import Sheet, sheets

MOST_STUDENTS = 2000  # the more sheets there are, the longer it takes to find a new one


class Exercise(NamedTuple):
    sheets: list[Sheet]
    seed: int

    @property
    def questions(self) -> list[Explanation]:
        return [questions(number, sheet) for number, sheet in enumerate(self.sheets, 1)]

    @property
    def key(self) -> list[Explanation]:
        origin = f"The answers to {counted(len(self.sheets), 'sheet')}, from seed {self.seed}."
        opening = Explanation([Heading("Linear regression: the key"), Words(origin)])
        return [opening, *(answers(number, sheet) for number, sheet in enumerate(self.sheets, 1))]

    def to_dict(self) -> dict[str, Any]:
        """What `exercise --json` prints."""
        return {"sheets": [sheet._asdict() for sheet in self.sheets], "seed": self.seed}

    def __repr__(self) -> str:
        return "\n\n\n".join(section.text for section in self.questions + self.key)

    def _repr_markdown_(self) -> str:
        return markdown_document(self.questions + self.key)


def exercise(students: int, seed: int = 0, out: Path | None = None) -> Exercise:
    """A different sheet for each student. The folder `out` gets them and their key, to print.

    The same seed gives the same sheets, and more students only add sheets at the end.

    >>> sheet = exercise(students=30, seed=1).sheets[0]
    >>> sheet.x, sheet.y, sheet.coefficients
    ([0, 1, 2, 5, 6], [15, 13, 13, 19, 19], [13.0, 1.0])
    """
    if not isinstance(students, Integral) or not 1 <= students <= MOST_STUDENTS:
        raise UsageError(
            f"{option('students')} takes a whole number from 1 to {MOST_STUDENTS:,},"
            f" not {students!r}."
        )
    if not isinstance(seed, Integral) or seed < 0:
        raise UsageError(f"{option('seed')} takes a whole number from 0 up, not {seed!r}.")
    made = Exercise(list(islice(sheets(int(seed)), students)), int(seed))
    if out is not None:
        write_folder(out, documents(made))
    return made


def documents(made: Exercise) -> dict[str, str]:
    return {
        "sheets.html": html_document(made.questions, "Linear regression: the sheets", SHEETS_STYLE),
        "sheets.md": markdown_document(made.questions),
        "key.html": html_document(made.key, "Linear regression: the key", KEY_STYLE),
        "key.md": markdown_document(made.key),
    }
