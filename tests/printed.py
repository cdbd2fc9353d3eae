"""Reading what a demo printed."""

import re


def numbers(pattern, text):
    """The numbers that stand where the pattern has a #."""
    return [float(x) for x in re.findall(pattern.replace("#", r"(-?[\d.]+(?:e-\d+)?)"), text)]
