"""Saved models: versioned JSON that holds data and never code. See docs/saved-models.md."""

from __future__ import annotations

import json
import os
import zlib
from decimal import Decimal
from typing import Any

from ..backends.precision import precision
from ..core.errors import DataError
from ..core.matrix import Matrix
from ..model.terms import columns_in, is_category
from ..output import write_file
from ..stats.model import Model
from .saved_formula import formula_from, formula_from_version_1

FORMAT, VERSION = "minilin-model", 2
DECIMALS = ("squared_errors", "least_errors", "variation", "total_weight")
PLAIN = {
    "n": int,
    "n_dropped": int,
    "log_weights": float,
    "solver": str,
    "backend": str,
    "digits": float,
}


def write_model(model: Model, path: str | os.PathLike[str], source: str | None) -> None:
    formula = model.formula
    record = {
        **formula._asdict(),
        **{key: getattr(model, key) for key in (*PLAIN, "steps", "ranges", "notes")},
        **{key: str(getattr(model, key)) for key in DECIMALS},
        "theta": list(map(str, model.theta)),
        "inverse": [list(map(str, row)) for row in model.inverse.rows],
    }
    document = {"format": FORMAT, "version": VERSION, "checksum": checksum(record), "model": record}
    write_file(path, json.dumps(document, indent=1) + "\n", source)


def read_model(path: str | os.PathLike[str]) -> Model:
    if not isinstance(path, (str, os.PathLike)):
        raise DataError(f"load takes the path of a saved model, not a {type(path).__name__}.")
    name = os.fspath(path)
    try:
        with open(path, "rb") as file:
            document = json.load(file)
        recognised, version = document["format"] == FORMAT, document["version"]
        if recognised and version > VERSION:
            raise DataError(
                f"{name} is from a newer minilin (format version {version}). Upgrade to open it."
            )
        if (
            not recognised
            or version not in (1, VERSION)
            or checksum(document["model"]) != document["checksum"]
        ):
            raise ValueError
        record = document["model"]
        return model_from(from_version_1(record) if version == 1 else record)
    except OSError as error:
        raise DataError(f"Cannot read {name}: {error.strerror}.") from None
    except DataError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
        raise DataError(
            f"{name} is damaged, or is not a minilin model. Make it again with fit --save."
        ) from None


def from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    """The same model, as version 2 has it."""
    return {**record, **formula_from_version_1(record)}


def model_from(record: dict[str, Any]) -> Model:
    formula = formula_from(record)
    ranges = {name: (float(low), float(high)) for name, (low, high) in record["ranges"].items()}
    theta, inverse = (
        list(map(decimal_from, record["theta"])),
        [list(map(decimal_from, row)) for row in record["inverse"]],
    )
    numeric = columns_in(f for term in formula.terms for f in term if not is_category(f))
    square = {len(theta), len(inverse), *map(len, inverse)} == {len(formula.terms)}
    if not (ranges.keys() >= set(numeric) and square and record["n"] > 0):
        raise ValueError
    readers: dict[str, Any] = {**PLAIN, **dict.fromkeys(DECIMALS, decimal_from)}
    return Model(
        formula=formula,
        ranges=ranges,
        theta=theta,
        inverse=Matrix.unchecked(inverse),
        steps=record["steps"] and int(record["steps"]),
        notes=list(map(str, record["notes"])),
        **{key: read(record[key]) for key, read in readers.items()},
    )


def decimal_from(text: str) -> Decimal:
    with precision(1):
        value = Decimal(text)
    if not value.is_finite() or abs(value.adjusted()) > 100_000:
        raise ValueError
    return value


def checksum(record: dict[str, Any]) -> str:
    """A changed digit would give wrong predictions that look right, so it has to be noticed."""
    return f"{zlib.crc32(json.dumps(record, sort_keys=True).encode()):08x}"
