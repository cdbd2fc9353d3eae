import os
import sys

import pytest

# Set before NumPy and matplotlib load, and inherited by the programs that tests start.
os.environ |= {"MPLBACKEND": "Agg", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@pytest.fixture(autouse=True)
def close_figures():
    """Or plt.subplot() in a later test would draw into what this one left open."""
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
