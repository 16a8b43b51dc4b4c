"""Claims whose truth is known. Each scenario draws a cohort, and says if the claim was made."""

from collections.abc import Callable
from functools import cache
from typing import Any

import cohorts
import library as bn
import numpy as np
from numpy.random import Generator

Scenario = Callable[[Generator], bool]
FALSE: dict[str, Scenario] = {}
TRUE: dict[str, Scenario] = {}


def claim(kind: dict[str, Scenario]) -> Callable[[Scenario], Scenario]:
    return lambda scenario: kind.setdefault(scenario.__name__, scenario)


@cache
def real() -> tuple[list[np.ndarray], dict[str, np.ndarray]]:
    """ABIDE's scans that have every region, and their columns."""
    rows = cohorts.read_table(cohorts.DATA / "abide_all/participants.tsv", "\t")
    kept = [
        (x, row)
        for x, row in zip(cohorts.abide("all")[0], rows, strict=True)
        if x.std(0).min() > 0 and row["mean_fd"][:1].isdigit()
    ]
    kinds = {"group": str, "site": str, "sex": str, "age": float, "mean_fd": float}
    return [x for x, _ in kept], {
        name: np.array([kind(row[name]) for _, row in kept]) for name, kind in kinds.items()
    }


def people(rows: np.ndarray, labels: np.ndarray, step: int = 3, lengths: Any = None) -> bn.Handle:
    series, table = real()
    scans = [
        series[row][: lengths[n] if lengths is not None else None, ::step]
        for n, row in enumerate(rows)
    ]
    columns = {name: values[rows] for name, values in table.items() if name != "group"}
    return bn.from_series(
        scans, labels=labels * 1, ids=[f"p{row}" for row in rows], columns=columns
    )


def at(site: str) -> np.ndarray:
    return np.flatnonzero(np.char.startswith(real()[1]["site"], site))


def noise(random: Generator, count: int) -> np.ndarray:
    """People x the 276 edges of 24 regions, as Fisher's z."""
    return 0.1 * random.normal(size=(count, 276))


def moving(random: Generator, count: int, gap: float, effect: float = 0) -> bn.Handle:
    """Skewed head motion, `gap` higher in patients, adds an artefact; `effect` is real."""
    labels, loadings, artefact = (
        np.arange(count) % 2,
        0.4 * random.normal(size=(24, 4)),
        random.normal(size=24),
    )
    motion, scans = np.exp(-2 + 0.6 * random.normal(size=count) + gap * labels), []
    for label, amount in zip(labels, motion, strict=True):
        x = random.normal(size=(150, 4)) @ (
            loadings + 0.12 * random.normal(size=(24, 4))
        ).T + random.normal(size=(150, 24))
        x[:, :6] += effect * label * random.normal(size=(150, 1))
        scans.append(x + 3 * amount * random.normal(size=(150, 1)) * artefact)
    return bn.from_series(scans, labels=labels, columns={"mean_fd": motion})


def paired(random: Generator, effect: float, **options: Any) -> bn.Handle:
    """Forty pairs that resemble each other, with one of each label."""
    labels, z = np.arange(80) % 2, noise(random, 80) + np.repeat(noise(random, 40), 2, 0)
    z[:, :30] += effect * labels[:, None]
    return bn.from_edges(
        z,
        labels=labels,
        **(options or {"ids": [f"sub-{n // 2}_ses-{n % 2 + 1}" for n in range(80)]}),
    )


def factor(random: Generator, values: np.ndarray, **options: Any) -> bn.Handle:
    z = noise(random, len(values))
    z[:, :60] += 0.1 * cohorts.zscore(values)[:, None]
    return bn.from_edges(z, **options)


def finding(cohort: bn.Handle) -> bool:
    return bool(bn.evaluate(cohort, model=bn.MODEL)["explanation"]["meaningful"])


def edge_found(cohort: bn.Handle) -> bool:
    return bool(bn.compare(cohort, permutations=500)["edges"]["significant_fwe"] > 0)


@claim(FALSE)
def random_labels_beat_chance(random: Generator) -> bool:
    site = np.arange(400) % 20
    z = noise(random, 20)[site] + noise(random, 400)
    cohort = bn.from_edges(
        z, labels=random.permutation(400) % 2, columns={"site": [f"S{n}" for n in site]}
    )
    return bool(bn.evaluate(cohort, model=bn.MODEL)["above_chance"])


@claim(FALSE)
def random_labels_are_confounded(random: Generator) -> bool:
    cohort = people(
        random.choice(len(real()[0]), 400, replace=False), random.permutation(400) % 2, 6
    )
    return bool(bn.evaluate(cohort, model=bn.MODEL)["confounds"]["confounded"])


@claim(FALSE)
def scan_length_is_disease(random: Generator) -> bool:
    labels = np.arange(100) % 2
    return finding(
        people(random.choice(at("UM"), 100, replace=False), labels, 1, np.where(labels, 120, 295))
    )


@claim(FALSE)
def motion_is_disease(random: Generator) -> bool:
    return finding(moving(random, 400, 0.5))


