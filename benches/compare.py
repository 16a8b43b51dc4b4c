"""Time bnkit beside its Python peers, in one run, and print a Markdown table.

    python benches/compare.py [--compile] [WORKLOAD ...]

bnkit is timed as a whole process; the peers leave out imports and warm-up. bnkit's time is the
best of three seeds, and a peer's of --rounds.
ABIDE must lie in ../shared/data, or where BNKIT_DATA says. Needs GNU time.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE / "peers"))
import cohorts  # noqa: E402

BNKIT = os.environ.get("BNKIT", str(HERE.parent / "target/release/bnkit"))
DATA = cohorts.DATA
NYU = (
    f"{DATA}/abide_nyu --participants {DATA}/Phenotypic_V1_0b_preprocessed1.csv"
    " --id FILE_ID --label DX_GROUP --positive 1 --atlas aal116"
)
ALL = (
    f"{DATA}/abide_all/ROISignals_FunImg --atlas aal116"
    f" --participants {DATA}/abide_all/participants.tsv"
)
REFERENCE = "--set preset=reference --scores-only --out out"
KDBRAIN = f"--model kdbrain {REFERENCE} --networks"
AFMDD = f"--model afmdd --networks nine --set ratio=0.8 {REFERENCE}"
BICLUSTER = f"--set resample=false {REFERENCE} --runs"
PLANTED = "planted.npy --participants labels.csv --by-position"
WORKLOADS = {
    "load-nyu": f"connectivity {NYU} --out fc.npy",
    "kdbrain-nyu": f"evaluate {NYU} {KDBRAIN} triple --set epochs=60",
    "kdbrain-all": f"evaluate {ALL} {KDBRAIN} nine --set epochs=20",
    "kdbrain-ensemble": f"evaluate {NYU} {KDBRAIN} triple --repeats 1 --permutations 9",
    "afmdd-nyu": f"evaluate {NYU} {AFMDD} --set epochs=40",
    "afmdd-all": f"evaluate {ALL} {AFMDD} --set epochs=10",
    "tangent-nyu": f"evaluate {NYU} --model linear {REFERENCE}",
    "tangent-all": f"evaluate {ALL} --model linear {REFERENCE}",
    "bicluster-planted": f"bicluster {PLANTED} {BICLUSTER} 10",
    "bicluster-all": f"bicluster {ALL} {BICLUSTER} 2",
    "age-all": f"evaluate {ALL} --label age --model linear --scores-only --out out",
    "permuted-ols": f"compare {ALL} --covariates age --permutations 5000 --out out",
    "nbs-all": f"compare {ALL} --permutations 5000 --out out",
}
PEERS = {
    "age-all": "statistics_peer.py",
    "permuted-ols": "statistics_peer.py",
    "nbs-all": "nbs_peer.py",
}


def bnkit(arguments: str, folder: Path) -> tuple[float, float]:
    """The seconds and the peak megabytes of one command."""
    start = time.perf_counter()
    # A child of this process would start with its peak, so GNU time stands between.
    command = ["time", "--format=%M", BNKIT, *arguments.split(), "--force"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"failed: {arguments}\n{done.stderr}")
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024


def peer(workload: str, folder: Path, *flags: str) -> dict[str, float]:
    script = PEERS.get(workload, "peer.py")
    command = [sys.executable, str(HERE / "peers" / script), workload, *flags]
    report: dict[str, float] = json.loads(subprocess.check_output(command, cwd=folder))
    return report


def measure(workload: str, folder: Path, rounds: int, compiled: bool) -> list[str]:
    runs, scores = [], []
    for seed in range(3):
        seeded = "" if workload == "load-nyu" else f" --seed {seed}"
        runs.append(bnkit(WORKLOADS[workload] + seeded, folder))
        if WORKLOADS[workload].startswith("evaluate") and workload != "kdbrain-ensemble":
            metrics = json.loads((folder / "out/result.json").read_text())["metrics"]
            scores.append(metrics.get("auc", metrics.get("r2")))
    seconds = min(seconds for seconds, _ in runs)
    best = min((peer(workload, folder) for _ in range(rounds)), key=lambda own: own["seconds"])
    can_compile = compiled and workload.split("-")[0] in ("kdbrain", "afmdd", "bicluster")
    faster = peer(workload, folder, "--compile")["seconds"] if can_compile else None
    theirs = best.get("auc", best.get("r2"))
    return [
        f"`{workload}`",
        f"{seconds:.2f}",
        f"{best['seconds']:.2f}",
        f"**{best['seconds'] / seconds:.1f}x**",
        f"{faster / seconds:.1f}x" if faster else "",
        f"{statistics.mean(scores):.3f}, {theirs:.3f}" if scores else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    print("| Workload | bnkit, s | Peer, s | Ratio | With `--compile` | Score: bnkit, peer |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        edges, labels, *_ = cohorts.planted(0, 1.0)
        np.save(folder / "planted.npy", edges)
        np.savetxt(folder / "labels.csv", labels, "%d", header="group", comments="")
        for workload in arguments.workloads:
            cells = measure(workload, folder, arguments.rounds, arguments.compile)
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
