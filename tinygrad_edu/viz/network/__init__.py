"""A network's neurons: their diagram, and the slides of one training step."""