@claim(FALSE)
def site_validates_a_model(random: Generator) -> bool:
    first, second = random.permutation(at("NYU")), random.permutation(at("UM"))
    train, test = (
        people(np.r_[first[part], second[part]], random.random(100) < np.repeat([0.8, 0.2], 50))
        for part in (slice(50), slice(50, 100))
    )
    return bool(bn.predict(bn.fit(train, model=bn.MODEL), test)["above_chance"])


@claim(FALSE)
def motion_gives_edges(random: Generator) -> bool:
    return edge_found(moving(random, 200, 0.5))


@claim(FALSE)
def a_noisier_small_group_gives_edges(random: Generator) -> bool:
    labels = (np.arange(125) < 25) * 1
    return edge_found(
        bn.from_edges(noise(random, 125) * np.where(labels, 1.5, 1)[:, None], labels=labels)
    )


@claim(FALSE)
def pairs_without_effect_give_edges(random: Generator) -> bool:
    return edge_found(paired(random, 0))


@claim(FALSE)
def pairs_without_effect_beat_chance(random: Generator) -> bool:
    return bool(bn.evaluate(paired(random, 0), model=bn.MODEL)["above_chance"])


@claim(FALSE)
def skew_is_a_subtype(random: Generator) -> bool:
    return bool(bn.bicluster(factor(random, random.lognormal(0, 0.5, 300)))["subtypes"]["distinct"])


@claim(FALSE)
def motion_is_a_subtype(random: Generator) -> bool:
    return bool(bn.bicluster(moving(random, 200, 0))["subtypes"]["distinct"])


@claim(TRUE)
def an_effect_beside_motion_is_found(random: Generator) -> bool:
    return finding(moving(random, 200, 0.3, 0.6))


@claim(TRUE)
def edges_beside_motion_are_found(random: Generator) -> bool:
    return edge_found(moving(random, 200, 0.3, 0.6))


def sites(random: Generator, shares: list[float], effect: float, prefix: str = "p") -> bn.Handle:
    """Fifty people at each site, with that share of patients. The sites' offsets never change."""
    site = np.repeat(np.arange(len(shares)), 50)
    labels = (random.random(len(site)) < np.array(shares)[site]) * 1
    z = noise(np.random.default_rng(0), len(shares))[site] + noise(random, len(site))
    z[:, :30] += effect * labels[:, None]
    ids = [f"{prefix}{n}" for n in range(len(site))]
    return bn.from_edges(z, labels=labels, ids=ids, columns={"site": [f"S{n}" for n in site]})


@claim(TRUE)
def an_effect_beside_sites_is_found(random: Generator) -> bool:
    return finding(sites(random, [0.3, 0.4, 0.6, 0.7], 0.05))


@claim(TRUE)
def unequal_sites_are_confounded(random: Generator) -> bool:
    return bool(
        bn.evaluate(sites(random, [0.2, 0.2, 0.8, 0.8], 0), model=bn.MODEL)["confounds"][
            "confounded"
        ]
    )


@claim(TRUE)
def a_real_model_is_validated(random: Generator) -> bool:
    train, test = (sites(random, [0.3, 0.7, 0.5], 0.05, prefix) for prefix in ("train", "test"))
    return bool(bn.predict(bn.fit(train, model=bn.MODEL), test)["above_chance"])


@claim(TRUE)
def an_effect_beside_scan_length_is_found(random: Generator) -> bool:
    labels = np.arange(160) % 2
    scans = [
        random.normal(size=(length, 24)) for length in random.integers(100, 200, 160) - 20 * labels
    ]
    for x in scans[1::2]:
        x[:, :6] += 0.35 * random.normal(size=(len(x), 1))
    return finding(bn.from_series(scans, labels=labels))


@claim(TRUE)
def edges_of_a_noisier_small_group_are_found(random: Generator) -> bool:
    labels = (np.arange(125) < 25) * 1
    z = noise(random, 125) * np.where(labels, 1.5, 1)[:, None]
    z[:, :30] += 0.12 * labels[:, None]
    return edge_found(bn.from_edges(z, labels=labels))


@claim(TRUE)
def before_and_after_beats_chance(random: Generator) -> bool:
    cohort = paired(random, 0.1)
    return all(
        bn.evaluate(cohort, model=bn.MODEL, permutations=count)["above_chance"] for count in (0, 99)
    )


@claim(TRUE)
def before_and_after_gives_edges(random: Generator) -> bool:
    return edge_found(paired(random, 0.1))


@claim(TRUE)
def siblings_give_edges(random: Generator) -> bool:
    return edge_found(paired(random, 0.1, columns={"family": [f"F{n // 2}" for n in range(80)]}))


@claim(TRUE)
def rare_patients_are_named(random: Generator) -> bool:
    labels, z = (random.permutation(200) < 20) * 1, noise(random, 200)
    z[:, :30] += 0.06 * labels[:, None]
    metrics = bn.evaluate(bn.from_edges(z, labels=labels), model=bn.MODEL)["metrics"]
    return bool(metrics["sensitivity"] >= 0.5 and metrics["specificity"] >= 0.65)


@claim(TRUE)
def two_separate_groups_are_subtypes(random: Generator) -> bool:
    return bool(
        bn.bicluster(factor(random, (random.random(300) < 0.25) + 0.15 * random.normal(size=300)))[
            "subtypes"
        ]["distinct"]
    )
