"""The blocks, under the names that exercise imports."""

from .blocks import Explanation, Heading, Maths, Words
from .blocks import Tabular as Table

__all__ = ["Explanation", "Heading", "Maths", "Table", "Words"]
