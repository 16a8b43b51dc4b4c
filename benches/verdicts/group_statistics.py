"""How often each of compare's tests makes a claim, in designs whose truth is known.

    python benches/verdicts/group_statistics.py [COHORTS [DESIGN ...]]    from the project's root

It prints a Markdown table. ABIDE must lie where compare.py expects it.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "peers"))
import library as bn  # noqa: E402
from claims import real  # noqa: E402

REGIONS = 24
FROM, TO = np.triu_indices(REGIONS, 1)
NETWORKS = {"A": "1-6", "B": "7-12", "C": "13-18", "D": "19-24"}
Study = tuple[bn.Handle, dict[str, Any]]
Design = Callable[[Generator], Study]
DESIGNS: dict[str, Design] = {}


def design(draw: Design) -> Design:
    return DESIGNS.setdefault(draw.__name__, draw)


def noise(random: Generator, count: int) -> np.ndarray:
    """People x edges, of which those that share a region go together."""
    regional = random.normal(size=(count, REGIONS))
    own = random.normal(size=(count, len(FROM)))
    return np.asarray(0.08 * own + 0.04 * (regional[:, FROM] + regional[:, TO]))


def effect(random: Generator, variable: np.ndarray, size: float = 0.1) -> np.ndarray:
    """Of one variable on every edge."""
    return np.asarray(np.outer(variable, size * random.normal(size=len(FROM))))


def cohort(z: np.ndarray, labels: np.ndarray, **columns: np.ndarray) -> bn.Handle:
    ids, columns["group"] = columns.pop("ids", None), labels
    return bn.from_edges(z, ids=ids, columns=columns, networks=NETWORKS, edge_order="upper")


def unequal(random: Generator, sizes: list[int], spreads: list[float]) -> Study:
    labels = np.repeat(range(len(sizes)), sizes)
    return cohort(noise(random, len(labels)) * np.array(spreads)[labels, None], labels), {}


@design
def two_unequal_groups(random: Generator) -> Study:
    return unequal(random, [100, 25], [1, 2])


@design
def three_groups_the_smallest_noisiest(random: Generator) -> Study:
    return unequal(random, [80, 40, 15], [1, 1.3, 2])


@design
def three_groups_the_largest_noisiest(random: Generator) -> Study:
    return unequal(random, [80, 40, 15], [2, 1.3, 1])


@design
def three_groups_with_five_noisy_people(random: Generator) -> Study:
    return unequal(random, [40, 40, 5], [1, 1, 2])


def skewed(random: Generator, sizes: list[int], spread: float) -> Study:
    labels = np.repeat(range(len(sizes)), sizes)
    return cohort(0.1 * np.exp(10 * spread * noise(random, len(labels))), labels), {}


@design
def a_small_group_of_mildly_skewed_values(random: Generator) -> Study:
    return skewed(random, [80, 12], 0.2)


@design
def three_groups_of_skewed_values(random: Generator) -> Study:
    return skewed(random, [80, 40, 12], 0.6)


@design
def patients_siblings_and_controls(random: Generator) -> Study:
    family = np.r_[np.repeat(range(25), 2), np.arange(25, 73)]
    labels = np.r_[np.arange(50) % 2 + 1, np.full(8, 2), np.zeros(40, int)]
    return cohort(noise(random, 73)[family] + noise(random, 98), labels, family=family), {}


@design
def five_groups_of_eight(random: Generator) -> Study:
    return unequal(random, [8] * 5, [1] * 5)


@design
def three_groups_at_unequal_sites(random: Generator) -> Study:
    site = np.arange(180) % 6
    labels = np.array([random.choice(3, p=np.roll([0.6, 0.3, 0.1], own)) for own in site])
    z = noise(random, 180) * (1 + site[:, None] / 5) + noise(random, 6)[site]
    return cohort(z, labels, site=site), {}


def visits(random: Generator, counts: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each scan's edges, person, visit and ID, for so many visits of each person."""
    person = np.repeat(range(len(counts)), counts)
    visit = np.concatenate([np.arange(count) for count in counts])
    z = noise(random, len(counts))[person] + 0.7 * noise(random, len(person))
    ids = np.array([f"sub-{own}_ses-{time}" for own, time in zip(person, visit, strict=True)])
    return z, person, visit, ids


@design
def three_groups_with_repeated_scans(random: Generator) -> Study:
    z, person, _, ids = visits(random, random.integers(1, 5, 60))
    return cohort(z, np.digitize(person, [30, 48]), ids=ids), {}


@design
def three_visits_with_dropping_out(random: Generator) -> Study:
    counts = random.choice([1, 2, 3], 50, p=[0.2, 0.2, 0.6])
    z, person, visit, ids = visits(random, counts)
    z += effect(random, counts[person]) + 0.7 * noise(random, len(z)) * (visit == 2)[:, None]
    return cohort(z, visit, ids=ids), {}


@design
def a_crossover_with_an_effect_of_session(random: Generator) -> Study:
    z, person, visit, ids = visits(random, np.full(40, 2))
    return cohort(z + effect(random, visit), visit ^ (person < 10), ids=ids), {}


def group_and_sex(random: Generator, group_count: int) -> Study:
    labels = np.repeat(range(group_count), [70, 50, 40][:group_count])
    sex = (np.arange(len(labels)) % np.where(labels, 4, 2) == 0) * 1
    age = random.uniform(20, 60, len(labels))
    z = noise(random, len(labels)) * (1 + 0.5 * labels * sex)[:, None]
    z += effect(random, labels) + effect(random, sex) + effect(random, ((age - 40) / 15) ** 2)
    options = {"formula": "group*sex + age + age^2", "test": "group:sex"}
    return cohort(z, labels, sex=sex, age=age), options


