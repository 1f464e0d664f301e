"""A different exercise for each student, small enough to work by hand."""
