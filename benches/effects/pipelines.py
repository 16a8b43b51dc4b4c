"""Six simple scikit-learn pipelines. The best of them, in hindsight, is the mark to reach."""

from collections.abc import Callable
from typing import Any

import numpy as np
from planted import Cohort, Series
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import SVC


def spectral(matrices: Series, function: Callable[[Series], Series]) -> Series:
    values, vectors = np.linalg.eigh(matrices)
    result: Series = (vectors * function(values)[..., None, :]) @ vectors.swapaxes(-1, -2)
    return result


def ridge() -> Any:
    centred = StandardScaler(with_std=False)
    return make_pipeline(centred, Normalizer(), RidgeClassifierCV((0.1, 1, 10)))


def few(count: int) -> Any:
    return make_pipeline(SelectKBest(k=count), StandardScaler(), LogisticRegression(C=0.1))


def best_auc(cohort: Cohort, networks: list[list[int]]) -> float:
    """Over five folds. The tangent reference, which uses no label, is everyone's."""
    identity = np.eye(cohort.series[0].shape[1])
    pearson = np.stack([np.corrcoef(x.T) - identity for x in cohort.series])
    shrunk = 0.5 * pearson + identity
    whitening = np.linalg.inv(spectral(shrunk.mean(0), np.sqrt))
    tangent = spectral(whitening @ shrunk @ whitening, np.log)
    rows, columns = np.triu_indices(len(identity), 1)

    def means(matrices: Series, pairs: list[tuple[list[int], list[int]]]) -> Series:
        return np.stack([matrices[:, a][:, :, b].mean((1, 2)) for a, b in pairs], 1)

    pairs = [(a, b) for i, a in enumerate(networks) for b in networks[i:]]
    summaries = [means(pearson, pairs), means(tangent, pairs), pearson.mean(1), tangent.mean(1)]
    candidates = [
        (pearson[:, rows, columns], ridge()),
        (tangent[:, rows, columns], ridge()),
        (tangent[:, rows, columns], few(10)),
        (tangent[:, rows, columns], few(100)),
        (np.hstack(summaries), few(5)),
        (means(tangent, [(a, a) for a in networks]), make_pipeline(StandardScaler(), SVC())),
    ]
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return max(
        float(cross_val_score(model, x, cohort.labels, cv=folds, scoring="roc_auc").mean())
        for x, model in candidates
    )
