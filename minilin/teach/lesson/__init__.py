"""An interactive page about one table."""
