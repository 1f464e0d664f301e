"""Lessons on the user's own data."""
