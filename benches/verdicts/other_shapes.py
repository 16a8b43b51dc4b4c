"""More claims of known truth: other shapes of nuisance, other designs, and real scans."""

from collections.abc import Callable
from typing import Any

import library as bn
import numpy as np
from claims import FALSE, TRUE, at, claim, edge_found, factor, finding, noise, people, real
from numpy.random import Generator

Shape = Callable[[np.ndarray], np.ndarray]
# Of a nuisance that runs from -1 to 1.
SHAPES: dict[str, Shape] = {
    "a_u": lambda x: x**2,
    "a_wave": lambda x: np.sin(4 * x),
    "a_plateau": lambda x: np.tanh(6 * x),
    "a_step": lambda x: (x > -0.4) * 1.0,
}


def standard(values: np.ndarray) -> np.ndarray:
    return np.asarray((values - values.mean()) / values.std())


def aged(random: Generator, shape: Shape, effect: float, count: int = 200) -> bn.Handle:
    """Both connectivity and the odds of being a patient follow one curve in age."""
    age = random.uniform(-1, 1, count)
    curve = standard(shape(age))
    labels, z = (random.logistic(size=count) < 1.5 * curve) * 1, noise(random, count)
    z[:, :60] += 0.1 * curve[:, None]
    z[:, 100:130] += effect * labels[:, None]
    return bn.from_edges(z, labels=labels, columns={"age": 40 + 20 * age})


def add_shape(name: str, shape: Shape) -> None:
    FALSE[f"{name}_in_age_is_disease"] = lambda random: finding(aged(random, shape, 0))
    FALSE[f"{name}_in_age_gives_edges"] = lambda random: edge_found(aged(random, shape, 0))
    TRUE[f"an_effect_beside_{name}_is_found"] = lambda random: finding(aged(random, shape, 0.07))


for shape_name, curve_of in SHAPES.items():
    add_shape(shape_name, curve_of)


@claim(FALSE)
def a_u_in_age_gives_edges_in_a_small_study(random: Generator) -> bool:
    return edge_found(aged(random, SHAPES["a_u"], 0, 40))


def aged_in_one_sex(random: Generator) -> bn.Handle:
    sex, age, z = np.arange(300) % 2, random.normal(size=300), noise(random, 300)
    labels = (random.logistic(size=300) < 1.5 * age * sex) * 1
    z[:, :60] += 0.1 * (age * sex)[:, None]
    return bn.from_edges(z, labels=labels, columns={"age": 40 + 8 * age, "sex": sex})


def moving_at_one_site(random: Generator) -> bn.Handle:
    """Patients move more only at the site where motion has three times the effect."""
    site, labels, z = np.arange(300) % 2, np.arange(300) // 2 % 2, noise(random, 300)
    motion = np.exp(-2 + 0.5 * random.normal(size=300) + 0.5 * labels * site)
    z[:, :60] += (motion * (0.5 + site))[:, None]
    return bn.from_edges(z, labels=labels, columns={"mean_fd": motion, "site": site})


def partly_known_motion(random: Generator, missing: float) -> bn.Handle:
    labels, z = np.arange(200) % 2, noise(random, 200)
    motion = np.exp(-2 + 0.6 * random.normal(size=200) + 0.6 * labels)
    z[:, :60] += 0.15 * standard(np.log(motion))[:, None]
    cells = [None if random.random() < missing else value for value in motion]
    return bn.from_edges(z, labels=labels, columns={"mean_fd": cells})


