"""Files, workbooks, lists and data frames, read a block at a time."""
