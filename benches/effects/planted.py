"""Known effects, planted in real scans.

People are drawn from ABIDE without regard to diagnosis and split at random, so the noise is real
and the planted effect is the only true difference.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Series = NDArray[np.float64]

KINDS = {
    "edges": "four single edges are stronger",
    "hub": "one region is less coupled to all others",
    "network": "coupling is stronger within one network",
    "between": "coupling is stronger between two networks",
    "diffuse": "every edge changes a little",
    "opposite": "one network is more coupled in half the patients, and less in the rest",
    "interaction": "two networks' couplings rise together in patients, and in turn in controls",
}
OTHER_KINDS = {
    "clique": "ten regions of any networks are more coupled",
    "scattered": "forty single edges are a little stronger",
    "half": "half of one network is more coupled",
    "hubs": "four regions follow the same twenty others",
    "either": "each patient has one of two networks more coupled",
    "none": "nothing differs",
}


@dataclass
class Places:
    """Where an effect may go."""

    first: list[int]
    second: list[int]
    ends: NDArray[np.int64]
    mixing: Series
    shuffled: list[int]


@dataclass
class Cohort:
    series: list[Series]
    labels: NDArray[np.int64]
    places: Places


def zscore(x: Series) -> Series:
    standardised: Series = (x - x.mean(0)) / x.std(0)
    return standardised


def couple(x: Series, targets: list[int], sources: list[int], gain: float) -> None:
    x[:, targets] += gain * zscore(x[:, sources].mean(1, keepdims=True))


def change(kind: str, x: Series, patient: int, sign: int, at: Places) -> None:
    match kind:
        case "edges":
            x[:, at.ends[:4]] += 0.15 * patient * x[:, at.ends[4:]]
        case "hub":
            x[:, at.ends[0]] += 1.2 * patient * np.roll(x[:, at.ends[0]], len(x) // 2)
        case "network":
            couple(x, at.first, at.first, 0.2 * patient)
        case "between":
            couple(x, at.first, at.second, 0.17 * patient)
        case "diffuse":
            x += 0.055 * patient * x @ at.mixing
        case "opposite":
            couple(x, at.first, at.first, 0.3 * patient * sign)
        case "interaction":
            couple(x, at.first, at.first, 0.2 * sign)
            couple(x, at.second, at.second, 0.2 * sign * (2 * patient - 1))
        case "clique":
            couple(x, at.shuffled[:10], at.shuffled[:10], 0.1 * patient)
        case "scattered":
            x[:, at.shuffled[:40]] += 0.07 * patient * x[:, at.shuffled[40:80]]
        case "half":
            couple(x, at.first[::2], at.first[::2], 0.15 * patient)
        case "hubs":
            couple(x, at.shuffled[:4], at.shuffled[10:30], 0.22 * patient)
        case "either":
            network = at.first if sign > 0 else at.second
            couple(x, network, network, 0.25 * patient)
        case "none":
            pass
        case _:
            raise ValueError(f"unknown kind {kind}")


def draw(
    kind: str, seed: int, people: int, scans: list[Series], networks: list[list[int]]
) -> Cohort:
    random = np.random.default_rng([seed, [*KINDS, *OTHER_KINDS].index(kind)])
    whole = [x for x in scans if x.std(0).min() > 1e-9]
    chosen = [whole[i] for i in random.choice(len(whole), people, replace=False)]
    count = chosen[0].shape[1]
    labels = random.permutation(people) % 2
    large = [network for network in networks if len(network) >= 8]
    first, second = (large[i] for i in random.choice(len(large), 2, replace=False))
    ends = random.choice(count, 8, replace=False)
    mixing = random.normal(size=(count, count)) / np.sqrt(count)
    shuffled = np.random.default_rng(seed).permutation(count).tolist()
    places = Places(first, second, ends, mixing, shuffled)

    series = []
    for scan, patient in zip(chosen, labels, strict=True):
        x = zscore(scan)
        change(kind, x, patient, random.choice([-1, 1]), places)
        # Amplitude must not give the effect away.
        series.append(zscore(x) * scan.std(0))
    return Cohort(series, labels, places)
