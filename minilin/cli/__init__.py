"""Arguments in, text out. Each command is a module with `add_arguments` and `run`."""
