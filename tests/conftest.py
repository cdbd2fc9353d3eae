import os

# Set before NumPy and matplotlib load, and inherited by the programs that tests start.
os.environ |= {"MPLBACKEND": "Agg", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
