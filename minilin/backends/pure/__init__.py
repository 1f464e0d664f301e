"""Faster ways to the answers of core/, in the standard library alone."""
