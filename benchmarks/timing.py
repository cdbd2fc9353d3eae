"""How the benchmarks time. Import this first: it sets one thread before NumPy loads."""

import gc
import os
import statistics
import sys
import time

os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
os.environ["MPLBACKEND"] = "Agg"


def seconds(work, calls=1):
    """The time of one call, with the garbage collector on as users have it."""
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - start) / calls


def set_aside():
    """Hide all present objects from the collector. Our users do not load PyTorch's and JAX's."""
    gc.collect()
    gc.freeze()


def warm_time(work, budget):
    first = seconds(work)
    return first if first > 10 * budget else seconds(work)


def in_turns(sides, rounds=15, budget=0.04):
    """Times per call for each side. Taking turns spreads the machine's moods over all sides."""
    calls = {name: max(1, int(budget / warm_time(work, budget))) for name, work in sides.items()}
    set_aside()
    times = {name: [] for name in sides}
    for _ in range(rounds):
        for name, work in sides.items():
            gc.collect()  # so that no side pays for another's garbage
            times[name].append(seconds(work, calls[name]))
    return times


def duration(t):
    return (
        f"{t * 1e6:.3g} µs" if t < 0.999e-3 else f"{t * 1e3:.3g} ms" if t < 0.999 else f"{t:.3g} s"
    )


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def ratios_header():
    header("Work", "Our time", "The peer's time over ours")


def compare(work, sides, **options):
    """One row: our median time, and for each peer the median of its ratios over the turns."""
    times = in_turns(sides, **options)
    ours, ratios = times.pop("ours"), []
    for peer, theirs in times.items():
        ratio = statistics.median(t / o for t, o in zip(theirs, ours, strict=True))
        ratios.append(f"{peer} {ratio:.2f}")
    row(work, duration(statistics.median(ours)), ", ".join(ratios))


def run(*parts):
    """Run the parts that the command line names, or all. Each prints one table.

    A part may return or yield complaints, which make the exit status 1.
    """
    known = {part.__name__: part for part in parts}
    if not set(sys.argv[1:]) <= set(known):
        sys.exit(f"Expected names of parts, got {sys.argv[1:]}. Choose from: {' '.join(known)}.")
    set_aside()
    complaints = []
    for name in sys.argv[1:] or known:
        print(f"\n`{sys.argv[0]} {name}`")
        complaints += known[name]() or []
    if complaints:
        sys.exit(f"Too slow or too large: {', '.join(complaints)}")
