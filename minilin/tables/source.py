"""The text of a file or a stream, which can be read again and again in constant memory."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

from ..core.errors import DataError, UsageError

TAIL = 8192  # characters at the end of a file, where its totals would be
LONGEST_LINE = 4_000_000


class Source:
    def __init__(self, source: Any, encoding: str | None) -> None:
        self.encoding = encoding or "utf-8"
        is_stream = hasattr(source, "read")
        name = getattr(source, "name", None) if is_stream else os.fspath(source)
        self.name = name if isinstance(name, str) else "the input"
        self.path = os.path.abspath("/dev/stdin" if name == "<stdin>" else self.name)
        with self._errors():
            if is_stream:
                self.stored = self._spool(source)
            elif os.path.isfile(self.path):
                self.stored = self.path
            else:
                with open(self.path, "rb") as pipe:
                    self.stored = self._spool(pipe)
            self.size, self.changed = self._stamp()

    def head(self, skip: int, count: int) -> list[str]:
        with self._open(skip) as lines:
            return list(islice(iter(lambda: self._line(lines), ""), count))

    def chunks(self, skip: int, size: int) -> Iterator[tuple[str, bool]]:
        """Whole lines, about `size` characters at a time. True marks the end of the file."""
        with self._open(skip) as stream:
            text = ""
            while more := stream.read(size):
                text += more + self._line(stream)
                cut = row_end(text)
                if cut:
                    yield text[:cut], False
                    text = text[cut:]
            yield text, True

    @contextmanager
    def _open(self, skip: int) -> Iterator[IO[str]]:
        with self._errors(), open(self.stored, encoding=self.encoding) as stream:
            if self._stamp() != (self.size, self.changed):
                raise DataError(f"{self.name} has changed since it was first read. Read it again.")
            if stream.read(1) != "\ufeff":
                stream.seek(0)
            for _ in islice(stream, skip):
                pass
            yield stream

    def _line(self, stream: IO[str]) -> str:
        line = stream.readline(LONGEST_LINE)
        if len(line) == LONGEST_LINE:
            raise DataError(
                f"{self.name} has a line of over {LONGEST_LINE:,} characters. Is it a table?"
            )
        if "\0" in line:
            raise DataError(
                f"{self.name} is not plain text. Save it as CSV, or try --encoding utf-16-le."
            )
        return line

    def _stamp(self) -> tuple[int, int]:
        status = os.stat(self.stored)
        return status.st_size, status.st_mtime_ns

    def _spool(self, stream: IO[Any]) -> str:
        """A stream can be read only once, so it is kept in a private temporary file."""
        import tempfile
        import weakref

        handle, path = tempfile.mkstemp(prefix="minilin-")
        weakref.finalize(self, os.remove, path)
        with open(handle, "wb") as spool:
            while part := stream.read(1 << 20):
                spool.write(part.encode(self.encoding) if isinstance(part, str) else part)
        return path

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise DataError(
                f"{self.name} is not {self.encoding} text. Name its encoding: most likely"
                " --encoding cp1252 (Windows), or --encoding utf-16 (Excel's Unicode Text)."
                " A workbook must first be saved as CSV."
            ) from None
        except LookupError:
            raise UsageError(
                f"--encoding {self.encoding} is unknown. Try utf-8 or cp1252."
            ) from None
        except OSError as error:
            raise DataError(f"Cannot read {self.name}: {error.strerror}.") from None


def row_end(text: str) -> int:
    """Where to cut, short of the tail. After an odd number of quotes, a line ends inside a cell."""
    first = cut = text.rfind("\n", 0, max(0, len(text.rstrip(",;| \t\n")) - TAIL)) + 1
    quotes = text.count('"', 0, cut) if '"' in text else 0
    while quotes % 2 and cut > first - 2 * TAIL:
        previous = text.rfind("\n", 0, cut - 1) + 1
        quotes, cut = quotes - text.count('"', previous, cut), previous
    return first if quotes % 2 else cut
