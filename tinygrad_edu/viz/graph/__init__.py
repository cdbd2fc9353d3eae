"""A computation graph: its diagram, and the slides of its walkthrough."""
