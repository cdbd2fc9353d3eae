"""Tables, labels, and what a model knows of its data."""
