"""Accelerators, which give the answers of core/ faster."""
