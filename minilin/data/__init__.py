"""From files, lists and data frames to the exact columns of a regression."""
