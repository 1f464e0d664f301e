"""Race the solvers on a table, and grade one against exact answers."""
