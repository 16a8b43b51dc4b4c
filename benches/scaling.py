"""Print the seconds and peak megabytes of each default job as people and regions grow.

python benches/scaling.py [PEOPLExREGIONS ...]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from compare import bnkit

SIZES = ["30x28", "1000x53", "10000x53", "1000x116", "10000x116", "1000x200", "1000x400"]
EVALUATE = "evaluate --folds 2 --repeats 1 --scores-only --model"
JOBS = [
    f"{EVALUATE} linear",
    f"{EVALUATE} kdbrain",
    f"{EVALUATE} afmdd",
    "bicluster --runs 1 --scores-only",
    "compare --permutations 1000",
]


def write_noise(folder: Path, people: int, regions: int) -> None:
    random = np.random.default_rng(0)
    (folder / "fc").mkdir()
    for person in range(people):
        series = random.standard_normal((regions, 150), np.float32)
        np.save(folder / f"fc/{person + 1}.npy", np.corrcoef(series, dtype=np.float32))
    rows = "".join(f"{person + 1},{person % 2}\n" for person in range(people))
    (folder / "people.csv").write_text(f"id,group\n{rows}")


def main() -> None:
    for size in sys.argv[1:] or SIZES:
        people, regions = map(int, size.split("x"))
        with tempfile.TemporaryDirectory() as name:
            write_noise(Path(name), people, regions)
            data = "fc --participants people.csv --out out"
            costs = [bnkit(f"{job} {data}", Path(name)) for job in JOBS]
        cells = [f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in costs]
        print(f"| {people:,} | {regions} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
