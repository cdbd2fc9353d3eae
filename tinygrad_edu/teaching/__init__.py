"""Views of a backward pass that are made for learning from."""
