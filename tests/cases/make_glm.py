"""Write glm.npz: simulated edges, and what other libraries' group statistics make of them.

Needs statsmodels, scipy, pandas, bctpy and tfnbs.
"""

from pathlib import Path

import bct
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import AnovaRM
from tfnbs.tfnbs_score import get_tfnbs_score

PEOPLE, REGIONS = 72, 16
UPPER = np.triu_indices(REGIONS, 1)
Cases = dict[str, np.ndarray]


def joint_test(table: pd.DataFrame, edges: np.ndarray, formula: str, *terms: str) -> np.ndarray:
    """Each edge's HC2 t for one column, and else the ANOVA-type F from its HC2 covariance."""
    found = []
    for edge in edges.T:
        fit = smf.ols(f"edge ~ {formula}", table.assign(edge=edge)).fit(cov_type="HC2")
        names = fit.params.index
        own = [name for name in names if name.count(":") == terms[0].count(":")]
        own = [name for name in own if any(is_of(name, term) for term in terms)]
        weights = np.linalg.inv(fit.normalized_cov_params.loc[own, own])
        estimate, variance = fit.params[own].to_numpy(), fit.cov_params().loc[own, own].to_numpy()
        f = estimate @ weights @ estimate / np.trace(weights @ variance)
        found.append(fit.tvalues[own[0]] if len(own) == 1 else f)
    return np.array(found)


def is_of(column: str, term: str) -> bool:
    return ":".join(part.split("[")[0] for part in column.split(":")) == term


def formulas(table: pd.DataFrame, edges: np.ndarray) -> Cases:
    table = table.assign(years=table.age - table.age.mean(), male=table.sex - 0.5)
    group, square = "C(group, Sum)", "I(years ** 2)"
    full = f"{group} * male + years + {square} + C(site)"
    cases = {
        "omnibus": joint_test(table, edges, f"{group} + C(site)", group),
        "group_by_sex": joint_test(table, edges, full, f"{group}:male"),
        "group_beside_sex": joint_test(table, edges, full, group),
        "sex_beside_group": joint_test(table, edges, full, "male"),
        "square": joint_test(table, edges, full, square),
        "age_and_square": joint_test(table, edges, full, "years", square),
        "trend": joint_test(table, edges, "group + C(site)", "group"),
        "sex_by_age": joint_test(table, edges, "male * years + C(site)", "male:years"),
    }
    fits = [
        smf.ols("edge ~ C(group) + C(site)", table.assign(edge=edge)).fit(cov_type="HC2")
        for edge in edges.T
    ]
    pairs = np.array([[0, 1, 0, 0], [0, 0, 1, 0], [0, -1, 1, 0]])
    cases["pairwise"] = np.array([fit.t_test(pairs).tvalue for fit in fits]).T
    cases["pairwise_difference"] = np.array([pairs @ fit.params.to_numpy() for fit in fits]).T
    return cases


def repeated(edges: np.ndarray) -> Cases:
    """Neighbouring rows as one person's visits: three each, or two each in two groups."""
    rows = pd.DataFrame({"person": np.arange(PEOPLE) // 3, "visit": np.arange(PEOPLE) % 3})
    tables = [AnovaRM(rows.assign(y=edge), "y", "person", ["visit"]).fit() for edge in edges.T]
    changes = edges[1::2] - edges[::2]
    welch = stats.ttest_ind(changes[12:], changes[:12], equal_var=False)
    return {
        "visits": np.array([table.anova_table["F Value"].iloc[0] for table in tables]),
        "group_by_time": welch.statistic,
    }


def matrices(edges: np.ndarray) -> np.ndarray:
    upper = np.zeros((REGIONS, REGIONS, len(edges)))
    upper[UPPER] = edges.T
    return upper + upper.transpose(1, 0, 2)


def components(edges: np.ndarray, sex: np.ndarray) -> Cases:
    """The groups are equally large, so that bctpy's pooled t is Welch's."""
    groups = [matrices(edges[sex == value]) for value in (1, 0)]
    labels, nulls = np.zeros(edges.shape[1]), []
    for tail in ("right", "left"):
        _, adjacency, null = bct.nbs_bct(*groups, 2.0, k=2000, tail=tail, seed=0)
        own = adjacency[UPPER]
        labels += np.where(own > 0, own + labels.max(), 0)
        nulls.append(null)
    sizes = np.sort(np.bincount(labels.astype(int))[1:])[::-1]
    # One seed gives both tails the same permutations, so this is the two-sided null.
    p_values = (np.max(nulls, axis=0) >= sizes[:, None]).mean(1)

    t, freedom = stats.ttest_ind(edges[sex == 1], edges[sex == 0]).statistic, PEOPLE - 2
    heights = (8 * freedom + 1) / (8 * freedom + 3) * np.sqrt(freedom * np.log1p(t**2 / freedom))
    scores = np.zeros_like(t)
    for sign in (1, -1):
        # An edge apart from the rest sets the greatest height, and so steps of 0.1.
        padded = np.pad(matrices((heights * (sign * t > 0))[None])[..., 0], (0, 2))
        padded[-1, -2] = padded[-2, -1] = 9.4
        scores += get_tfnbs_score(padded, 0.4, 3, 80, start_thres=1.4)[UPPER]
    return {"component": labels, "component_p": p_values, "tfnbs": scores}


def motion(table: pd.DataFrame, edges: np.ndarray) -> Cases:
    def rest(values: np.ndarray) -> np.ndarray:
        return np.asarray(smf.ols("y ~ C(site) + sex", table.assign(y=values)).fit().resid)

    r = np.array([stats.pearsonr(rest(edge), rest(table.mean_fd)).statistic for edge in edges.T])
    centres = np.random.default_rng(1).integers(-60, 60, size=(REGIONS, 3)).astype(float)
    lengths = np.linalg.norm(centres[UPPER[0]] - centres[UPPER[1]], axis=1)
    dependence = np.array([stats.spearmanr(r, lengths).statistic])
    return {"qc_fc": r, "centres": centres, "distance_dependence": dependence}


def main() -> None:
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "group": random.choice(3, PEOPLE, p=[0.5, 0.3, 0.2]),
            "sex": random.permutation(PEOPLE) % 2,
            "site": random.choice(2, PEOPLE),
            "age": random.uniform(20, 60, PEOPLE).round(1),
            "mean_fd": random.lognormal(-2, 0.5, PEOPLE).round(3),
        }
    )
    edges = (
        0.1
        * random.normal(size=(PEOPLE, len(UPPER[0])))
        * (1 + table.group.to_numpy()[:, None] / 3)
    )
    edges[:, :5] += 0.06 * table.sex.to_numpy()[:, None]
    edges[:, 100:106] -= 0.07 * table.sex.to_numpy()[:, None]
    edges[:, 40:44] += 0.1 * table.group.to_numpy()[:, None]
    edges = edges.astype(np.float32).astype(float)
    cases = formulas(table, edges) | repeated(edges) | motion(table, edges)
    cases |= components(edges, table.sex.to_numpy())
    cases |= {name: table[name].to_numpy(float) for name in table} | {"z": edges.astype(np.float32)}
    np.savez_compressed(Path(__file__).with_name("glm.npz"), allow_pickle=False, **cases)


if __name__ == "__main__":
    main()
