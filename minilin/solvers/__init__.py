"""More solvers. Each is written just as an outside plugin would be."""
