"""How a file's text divides into rows and cells: separators, quotes and comments."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from .cells import DIGITS, MISSING, PLUS_MINUS

if TYPE_CHECKING:
    from _csv import Reader

# What a spreadsheet shows for a formula that failed, or for a column that is too narrow.
ERROR_VALUES = r"#[A-Z][A-Z/0]*[!?]|#N/A|#NV|#{4,}"
ALL_BUT_QUOTES_AND_BREAKS = bytes(range(256)).translate(None, b'"\r\n')


class Dialect(NamedTuple):
    delimiter: str  # " " stands for any run of spaces and tabs
    missing: frozenset[str] = MISSING
    lined_up: bool = False  # whether a run of tabs is one separator

    def split(self, lines: Iterable[str]) -> Reader:
        """A csv reader over lines that have been through `tidied`."""
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)

    def first_row(self, text: str) -> tuple[list[str], int]:
        """Its cells, with nothing taken for a comment, and how many lines it takes."""
        reader = self.split(self.tidied(text).splitlines(keepends=True))
        try:
            cells, lines = next(reader, []), max(1, reader.line_num)
        except csv.Error:  # a title may have a stray quote
            cells, lines = text.partition("\n")[0].split(self.delimiter), 1
        return [cell.strip() for cell in cells] or [""], lines

    def tidied(self, text: str) -> str:
        """The text less the spaces and tabs that mean nothing. Every line keeps its place."""
        gap = self.delimiter
        if gap == " " and ("±" in text or "+" in text):
            text = re.sub(rf" ({PLUS_MINUS}) ", r"\1", text)
        if gap == " " or self.lined_up:
            text = text.replace("\t", gap)
            while gap + gap in text:
                text = text.replace(gap + gap, gap)
            text = text.replace(f"\n{gap}", "\n").replace(f"{gap}\n", "\n").strip(gap)
        if gap != " " and '"' in text and '" ' in text:
            text = re.sub(rf'" +(?={re.escape(gap)}|\n)', '"', text)
        return text

    def uncommented(self, text: str, width: int) -> str:
        """The text less its comments. Every line keeps its place."""
        has_hash = "#" in text and re.search(r"#(?<![^\s]#)(?!N/A[,;\t\n])", text)
        has_percent = "%" in text and re.search(r"\n[ \t]*%", "\n" + text)
        if not (has_hash or has_percent):
            return text

        def kept(match: re.Match[str]) -> str:
            if match["quoted"]:
                return match[0]
            if match["whole_line"]:
                return "\n"
            start = match.string.rfind("\n", 0, match.start())
            return "" if self.is_full(match.string[start : match.start()], width) else match[0]

        pattern = self._quotes_and_comments()
        if has_open_quotes(text.encode()):
            return pattern.sub(kept, "\n" + text)[1:]
        lines = text.split("\n")  # the pattern is slow, and most lines have no need of it
        for i in [i for i, line in enumerate(lines) if "#" in line or "%" in line]:
            lines[i] = pattern.sub(kept, f"\n{lines[i]}\n")[1:-1]
        return "\n".join(lines)

    def is_full(self, row: str, width: int) -> bool:
        """A comment follows a whole row: the # in `Run # 2,5,7` is part of a label."""
        if not width:
            return not DIGITS.isdisjoint(row)
        return self.tidied(row).count(self.delimiter) >= width - 1

    def last_row_end(self, data: bytes) -> int:
        """Where the last whole row ends. A line break between quotes ends none."""
        if not has_open_quotes(data):
            return len(data)
        text = "\n" + data.decode(errors="surrogateescape").replace("\r", "\n")
        end = len(text) - 1
        for match in reversed(list(self._quotes_and_comments().finditer(text))):
            if match["quoted"] and match.start("quoted") <= end < match.end():
                end = text.rfind("\n", 0, match.start("quoted"))
        return len(text[1 : end + 1].encode(errors="surrogateescape"))

    def _quotes_and_comments(self) -> re.Pattern[str]:
        """Matches both, since neither means anything inside the other. A line break comes first."""
        gap = re.escape(" \t" if self.delimiter == " " else self.delimiter)
        marks = [re.escape(mark) for mark in sorted(self.missing) if mark.startswith(("#", "%"))]
        value = rf"(?:{'|'.join([ERROR_VALUES, *marks])}) *[{gap}\n]"
        banner = r"#+\n"
        indent = " *" if self.delimiter == "\t" and not self.lined_up else r"[ \t]*"
        numbered_label = r"(?<=[^\W\d]) #[0-9]"  # as in Store #1
        return re.compile(
            rf'[{gap}\n] *(?P<quoted>"[^"]*(?:""[^"]*)*(?:"|\Z))'
            rf"|(?P<whole_line>\n{indent}(?:(?={banner})|(?!{value}))[#%].*)"
            rf"|(?!{numbered_label})[{gap}]?[ \t](?!{value})#.*"
        )


def has_open_quotes(data: bytes) -> bool:
    """Has any line an odd number of quotes?"""
    if b'"' not in data:
        return False
    return b'"' in data.translate(None, ALL_BUT_QUOTES_AND_BREAKS).replace(b'""', b"")
