"""The columns of numpy, pandas, polars and pyarrow, known by their methods and never imported."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from ..core.errors import DataError

# The gap between 1 and the next float, for the types that are coarser than Python's own.
EPSILONS = {"float32": 2.0**-23, "float16": 2.0**-10, "bfloat16": 2.0**-7}
SYNONYMS = {"boolean": "bool", "double": "float64", "float": "float32", "halffloat": "float16"}
PLAIN_TYPES = {int, float, str, type(None)}
CHECKSUM_ROWS = 1021  # a prime, so that no regular pattern of changes cancels itself


def has(value: Any, method: str) -> bool:
    """Asks the type, since a pandas object also has an attribute for each of its labels."""
    return hasattr(type(value), method)


def is_array(values: Any) -> bool:
    return has(values, "dtype") or has(values, "to_pylist")


def type_name(values: Any) -> str:
    """The type of the cells, spelt as numpy would: float32, int64, ..."""
    if is_numeric_array(values):
        return str(values.dtype.type.__name__)  # far quicker than to print the dtype
    declared = values.type if has(values, "to_pylist") else getattr(values, "dtype", "")
    name = str(declared).lower().removeprefix("torch.").removesuffix("[pyarrow]")
    return SYNONYMS.get(name, name)


def is_numeric_array(values: Any) -> bool:
    """Is it a numpy array of plain numbers, without a mask?"""
    is_plain = has(values, "strides") and not has(values, "mask")
    return is_plain and values.dtype.kind in "biuf" and values.itemsize <= 8


def kept(values: Any) -> Any:
    """Numbers as a numpy view, which costs nothing. Anything else as a copy, safe from changes."""
    values = as_numpy(values)
    if is_numeric_array(values):
        return values.__array__()  # without the ways of a subclass, such as its units
    if has(values, "copy"):
        return values.copy()
    return values.clone() if has(values, "clone") else values  # pyarrow's arrays cannot change


def as_numpy(values: Any) -> Any:
    """Convert only where nothing is lost: integers with a gap, for one, would turn into floats."""
    if has(values, "strides") or "numpy" not in sys.modules or not has(values, "__array__"):
        return values
    name = type_name(values)
    if not re.match(r"bool$|u?int(8|16|32|64)$|float|duration|timedelta|datetime|timestamp", name):
        return values
    array = values.detach().__array__() if has(values, "detach") else values.__array__()
    return array if array.dtype.name == name or array.dtype.kind in "Mm" else values


def part_of(values: Any, start: int, stop: int) -> Any:
    """Some rows of a column: an array if they are plain numbers, and else Python's own values."""
    part = values.iloc[start:stop] if has(values, "iloc") else values[start:stop]
    return part if is_numeric_array(part) else python_values(part)


def python_values(values: Any) -> Sequence[Any]:
    if isinstance(values, (list, tuple)):
        return values
    kind = values.dtype.kind if has(values, "strides") else ""
    if kind == "m":
        return seconds_in(values)
    if kind == "M":
        return dates_in(values)
    if kind == "O":
        cells = values.tolist()
        return cells if set(map(type, cells)) <= PLAIN_TYPES else list(map(python_value, cells))
    for method in "to_pylist", "to_list", "tolist":
        if has(values, method):
            return list(getattr(values, method)())
    return list(values)


def python_value(cell: Any) -> Any:
    """A numpy or pyarrow scalar as Python's own."""
    if has(cell, "as_py"):
        return cell.as_py()
    if has(cell, "strides") and cell.ndim == 0:
        return python_values(cell.reshape(1))[0]
    return cell


def seconds_in(durations: Any) -> list[Fraction | None]:
    """Exactly, since Python's timedelta would lose the nanoseconds."""
    unit = durations.dtype.name.partition("[")[2].rstrip("]")
    if unit in ("Y", "M"):
        raise DataError("Months and years have no fixed length. Give durations in days or less.")
    per_second = {"ms": 10**3, "us": 10**6, "ns": 10**9, "ps": 10**12, "fs": 10**15}.get(unit, 1)
    if per_second == 1:
        durations = durations.astype("timedelta64[s]")
    ticks, is_present = durations.astype("int64").tolist(), (durations == durations).tolist()
    return [Fraction(t, per_second) if present else None for t, present in zip(ticks, is_present)]


def dates_in(dates: Any) -> list[Any]:
    """Python's datetime stops at microseconds, so a finer moment is given as text."""
    coarse = dates.astype("datetime64[us]")
    cells = list(coarse.tolist())
    for i in (coarse < dates).nonzero()[0]:
        cells[i] = str(dates[i])
    return cells


def categories_of(values: Any) -> Sequence[Any] | None:
    """The levels in their declared order, if the column is declared to be a category."""
    name = type_name(values)
    if has(values, "to_pylist") and name.startswith("dictionary"):
        chunks = getattr(values, "chunks", [values])
        return [level for chunk in chunks for level in chunk.dictionary.to_pylist()]
    if name.startswith(("categorical", "dictionary")):  # these declare no order
        return sorted(python_values(values.unique()), key=lambda level: str(level).casefold())
    if name.startswith(("category", "enum")):
        return python_values(values.dtype.categories)
    return None


def checksums(grid: Any) -> list[int]:
    """For each column, a number that changes when it does, at the speed that memory is read.

    All but the last rows are first folded up, by adding their bits as integers.
    """
    from zlib import crc32

    bits = grid.view(f"u{grid.itemsize}")
    layers = max(0, len(bits) // CHECKSUM_ROWS - 1)
    end = layers * CHECKSUM_ROWS
    folded = bits[:end].reshape(layers, CHECKSUM_ROWS, bits.shape[1]).sum(axis=0)
    return [crc32(a.tobytes() + b.tobytes()) for a, b in zip(folded.T, bits[end:].T)]


def require_same_order(name: str, labels: Any, other_name: str, other: Any) -> None:
    """Rows pair by position, so refuse two pandas indexes that would pair them differently.

    Aligning would be a guess too: a Series made from a bare array gets the labels 0, 1, 2, ...
    whatever its rows are. For that reason, such an index counts only if all its labels are shared.
    """
    if labels.equals(other):
        return
    ours, theirs = labels.tolist(), other.tolist()
    shared = set(ours) & set(theirs)
    default = list(range(len(ours)))
    is_default = any(index.dtype == "int64" and list(index) == default for index in (labels, other))
    if is_default and len(shared) < len(ours):
        return
    for i, (a, b) in enumerate(zip(ours, theirs)):
        if len({a, b}) == 2 and (a in shared or b in shared):  # pandas.NA cannot be put to !=
            raise DataError(
                f"The pandas indexes of {name} and {other_name} are in different orders: row"
                f" {i + 1} has the label {a!r} in one and {b!r} in the other. To pair rows by"
                " label, join them in one frame or use .reindex(). To pair them by position,"
                " pass .to_numpy()."
            )
