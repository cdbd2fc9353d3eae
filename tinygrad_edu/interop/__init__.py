"""Bridges to PyTorch and scikit-learn. Each needs its extra."""
