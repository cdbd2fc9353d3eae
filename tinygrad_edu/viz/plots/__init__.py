"""Plots on matplotlib. None of them calls show()."""
