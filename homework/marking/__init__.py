"""The parts of mark.py. Students need not read them."""
