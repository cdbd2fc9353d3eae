"""Writing the ops down, for `to_code` and for the pictures' formulas. Start with code.py.

passes.py runs both passes again on Symbols, which note what is done to them on a Sheet of
Terms. writer.py leaves out what changes nothing, and listing.py lays out the lines.
"""
