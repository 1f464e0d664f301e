"""Find out why a student's answer differs: `check` from its numbers, `mark` from its code."""
