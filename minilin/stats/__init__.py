"""From the sums to an answer, and how far to trust it."""
