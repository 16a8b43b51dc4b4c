"""Print the tables of docs/accuracy.md on planted effects. ABIDE must lie as for compare.py.

python benches/effects/run.py [--people N] [--seeds FIRST LAST] [--no-atlas] [KIND ...]
"""

import argparse
import sys
from collections import Counter, defaultdict
from itertools import cycle
from pathlib import Path
from statistics import mean
from typing import Any

from pipelines import best_auc
from planted import KINDS, OTHER_KINDS, Cohort, Places, draw

sys.path += [str(Path(__file__).resolve().parents[1] / name) for name in ("peers", "verdicts")]
import cohorts  # noqa: E402
import library  # noqa: E402

MODELS = ["linear", "stack", "kdbrain", "afmdd"]
DISORDERS = [None, "asd", "bd", "mdd", "sz", "agnostic"]
BEST = "best pipeline"


def points_to_it(kind: str, result: dict[str, Any], at: Places) -> bool | None:
    """Whether the top edge, region or pair of networks is a planted one."""
    explanation = result["explanation"]
    names = result["regions"]["names"]
    if kind == "edges":
        top = {names.index(explanation["edges"][0][end]) for end in ("from", "to")}
        return top in [set(ends) for ends in zip(at.ends[:4], at.ends[4:], strict=True)]
    if kind == "hub":
        return bool(names.index(explanation["regions"][0]["name"]) == at.ends[0])
    if kind not in ("network", "between") or "derived_networks" in explanation:
        return None
    nine = [row["nine"] for row in cohorts.read_table(cohorts.DATA / "atlases/aal116.csv")]
    planted = {nine[at.first[0]], nine[(at.first if kind == "network" else at.second)[0]]}
    return {explanation["interactions"][0][end] for end in ("from", "to")} == planted


def shows_a_finding(explanation: dict[str, Any]) -> bool:
    rows = [row for key in ("interactions", "pathways") for row in explanation.get(key, [])]
    return any(row["q_value"] is not None and row["q_value"] <= 0.05 for row in rows)


def evaluate(cohort: Cohort, models: list[str], atlas: str | None, disorder: str | None) -> Any:
    loaded = library.from_series(cohort.series, labels=cohort.labels, atlas=atlas)
    for model in models:
        priors = {"disorder": disorder} if model == "kdbrain" else {}
        yield model, library.evaluate(loaded, model=model, repeats=1, **priors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS), help=", ".join(OTHER_KINDS))
    parser.add_argument("--people", type=int, default=200)
    parser.add_argument("--seeds", type=int, nargs=2, default=[101, 105])
    parser.add_argument("--models", default=",".join(MODELS))
    parser.add_argument("--no-atlas", action="store_true")
    arguments = parser.parse_args()
    scans = cohorts.abide("all")[0]
    networks = cohorts.networks("nine")
    atlas = None if arguments.no_atlas else "aal116"

    aucs: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for kind in arguments.kinds:
        counts: Counter[str] = Counter()
        # Noise is tried with every prior, since none may turn it into a finding.
        disorders = cycle(DISORDERS if kind == "none" and atlas else [None])
        for seed in range(arguments.seeds[0], arguments.seeds[1] + 1):
            cohort = draw(kind, seed, arguments.people, scans, networks)
            if kind != "none":
                aucs[BEST][kind].append(best_auc(cohort, networks))
            results = evaluate(cohort, arguments.models.split(","), atlas, next(disorders))
            for model, result in results:
                explanation = result["explanation"]
                aucs[model][kind].append(result["metrics"]["auc"])
                counts[f"{model} points to it"] += bool(points_to_it(kind, result, cohort.places))
                counts[f"{model} shows a finding"] += shows_a_finding(explanation)
                counts[f"{model} is meaningful"] += explanation["meaningful"]
                for leading in explanation.get("scales", [])[:1]:
                    counts[f"{model} at {leading['scale']}"] += 1
        print(kind, dict(sorted((+counts).items())), flush=True)

    print("| |", " | ".join([*arguments.kinds, "Mean"]), "|")
    for name, by_kind in aucs.items():
        means = [mean(values) for values in by_kind.values()]
        print("|", " | ".join([name, *(f"{auc:.3f}" for auc in [*means, mean(means)])]), "|")


if __name__ == "__main__":
    main()
