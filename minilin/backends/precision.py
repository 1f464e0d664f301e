"""Decimal arithmetic."""

from ..core.normal_equation import precision, to_decimal

__all__ = ["precision", "to_decimal"]
