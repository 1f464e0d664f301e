"""Find out why a student's answer differs."""
