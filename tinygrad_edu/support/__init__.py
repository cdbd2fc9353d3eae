"""Shared by the folders above: checks of settings, numbers as text, and files."""
