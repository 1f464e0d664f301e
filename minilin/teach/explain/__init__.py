"""Work a problem step by step."""
