"""The two lessons, told in the terminal."""
