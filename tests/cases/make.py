"""Write cases.npz: simulated inputs, and what established libraries make of them.

Needs nilearn, scikit-learn, scipy, statsmodels, pandas and neuroCombat.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from neuroCombat import neuroCombat
from nilearn.connectome import ConnectivityMeasure
from scipy import stats
from sklearn.covariance import LedoitWolf
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from statsmodels.stats.multitest import multipletests

PEOPLE, TRAIN, REGIONS = 48, 36, 11
Cases = dict[str, np.ndarray]


def connectivity(series: np.ndarray) -> Cases:
    scaled = list(stats.zscore(series, axis=1))
    kinds = {"ledoit_wolf": "covariance", "partial": "partial correlation", "tangent": "tangent"}
    found = {
        name: ConnectivityMeasure(LedoitWolf(), kind=kind).fit_transform(scaled)
        for name, kind in kinds.items()
    }
    found["pearson"] = np.stack([np.corrcoef(one.T) for one in series])
    found = {name: matrices * (1 - np.eye(REGIONS)) for name, matrices in found.items()}
    return found | {"fisher": np.arctanh(found["pearson"])}


def linear(edges: np.ndarray, table: pd.DataFrame) -> Cases:
    train, test, known = edges[:TRAIN], edges[TRAIN:], table[:TRAIN]
    centred = train - train.mean(0)
    alphas = 2.0 ** np.arange(-5, 8) * (centred**2).sum() / TRAIN

    def logistic(labels: pd.Series, weight: str | None = None) -> np.ndarray:
        model = LogisticRegression(C=2, tol=1e-10, max_iter=10000, class_weight=weight)
        return np.asarray(model.fit(train, labels).predict_proba(test))

    return {
        "logistic": logistic(known.label),
        "balanced": logistic(known.label, "balanced"),
        "multinomial": logistic(known.site),
        "ridge": Ridge(alpha=0.5).fit(train, known.age).predict(test),
        "ridge_cv": RidgeCV(alphas=alphas).fit(train, known.age).predict(test),
    }


def freedom(design: np.ndarray, errors: np.ndarray) -> float:
    """Satterthwaite's for the HC2 variance of the second coefficient, by dense matrices: with one
    variance for everyone or one for each class, whichever gives fewer."""
    unfitted = np.eye(len(design)) - design @ np.linalg.pinv(design)
    weights = np.linalg.pinv(design)[1] / np.sqrt(np.diag(unfitted))
    covariance = unfitted * np.outer(weights, weights)
    scales = np.zeros(len(design))
    for members in (design[:, 1] == 0, design[:, 1] == 1):
        variance = ((weights * errors)[members] ** 2).sum() / np.diag(covariance)[members].sum()
        scales[members] = np.sqrt(variance)
    both = (covariance, covariance * np.outer(scales, scales))
    return float(min(np.trace(matrix) ** 2 / (matrix**2).sum() for matrix in both))


def statistics(edges: np.ndarray, table: pd.DataFrame) -> Cases:
    sites = pd.get_dummies(table.site, drop_first=True)
    design = sm.add_constant(np.column_stack([table.label, table.age, sites]).astype(float))
    fits = [sm.OLS(edge, design).fit(cov_type="HC2") for edge in np.arctanh(edges).T]
    p = np.array([2 * stats.t.sf(abs(fit.tvalues[1]), freedom(design, fit.resid)) for fit in fits])
    ages = [table.age[table.label == label] for label in (0, 1)]
    return {
        "ols": np.array([[fit.params[1], fit.tvalues[1], fit.scale**0.5] for fit in fits]),
        "ols_p": p,
        "ols_q": multipletests(p, method="fdr_bh")[1],
        "anova": np.array(stats.f_oneway(*ages)),
        "chi_squared": np.array(stats.chi2_contingency(pd.crosstab(table.label, table.site))[:2]),
        "pearson_test": np.array(stats.pearsonr(table.age, edges[:, 0])),
    }


def main() -> None:
    random = np.random.default_rng(0)
    site, label = np.arange(PEOPLE) % 3, (random.random(PEOPLE) < 0.35).astype(int)
    mixing = np.eye(REGIONS) + 0.3 * random.normal(size=(3, REGIONS, REGIONS))
    series = random.normal(size=(PEOPLE, 30, REGIONS)) @ (mixing[site] + mixing[0])
    series[:, :, 0] += label[:, None] * series[:, :, 1]
    series = series.astype(np.float32).astype(float)
    cases = connectivity(series)
    edges = cases["pearson"][:, *np.triu_indices(REGIONS, 1)]
    age = (40 + 20 * edges[:, :9].sum(1) + random.normal(size=PEOPLE)).round(2)
    table = pd.DataFrame({"site": site, "label": label, "age": age})
    cases |= linear(edges, table) | statistics(edges, table)
    cases["combat"] = neuroCombat(edges.T, table, "site")["data"].T
    cases["combat_age"] = neuroCombat(edges.T, table, "site", continuous_cols=["age"])["data"].T
    cases |= {"series": series.astype(np.float32), "site": site, "label": label, "age": age}
    np.savez_compressed(Path(__file__).with_name("cases.npz"), allow_pickle=False, **cases)


if __name__ == "__main__":
    main()
