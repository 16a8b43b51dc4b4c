"""The network-based statistic on all of ABIDE by each Python package; prints JSON like peer.py.

Each is timed on a few permutations and scaled to 5,000, and `seconds` is the least. Loading counts
once, and none adjusts for anything. MNE's cluster test is the same test if edges that share a
region are neighbours. Needs bctpy, tfnbs, numba and mne.
"""

import contextlib
import io
import json
import os
import time
from collections.abc import Callable

import bct
import mne
import numpy as np
from scipy import sparse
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
    start = time.perf_counter()
    signals, labels = cohorts.abide("all")
    z = np.arctanh(cohorts.pearson(signals)).astype(np.float32)
    first, second = z[labels == 0], z[labels == 1]
    loading = time.perf_counter() - start
    ends = np.triu_indices(z.shape[1], 1)
    edges = [np.ascontiguousarray(group[:, *ends]) for group in (first, second)]
    touches = sparse.csr_array(np.eye(z.shape[1])[ends[0]] + np.eye(z.shape[1])[ends[1]])

    def with_mne(count: int) -> object:
        return mne.stats.permutation_cluster_test(
            edges,
            THRESHOLD,
            count,
            stat_fun=mne.stats.ttest_ind_no_p,
            adjacency=(touches @ touches.T).tocoo(),
            n_jobs=os.cpu_count(),
            t_power=0,
            buffer_size=None,
            verbose="error",
        )

    def with_bctpy(count: int) -> object:
        return bct.nbs_bct(first.T, second.T, THRESHOLD, k=count)

    def with_tfnbs(count: int) -> object:
        options = {"test_type": "two-sample", "method": "nbs", "threshold": THRESHOLD}
        return compute_p_val(first, second, count, n_processes=os.cpu_count(), **options)

    each = {"bctpy": scaled(with_bctpy, 2, 12), "tfnbs": scaled(with_tfnbs, 20, 220)}
    each["mne"] = scaled(with_mne, 20, 520)
    print(json.dumps(each | {"seconds": loading + min(each.values())}))


if __name__ == "__main__":
    main()
