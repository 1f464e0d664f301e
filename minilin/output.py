"""Write a file whole or not at all, and never over the data."""

from __future__ import annotations

import os
from contextlib import suppress

from .core.errors import DataError


def write_file(path: str | os.PathLike[str], text: str, source: str | None = None) -> None:
    """`source` is the file that the text was made from."""
    target = os.path.realpath(path)
    with suppress(OSError):
        if source and os.path.samefile(target, source):
            raise DataError(
                f"{os.fspath(path)} is the data itself. Choose another name for the output."
            )
    if os.path.exists(target) and not os.path.isfile(target):
        raise DataError(f"Cannot write {os.fspath(path)}: it is a folder or a device, not a file.")
    draft = os.path.join(os.path.dirname(target), f".minilin-{os.urandom(6).hex()}.tmp")
    try:
        mode = os.stat(target).st_mode & 0o777 if os.path.exists(target) else 0o666
        with open(
            draft, "x", encoding="utf-8", opener=lambda p, flags: os.open(p, flags, mode)
        ) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise DataError(f"Cannot write {os.fspath(path)}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            os.remove(draft)