@design
def group_by_sex_with_main_effects(random: Generator) -> Study:
    return group_and_sex(random, 2)


@design
def three_groups_by_sex_with_main_effects(random: Generator) -> Study:
    return group_and_sex(random, 3)


@design
def group_by_sex_where_motion_acts_by_sex(random: Generator) -> Study:
    labels, sex = np.arange(200) % 2, np.arange(200) // 2 % 2
    motion = np.exp(-2 + 0.4 * random.normal(size=200) + 0.4 * labels)
    z = noise(random, 200) + effect(random, motion * sex, 1)
    return cohort(z, labels, sex=sex, mean_fd=motion), {"test": "group:sex"}


@design
def group_by_age_where_age_bends(random: Generator) -> Study:
    labels = np.arange(160) % 2
    age = random.normal(size=160) + 0.8 * labels
    z = noise(random, 160) + effect(random, labels) + effect(random, np.tanh(age - 1))
    return cohort(z, labels, age=40 + 8 * age), {"test": "group:age"}


@design
def group_by_time_with_main_effects_and_dropping_out(random: Generator) -> Study:
    counts = random.choice([1, 2], 70, p=[0.25, 0.75])
    z, person, visit, ids = visits(random, counts)
    labels = (person < 25) * 1
    z *= 1 + 0.5 * labels[:, None]
    z += effect(random, labels) + effect(random, visit) + effect(random, labels * counts[person])
    return cohort(z, labels, time=visit, ids=ids), {"test": "group:time"}


@design
def four_scores_that_follow_diagnosis(random: Generator) -> Study:
    labels, scores = np.arange(120) % 2, {}
    for name in "abcd":
        values = random.lognormal(0, 0.5, 120) + labels
        scores[name] = np.where(random.random(120) < 0.15, "", values.astype(str))
    z = noise(random, 120) + effect(random, labels)
    return cohort(z, labels, **scores), {"test": "a,b,c,d"}


def abide(random: Generator, count: int, shares: list[float], **options: Any) -> bn.Handle:
    """Real scans of 39 regions, with labels that follow only head motion."""
    series, table = real()
    rows = random.choice(len(series), count, replace=False)
    risk = 0.7 * np.log(table["mean_fd"][rows]) + random.normal(size=count)
    labels = np.digitize(risk, np.quantile(risk, shares))
    columns = {name: values[rows] for name, values in table.items()}
    scans = [series[row][:, ::3] for row in rows]
    return bn.from_series(scans, columns=columns | {"group": labels}, networks=NETWORKS, **options)


@design
def three_groups_of_real_scans(random: Generator) -> Study:
    return abide(random, 150, [0.5, 0.8]), {}


@design
def group_by_age_in_real_scans(random: Generator) -> Study:
    return abide(random, 200, [0.6]), {"test": "group:age"}


@design
def matched_real_scans(random: Generator) -> Study:
    return abide(random, 400, [0.6], match_on="age,sex,mean_fd"), {}


@design
def true_weak_connected_effect(random: Generator) -> Study:
    """Of 0.3 standard deviations, on the 190 edges among 20 of 90 regions; 50 people a group."""
    labels, z = np.arange(100) % 2, 0.1 * random.normal(size=(100, 4005))
    z[:, np.triu_indices(90, 1)[1] < 20] += 0.03 * labels[:, None]
    return bn.from_edges(z, labels=labels, edge_order="upper"), {}


@design
def true_third_group(random: Generator) -> Study:
    """One standard deviation, on the edges among six regions."""
    labels, z = np.arange(90) % 3, noise(random, 90)
    z[:, TO < 6] += 0.1 * (labels == 2)[:, None]
    return cohort(z, labels), {}


@design
def true_group_by_time(random: Generator) -> Study:
    """The same, in the patients' second scans."""
    z, person, visit, ids = visits(random, np.full(60, 2))
    z[:, TO < 6] += 0.1 * (visit * (person % 2))[:, None]
    return cohort(z, person % 2, time=visit, ids=ids), {"test": "group:time"}


def claims(tests: list[dict[str, Any]]) -> list[float]:
    """Whether any of the tests has a finding of each kind that the table lists."""
    counts = [
        [
            test["edges"]["significant_fdr"],
            test["edges"]["significant_fwe"],
            test.get("networks", {}).get("significant_fwe", np.nan),
            test["significant_components"],
            test["edges"]["significant_tfnbs"],
        ]
        for test in tests
        if test["glm"]["test_freedom"]
    ]
    return list(np.sign(np.sum(counts, axis=0))) if counts else [np.nan] * 5


def trial(draw: Design, random: Generator) -> list[float]:
    people, options = draw(random)
    result = bn.compare(people, permutations=499, threshold_free=True, **options)
    return claims(result.get("tests", [result])) + claims(result.get("pairwise", []))


if __name__ == "__main__":
    count, *names = sys.argv[1:] or ["200"]
    print("| Design | Edges, FDR | Edges | Networks | Components | Threshold-free | Pairs |")
    print("|---|---|---|---|---|---|---|")
    for name in names or DESIGNS:
        generator = np.random.default_rng(0)
        rates = np.mean([trial(DESIGNS[name], generator) for _ in range(int(count))], axis=0)
        cells = ["" if np.isnan(rate) else f"{100 * rate:.1f}" for rate in rates]
        pairs = ", ".join(filter(None, cells[5:]))
        print("|", " | ".join([name, *cells[:5], pairs]), "|", flush=True)
