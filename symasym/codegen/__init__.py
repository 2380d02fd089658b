"""A result becomes one straight-line program, printed for each target."""
