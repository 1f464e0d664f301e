"""A sheet of a workbook, as the CSV that its user would have saved. The only use of calamine."""

from __future__ import annotations

import os
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from typing import IO, Any

from ..core.errors import DataError, UsageError
from ..wording import choices, option
from .kinds import kind_of

# A sheet is held in memory whole. This much XML is about 5 million cells, and 1 GB of memory.
LARGEST = 200_000_000
SAVE_AS_CSV = "Save the sheet as CSV"


def sheet_as_csv(file: IO[bytes], name: str, wanted: str | None, mark: str) -> Iterator[str]:
    """One line for each row, so that a line's number is the row's number in the sheet."""
    sheets = sheets_of(file, name, wanted)
    with_data = [title for title, (_, rows) in sheets.items() if holds_data(rows)]
    if len(with_data) > 1:
        raise DataError(
            f"{name} has data on several sheets: {', '.join(map(repr, with_data))}."
            f" Choose one, as in {option('sheet', with_data[0])}."
        )
    filled = with_data or [title for title, (_, rows) in sheets.items() if rows]
    if filled:
        rows_above, rows = sheets[filled[0]]
        yield "\n" * rows_above
        for row in rows:
            yield ",".join(quoted(text_of(cell, mark)) for cell in row) + "\n"


def sheets_of(
    file: IO[bytes], name: str, wanted: str | None
) -> dict[str, tuple[int, list[list[Any]]]]:
    """The sheet wanted, or all on show. For each: how many empty rows come first, and the rest."""
    try:
        if (size := unpacked_size(file, name)) > LARGEST:
            raise DataError(
                f"{name} unpacks to {size // 10**6:,} MB, and the limit is {LARGEST // 10**6} MB."
                f" {SAVE_AS_CSV}, which can be of any size."
            )
        import python_calamine as calamine
    except zipfile.BadZipFile as fault:
        raise damaged(name, fault) from None
    except ImportError:
        raise DataError(
            f"{name} is a workbook. {SAVE_AS_CSV}, or install the reader of workbooks:"
            ' pip install "minilin[workbooks]"'
        ) from None
    file.seek(0)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # of an option that we do not use
            book = calamine.CalamineWorkbook.from_filelike(file)
        titles = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
            and (wanted is not None or sheet.visible == calamine.SheetVisibleEnum.Visible)
        ]
        sheets = {title: book.get_sheet_by_name(title) for title in chosen(titles, wanted)}
        return {
            title: ((sheet.start or (0, 0))[0], sheet.to_python(preserve_errors=True))
            for title, sheet in sheets.items()
        }
    except calamine.CalamineError as fault:
        raise damaged(name, fault) from None


def unpacked_size(file: IO[bytes], name: str) -> int:
    if file.read(2) != b"PK":
        return file.seek(0, os.SEEK_END)  # an .xls is not packed
    with zipfile.ZipFile(file) as archive:
        if not {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
            raise DataError(f"{name} is a zip archive, and no workbook. Unpack it first.")
        return sum(member.file_size for member in archive.infolist())


def damaged(name: str, fault: Exception) -> DataError:
    return DataError(f"Cannot open {name} as a workbook ({fault}). {SAVE_AS_CSV}.")


def chosen(titles: list[str], wanted: str | None) -> list[str]:
    if wanted is None:
        return titles
    found = [title for title in titles if title.strip().casefold() == wanted.strip().casefold()]
    if not found:
        raise UsageError(f"There is no sheet {wanted!r}.{choices(wanted, titles)}")
    return found[:1]


def holds_data(rows: list[list[Any]]) -> bool:
    """A sheet of notes has no two rows with numbers in them."""
    with_numbers = (row for row in rows if "number" in map(kind_of, row))
    return next(with_numbers, None) is not None and next(with_numbers, None) is not None


def text_of(cell: Any, mark: str) -> str:
    """A number is the shortest decimal that gives its float: the one that was typed."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", mark)
    if isinstance(cell, timedelta) and cell < timedelta(0):
        return f"-{-cell}"
    if isinstance(cell, bool):
        return str(cell).upper()
    return " ".join(str(getattr(cell, "value", cell)).splitlines())  # errors have a value


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,"]|\s#', text) else text
