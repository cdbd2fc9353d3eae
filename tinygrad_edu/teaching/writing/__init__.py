"""Writing the ops down, for `to_code` and for the pictures' formulas. Read in this order:

tracer.py    a stand-in for an array, which notes each step as a piece of NumPy code
refusals.py  what cannot be written, and what to write instead
spelling.py  how numbers, indices and functions look in that code
handover.py  what a Module's forward gets in place of plain data
passes.py    both passes of a graph, run on Tracers
listing.py   from the pieces to lines
code.py      `to_code` itself
formulas.py  the same pieces as a textbook writes them
"""
