"""The network-based statistic on all of ABIDE by each Python package; prints JSON like peer.py.

Each is timed on a few permutations and scaled to 5,000, and `seconds` is the least. Loading is left
out, and none adjusts for anything. Needs bctpy, tfnbs and numba.
"""

import contextlib
import io
import json
import os
import time
from collections.abc import Callable

import bct
import numpy as np
from tfnbs.pairwise_stats import compute_p_val

import cohorts

PERMUTATIONS, THRESHOLD = 5000, 3.1


def scaled(run: Callable[[int], object], few: int, more: int) -> float:
    """What does not grow with the permutations is counted once."""
    seconds = []
    for count in (few, few, more):  # the first warms up
        start = time.perf_counter()
        with contextlib.redirect_stdout(io.StringIO()):
            run(count)
        seconds.append(time.perf_counter() - start)
    each = (seconds[2] - seconds[1]) / (more - few)
    return seconds[1] + each * (PERMUTATIONS - few)


def main() -> None:
    signals, labels = cohorts.abide("all")
    z = np.arctanh(cohorts.pearson(signals)).astype(np.float32)
    first, second = z[labels == 0], z[labels == 1]

    def with_bctpy(count: int) -> object:
        return bct.nbs_bct(first.T, second.T, THRESHOLD, k=count)

    def with_tfnbs(count: int) -> object:
        options = {"test_type": "two-sample", "method": "nbs", "threshold": THRESHOLD}
        return compute_p_val(first, second, count, n_processes=os.cpu_count(), **options)

    each = {"bctpy": scaled(with_bctpy, 2, 12), "tfnbs": scaled(with_tfnbs, 20, 220)}
    print(json.dumps(each | {"seconds": min(each.values())}))


if __name__ == "__main__":
    main()
