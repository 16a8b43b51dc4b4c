"""The peers for age prediction and edge-wise permutations; prints one line of JSON like peer.py.

age-all takes its folds from out/result.json, which bnkit has just written.
"""

import json
import multiprocessing
import os
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from nilearn.connectome import ConnectivityMeasure
from nilearn.mass_univariate import permuted_ols
from sklearn.linear_model import RidgeCV
from threadpoolctl import threadpool_limits

import cohorts

TABLE = cohorts.read_table(cohorts.DATA / "abide_all/participants.tsv", "\t")
AGE = np.array([float(row["age"]) for row in TABLE])
series: list[np.ndarray]  # set before the workers fork


def one_fold(held_out: np.ndarray) -> float:
    measure = ConnectivityMeasure(kind="tangent", vectorize=True, discard_diagonal=True)
    fitted, tested = ([series[i] for i in np.flatnonzero(rows)] for rows in (~held_out, held_out))
    with threadpool_limits(1):
        model = RidgeCV(np.logspace(-2, 4, 13)).fit(measure.fit_transform(fitted), AGE[~held_out])
        return float(model.score(measure.transform(tested), AGE[held_out]))


def age() -> dict[str, float]:
    global series
    series = [cohorts.zscore(one) for one in cohorts.abide("all")[0]]
    ours = json.loads(Path("out/result.json").read_text())
    order = [ours["subjects"]["ids"].index(row["participant_id"]) for row in TABLE]
    folds = [
        row == fold for row in np.array(ours["folds"]["fold_index"])[:, order] for fold in range(5)
    ]
    with multiprocessing.get_context("fork").Pool() as pool:
        return {"r2": float(np.mean(pool.map(one_fold, folds, chunksize=1)))}


def permutations() -> dict[str, float]:
    signals, labels = cohorts.abide("all")
    edges = np.arctanh(cohorts.pearson(signals)[:, *np.triu_indices(116, 1)])
    sites = np.array([row["site"] for row in TABLE])
    confounds = np.column_stack([AGE, sites[:, None] == np.unique(sites)[1:]])
    permuted_ols(labels[:, None], edges, confounds, n_perm=5000, n_jobs=os.cpu_count(), verbose=0)
    return {}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    start = time.perf_counter()
    report = age() if sys.argv[1] == "age-all" else permutations()
    print(json.dumps(report | {"seconds": time.perf_counter() - start}))
