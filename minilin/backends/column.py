"""Numbers held exactly."""

from ..core.sums import Column

__all__ = ["Column"]
