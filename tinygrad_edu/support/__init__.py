"""What the folders above the engine share: checks of settings, and numbers as text."""
