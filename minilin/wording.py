"""The parts that messages share: options as the user types them, plurals and suggestions."""

from __future__ import annotations

from collections.abc import Sequence
from contextvars import ContextVar

ON_COMMAND_LINE = ContextVar("ON_COMMAND_LINE", default=False)


def option(keyword: str, value: object = None) -> str:
    """An option, with the value to type: `--skip 24` on the command line, and in Python

    >>> option("skip", 24), option("summary_rows", "drop"), option("ridge")
    ('skip=24', "summary_rows='drop'", 'ridge=')
    """
    if not ON_COMMAND_LINE.get():
        return f"{keyword}=" if value is None else f"{keyword}={value!r}"
    name = keyword.replace("_", "-")
    if value is False:
        return f"--no-{name}"
    flag = f"-{name}" if len(name) == 1 else f"--{name}"
    if value is None or value is True:
        return flag
    values = value if isinstance(value, (list, tuple)) else [value]
    return " ".join([flag, *(shell_word(str(each)) for each in values)])


def shell_word(text: str) -> str:
    """Double quotes are the ones that both cmd.exe and the Unix shells understand."""
    is_plain = all(character.isalnum() or character in "+-.,:/=_%" for character in text)
    return text if text and is_plain else f'"{text}"'


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "row"), counted(1500, "step")
    ('1 row', '1,500 steps')
    """
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def choices(wanted: str, names: Sequence[str], opening: str = "Choose from") -> str:
    """The end of a message about an unknown name."""
    from difflib import get_close_matches

    nearest = "".join(f" Did you mean {name!r}?" for name in get_close_matches(wanted, names, 1))
    return f"{nearest} {opening}: {', '.join(names[:40])}{', ...' if len(names) > 40 else '.'}"
