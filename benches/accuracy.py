"""Print the tables of docs/accuracy.md. ABIDE must lie where compare.py expects it.

python benches/accuracy.py [cohorts]    "cohorts" stops after the first table
"""

import csv
import json
import random
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from compare import ALL, DATA, NYU, bnkit

REFERENCE = "--set preset=reference"
KDBRAIN = f"--model kdbrain {REFERENCE} --set disorder=asd"
AFMDD = f"--model afmdd {REFERENCE}"
COHORTS = [
    ALL,
    NYU,
    f"{DATA}/parkinson --atlas aal116",
    f"{DATA}/adhd_3sites",
    f"{DATA}/development --positive child",
]
TUNED = {"`linear`": "linear", "`stack`": "stack", "KD-Brain": "kdbrain", "AFMDD": "afmdd"}
# The default folds, and those of a seed that no tuning saw.
FOLDS = ["", "--seed 11 --repeats 4"]
CLASSIFIERS = {
    "`linear`, reference": f"--model linear {REFERENCE}",
    "KD-Brain, reference": f"--model kdbrain {REFERENCE}",
    "AFMDD, reference": AFMDD,
    "`stack`, reference": f"--model stack {REFERENCE}",
    "KD-Brain with both priors": KDBRAIN,
    "order 1": f"{KDBRAIN} --set order=1",
    "order 3": f"{KDBRAIN} --set order=3",
    "no semantic prior": f"{KDBRAIN} --set lambda_sp=0",
    "no constraint": f"{KDBRAIN} --set beta=0",
    "graph attention": f"{KDBRAIN} --set interaction=gat",
    "prior concatenated": f"{KDBRAIN} --set interaction=concat",
    "disorder-agnostic priors": KDBRAIN.replace("asd", "agnostic"),
    "AFMDD with fixed k": f"{AFMDD} --set ratio=0.8",
    "no mutual information": f"{AFMDD} --set beta=0",
    "no node selection": f"{AFMDD} --set node_ratio=1",
    "plain BFS": f"{AFMDD} --set growth=plain",
}
BICLUSTERS = {
    "BrainBiC": "",
    "no locality": "--set locality=0",
    "no sparsity": "--set gamma=0",
    "no classifier": "--set supervision=0",
}


def run(arguments: str) -> Any:
    with tempfile.TemporaryDirectory() as name:
        bnkit(f"{arguments} --out out", Path(name))
        return json.loads(Path(name, "out/result.json").read_text())


def scores(arguments: str) -> str:
    result = run(f"evaluate {arguments} --scores-only")
    metrics, (low, high) = result["metrics"], result["intervals"]["auc"]
    return f"{metrics['auc']:.3f} ({low:.2f} to {high:.2f}) | {100 * metrics['accuracy']:.1f}"


def quality(figures: dict[str, float]) -> str:
    return " | ".join(f"{figures[name]:.3f}" for name in ("mean_msr", "mean_apcc", "aei"))


def shuffled_labels(count: int) -> str:
    """The mean AUC of `linear` and of the confounds, with standard errors, and their verdicts."""
    scans, table = ALL.split(" --participants ")
    rows = list(csv.DictReader(Path(table).read_text().splitlines(), delimiter="\t"))
    results = []
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "shuffled.csv")
        for seed in range(count):
            labels = random.Random(seed).sample([row["group"] for row in rows], len(rows))
            with path.open("w", newline="") as file:
                writer = csv.DictWriter(file, rows[0].keys())
                writer.writeheader()
                writer.writerows(row | {"group": x} for row, x in zip(rows, labels, strict=True))
            results.append(run(f"evaluate {scans} --participants {path} --model linear"))
    lines = []
    for title, parts, verdict in [
        ("linear", results, "above_chance"),
        ("confounds", [result["confounds"] for result in results], "confounded"),
    ]:
        aucs = [part["metrics"]["auc"] for part in parts]
        error = statistics.stdev(aucs) / count**0.5
        claimed = sum(part[verdict] for part in parts)
        lines.append(f"{title}: {statistics.mean(aucs):.3f} +- {error:.3f}, {verdict} {claimed}")
    return "; ".join(lines)


def print_cohorts(folds: str) -> None:
    for name, model in TUNED.items():
        jobs = [f"evaluate {cohort} --model {model} {folds} --scores-only" for cohort in COHORTS]
        aucs = [run(job)["metrics"]["auc"] for job in jobs]
        cells = [f"{auc:.3f}" for auc in [*aucs, statistics.mean(aucs)]]
        print("|", " | ".join([name, *cells]), "|", flush=True)


def main() -> None:
    for folds in FOLDS:
        print_cohorts(folds)
    if sys.argv[1:] == ["cohorts"]:
        return
    for name, options in CLASSIFIERS.items():
        cells = [scores(f"{cohort} {options}") for cohort in (NYU, ALL)]
        print("|", " | ".join([name, *cells]), "|", flush=True)
    for name, options in BICLUSTERS.items():
        found = run(f"bicluster {ALL} {REFERENCE} --runs 1 {options}")["quality"]
        print(f"| {name} | {quality(found)} | {quality(found['random'])} |", flush=True)
    print(f"| k-means | {quality(found['k_means'])} | | | |")
    print(f"Shuffled labels, 50 times. {shuffled_labels(50)}")


if __name__ == "__main__":
    main()