def dropouts(random: Generator) -> bn.Handle:
    """Forty people before and after with no change, and forty unlike them who never came back."""
    person = np.r_[np.arange(80) // 2, 40 + np.arange(40)]
    labels = np.r_[np.arange(80) % 2, np.zeros(40, int)]
    z = noise(random, 120) + noise(random, 80)[person]
    z[80:, :60] += 0.1
    return bn.from_edges(z, labels=labels, columns={"family": person})


def add_null(name: str, cohort: Callable[[Generator], bn.Handle]) -> None:
    FALSE[f"{name}_is_disease"] = lambda random: finding(cohort(random))
    FALSE[f"{name}_gives_edges"] = lambda random: edge_found(cohort(random))


add_null("age_in_one_sex", aged_in_one_sex)
add_null("motion_at_one_site", moving_at_one_site)
add_null("partly_missing_motion", lambda random: partly_known_motion(random, 0.3))
add_null("mostly_missing_motion", lambda random: partly_known_motion(random, 0.8))
add_null("dropping_out", dropouts)


def scored(random: Generator, effect: float) -> bn.Handle:
    """A symptom score that is far higher in patients, whose connectivity differs too."""
    group, severity, z = np.arange(120) % 2, random.normal(size=120), noise(random, 120)
    z[:, :60] += 0.1 * group[:, None]
    z[:, 100:130] += effect * severity[:, None]
    columns = {"group": group, "score": 5 + 15 * group + 3 * severity}
    return bn.from_edges(z, columns=columns, label="score")


@claim(FALSE)
def diagnosis_predicts_a_score(random: Generator) -> bool:
    return finding(scored(random, 0))


@claim(FALSE)
def diagnosis_gives_edges_of_a_score(random: Generator) -> bool:
    return edge_found(scored(random, 0))


@claim(TRUE)
def edges_of_a_score_are_found(random: Generator) -> bool:
    return edge_found(scored(random, 0.04))


def related(random: Generator, family: np.ndarray, labels: np.ndarray, effect: float) -> bn.Handle:
    z = noise(random, len(family)) + 1.5 * noise(random, family.max() + 1)[family]
    z[:, :30] += effect * labels[:, None]
    return bn.from_edges(z, labels=labels, columns={"family": family})


def pairs_and_singles(random: Generator, effect: float) -> bn.Handle:
    return related(
        random, np.r_[np.arange(50) // 2, 25 + np.arange(50)], np.arange(100) % 2, effect
    )


def repeated(random: Generator) -> bn.Handle:
    """Forty people with one to five scans each, and one label."""
    person = np.repeat(np.arange(40), random.integers(1, 6, 40))
    return related(random, person, person % 2, 0)


@claim(FALSE)
def pairs_and_singles_give_edges(random: Generator) -> bool:
    return edge_found(pairs_and_singles(random, 0))


@claim(FALSE)
def pairs_and_singles_beat_permuted_labels(random: Generator) -> bool:
    result = bn.evaluate(pairs_and_singles(random, 0), model=bn.MODEL, permutations=99)
    return bool(result["above_chance"])


@claim(TRUE)
def edges_of_pairs_and_singles_are_found(random: Generator) -> bool:
    return edge_found(pairs_and_singles(random, 0.08))


@claim(FALSE)
def repeated_scans_give_edges(random: Generator) -> bool:
    return edge_found(repeated(random))


@claim(FALSE)
def repeated_scans_beat_chance(random: Generator) -> bool:
    return finding(repeated(random))


def noisier(random: Generator, few: int, many: int, ratio: float) -> bn.Handle:
    labels = (np.arange(few + many) < few) * 1
    z = noise(random, few + many) * np.where(labels, ratio, 1)[:, None]
    return bn.from_edges(z, labels=labels)


@claim(FALSE)
def a_twice_as_noisy_small_group_gives_edges(random: Generator) -> bool:
    return edge_found(noisier(random, 25, 100, 2))


@claim(FALSE)
def a_twice_as_noisy_small_group_gives_discoveries(random: Generator) -> bool:
    result = bn.compare(noisier(random, 25, 100, 2), permutations=0)
    return bool(result["edges"]["significant_fdr"] > 0)


@claim(FALSE)
def eight_noisier_patients_give_edges(random: Generator) -> bool:
    return edge_found(noisier(random, 8, 60, 1.5))


@claim(FALSE)
def random_labels_give_edges_in_real_scans(random: Generator) -> bool:
    rows = random.choice(len(real()[0]), 125, replace=False)
    return edge_found(people(rows, np.arange(125) < 25))


@claim(FALSE)
def random_labels_give_edges_in_thirty_real_scans(random: Generator) -> bool:
    return edge_found(people(random.choice(at("NYU"), 30, replace=False), np.arange(30) % 2))


def labelled_by(random: Generator, column: str) -> bn.Handle:
    """Real scans whose chance of being called a patient rises with one column."""
    rows = random.choice(len(real()[0]), 400, replace=False)
    values = real()[1][column][rows]
    return people(rows, random.logistic(size=400) < 2 * standard(values.argsort().argsort()))


@claim(FALSE)
def real_motion_is_disease(random: Generator) -> bool:
    return finding(labelled_by(random, "mean_fd"))


@claim(FALSE)
def real_motion_gives_edges(random: Generator) -> bool:
    return edge_found(labelled_by(random, "mean_fd"))


@claim(FALSE)
def real_age_is_disease(random: Generator) -> bool:
    return finding(labelled_by(random, "age"))


@claim(FALSE)
def real_sites_beat_chance(random: Generator) -> bool:
    result = bn.evaluate(labelled_by(random, "site"), model=bn.MODEL)
    return bool(result["above_chance"])


@claim(FALSE)
def scan_length_gives_edges(random: Generator) -> bool:
    labels = np.arange(100) % 2
    lengths = random.integers(100, 240, 100) + 55 * (1 - labels)
    return edge_found(people(random.choice(at("UM"), 100, replace=False), labels, 3, lengths))


def is_distinct(cohort: bn.Handle) -> bool:
    return bool(bn.bicluster(cohort, runs=1)["subtypes"]["distinct"])


@claim(FALSE)
def a_flat_factor_is_a_subtype(random: Generator) -> bool:
    return is_distinct(factor(random, random.random(300)))


@claim(FALSE)
def a_heavy_tail_is_a_subtype(random: Generator) -> bool:
    return is_distinct(factor(random, random.lognormal(0, 1, 300)))


@claim(FALSE)
def sex_is_a_subtype(random: Generator) -> bool:
    sex = random.integers(1, 3, 300)
    return is_distinct(factor(random, sex, columns={"sex": sex}))


@claim(TRUE)
def a_sixth_of_the_people_are_a_subtype(random: Generator) -> bool:
    return is_distinct(factor(random, (np.arange(300) < 50) + 0.15 * random.normal(size=300)))


@claim(TRUE)
def subtypes_of_sixty_people_are_found_beside_idle_nuisances(random: Generator) -> bool:
    columns = {name: random.lognormal(size=60) for name in ("age", "mean_fd")}
    columns["sex"] = np.arange(60.0) % 2
    return is_distinct(factor(random, (np.arange(60) < 21) * 1.0, columns=columns))


def blocks(random: Generator, regions: np.ndarray) -> Any:
    """A saved model of three biclusters, each on the edges among six of the 24 regions."""
    z, (first, second) = noise(random, 150), np.triu_indices(24, 1)
    for block in regions[:18].reshape(3, 6):
        inside = np.isin(first, block) & np.isin(second, block)
        z += 0.2 * np.outer(random.random(150) < 0.3, inside)
    return bn.bicluster_model(bn.from_edges(z), biclusters=3, runs=1)


@claim(FALSE)
def unrelated_biclusters_match(random: Generator) -> bool:
    first, second = (blocks(random, random.permutation(24)) for _ in range(2))
    return any(pair["matched"] for pair in bn.match(first, second)["matches"])


@claim(TRUE)
def the_same_biclusters_match(random: Generator) -> bool:
    first, second = (blocks(random, np.arange(24)) for _ in range(2))
    return all(pair["matched"] for pair in bn.match(first, second)["matches"])
