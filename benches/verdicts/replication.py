"""Claims of known truth about matched samples, and about subtypes' traits and replication."""

from typing import Any

import library as bn
import numpy as np
from claims import FALSE, TRUE, claim, noise
from numpy.random import Generator

PEOPLE = 300
SITE = np.arange(PEOPLE) % 6


def subtyped(random: Generator, has_it: np.ndarray, **columns: np.ndarray) -> bn.Handle:
    """A third of those who have it differ by 1.5 standard deviations on 40 edges."""
    z = noise(random, PEOPLE) + noise(random, 6)[SITE]
    members = has_it & (random.random(PEOPLE) < 1 / 3)
    z[:, :40] += 0.15 * members[:, None]
    if "symptoms" in columns:
        columns["symptoms"] = columns["symptoms"] + members
    return bn.from_edges(z, columns={"site": SITE, **columns}, edge_order="upper")


def fitted(cohort: bn.Handle, **options: Any) -> dict[str, Any]:
    return bn.bicluster(cohort, biclusters=3, runs=1, **options)


@claim(FALSE)
def noise_replicates(random: Generator) -> bool:
    return bool(fitted(subtyped(random, SITE < 0))["replication"]["replicated"])


@claim(FALSE)
def a_subtype_of_one_site_replicates(random: Generator) -> bool:
    return bool(fitted(subtyped(random, SITE == 0))["replication"]["replicated"])


@claim(FALSE)
def a_shared_continuum_replicates_as_subtypes(random: Generator) -> bool:
    z = noise(random, PEOPLE)
    z[:, :40] += 0.1 * random.lognormal(0, 0.5, (PEOPLE, 1))
    cohort = bn.from_edges(z, columns={"site": SITE}, edge_order="upper")
    return bool(fitted(cohort)["replication"]["distinct"])


@claim(TRUE)
def a_shared_subtype_replicates(random: Generator) -> bool:
    return bool(fitted(subtyped(random, SITE >= 0))["replication"]["distinct"])


def controls_show_it(random: Generator, they_have_it: bool) -> bool:
    group = np.arange(PEOPLE) // 6 % 2
    result = fitted(subtyped(random, (group == 1) | they_have_it, group=group), within=1)
    return found_count(result["controls"]) > 0


FALSE["controls_show_the_patients_subtype"] = lambda random: controls_show_it(random, False)
TRUE["controls_show_a_shared_subtype"] = lambda random: controls_show_it(random, True)


def exclusive_subtypes(random: Generator, controls_first_edge: int) -> dict[str, Any]:
    """Everyone has one of three subtypes, each 2 standard deviations on 40 edges."""
    z, group = noise(random, PEOPLE), np.arange(PEOPLE) // 6 % 2
    first_edges = 40 * random.integers(0, 3, PEOPLE) + controls_first_edge * (1 - group)
    for person, first in enumerate(first_edges):
        z[person, first : first + 40] += 0.2
    cohort = bn.from_edges(z, columns={"site": SITE, "group": group}, edge_order="upper")
    return fitted(cohort, within=1)


def found_count(part: dict[str, Any]) -> int:
    return sum(row["found"] for row in part["biclusters"])


@claim(TRUE)
def exclusive_subtypes_replicate_and_controls_show_them(random: Generator) -> bool:
    result = exclusive_subtypes(random, 0)
    return min(found_count(result["replication"]), found_count(result["controls"])) >= 2


@claim(FALSE)
def controls_with_other_subtypes_show_the_patients(random: Generator) -> bool:
    return found_count(exclusive_subtypes(random, 120)["controls"]) > 0


@claim(FALSE)
def controls_who_share_only_a_factor_show_the_subtype_too(random: Generator) -> bool:
    """The factor lies on half of the subtype's edges, and on 60 others."""
    z, group = noise(random, PEOPLE), np.arange(PEOPLE) // 6 % 2
    z[:, :40] += 0.15 * (group * (random.random(PEOPLE) < 1 / 3))[:, None]
    z[:, 20:100] += 0.1 * random.normal(size=(PEOPLE, 1))
    cohort = bn.from_edges(z, columns={"site": SITE, "group": group}, edge_order="upper")
    return found_count(fitted(cohort, within=1)["controls"]) > 1


def differing_traits(random: Generator, score: str) -> list[str]:
    columns = {
        "age": random.uniform(20, 60, PEOPLE),
        "sex": random.random(PEOPLE) < 0.2,
        "mean_fd": random.lognormal(-2, 0.6, PEOPLE),
        score: random.lognormal(0, 0.6, PEOPLE) + SITE,
    }
    result = fitted(subtyped(random, SITE >= 0, **columns), associate=score)
    return [test["column"] for test in result["subtypes"]["trait_tests"] if test["q_value"] <= 0.05]


FALSE["subtypes_differ_in_idle_columns"] = lambda random: bool(differing_traits(random, "iq"))
TRUE["subtypes_differ_in_symptoms"] = lambda random: (
    "symptoms" in differing_traits(random, "symptoms")
)


@claim(FALSE)
def a_matched_sample_beats_chance_by_age(random: Generator) -> bool:
    labels = (random.random(PEOPLE) < 0.4) * 1
    age, z = random.normal(size=PEOPLE) + 0.8 * labels, noise(random, PEOPLE)
    z[:, :60] += 0.1 * age[:, None]
    columns = {"site": SITE, "age": 40 + 8 * age}
    cohort = bn.from_edges(z, labels=labels, columns=columns, match_on="age", edge_order="upper")
    return bool(bn.evaluate(cohort, model=bn.MODEL)["above_chance"])
