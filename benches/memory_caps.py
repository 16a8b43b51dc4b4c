"""Run every verb and reader under limits on address space, in steps of 25 MB.

Usage: memory_caps.py BNKIT [WORD...], where the words choose among the jobs. PEOPLE and REGIONS in
the environment change the cohort. Each job goes from the least limit at which the program starts
until it has finished four times in a row. Any outcome but a result or a refusal for lack of memory
is listed, and makes the exit status 1.
"""

import os
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import scipy.io

STEP = 25
PEOPLE = int(os.environ.get("PEOPLE", "300"))
REGIONS = int(os.environ.get("REGIONS", "200"))
STUDY = "edges.npy --participants people.csv --by-position"
QUICK = "--folds 2 --repeats 1 --permutations 3"
DEEP = "--set epochs=1 --set ensemble=2"
JOBS = {
    "npy": "inspect stack.npy",
    "npz": "inspect stack.npz",
    "mat4": "inspect edges4.mat",
    "mat5": "inspect stack.mat",
    "mat7": "inspect packed.mat",
    "mat73": "inspect stack73.mat",
    "cell": "inspect cell.mat",
    "nifti": "inspect long.nii",
    "text": "inspect edges.csv",
    "folder": "inspect series",
    "wide": "inspect wide",
    "table": "inspect series --participants large.csv",
    "workbook": "inspect series --participants large.xlsx",
    "connectivity": f"connectivity {STUDY} --set connectivity=tangent --out out.mat",
    "compare": f"compare {STUDY} --permutations 50 --out out",
    "compare-formula": f"compare {STUDY} --test arm,group:arm --threshold-free --out out",
    "evaluate-linear": f"evaluate {STUDY} --model linear {QUICK} --out out",
    "evaluate-stack": f"evaluate {STUDY} --model stack {QUICK} --out out",
    "evaluate-kdbrain": f"evaluate {STUDY} --model kdbrain {QUICK} {DEEP} --out out",
    "evaluate-afmdd": f"evaluate {STUDY} --model afmdd {QUICK} {DEEP} --out out",
    "fit": f"fit {STUDY} --model kdbrain {DEEP} --out out.safetensors",
    "predict": f"predict model.safetensors {STUDY} --out out",
    "explain": f"explain model.safetensors {STUDY} --out out",
    "bicluster": f"bicluster {STUDY} --runs 2 --set epochs=1 --set nulls=1 --out out",
    "assign": f"predict found {STUDY} --out out",
    "evaluate-reference": f"evaluate {STUDY} {QUICK} {DEEP} --set preset=reference --out out",
    "match": "match found found --out out",
    "merge": "merge shard1 shard2 --out out",
}


def write_nifti(path: Path, series: np.ndarray) -> None:
    header = bytearray(352)
    header[0:4] = np.int32(348).tobytes()
    header[40:56] = np.array([3, *series.shape, 1, 1, 1, 1, 1], np.int16).tobytes()
    header[70:74] = np.array([64, 64], np.int16).tobytes()
    header[108:112] = np.float32(352).tobytes()
    header[344:348] = b"n+1\0"
    path.write_bytes(header + series.tobytes("F"))


def write_mat73(path: Path, values: np.ndarray) -> None:
    with h5py.File(path, "w", userblock_size=512) as file:
        dataset = file.create_dataset("fc", data=values, compression="gzip", compression_opts=1)
        dataset.attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def write_tables(folder: Path) -> None:
    labels = "".join(f"{person % 2},{person % 3},{person // 100}\n" for person in range(PEOPLE))
    (folder / "people.csv").write_text(f"group,arm,site\n{labels}")
    rows = [["id", *(f"c{column}" for column in range(100))]]
    rows += [[f"P{person}", *map(str, range(person, person + 100))] for person in range(10_000)]
    (folder / "large.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(folder / "large.xlsx")


def write_data(folder: Path) -> None:
    random = np.random.default_rng(1)
    series = random.normal(size=(PEOPLE, 150, REGIONS))
    stack = np.array([np.corrcoef(person.T) for person in series])
    edges = stack[:, *np.triu_indices(REGIONS, 1)]
    np.save(folder / "stack.npy", stack[:250])
    np.save(folder / "edges.npy", edges.astype(np.float32))
    np.save(folder / "others.npy", edges[:, ::-1].astype(np.float32)[:40])
    np.savez(folder / "stack.npz", fc=stack.astype(np.float32))
    np.savetxt(folder / "edges.csv", edges, "%.4f", ",")
    scipy.io.savemat(folder / "edges4.mat", {"fc": edges}, format="4")
    scipy.io.savemat(folder / "stack.mat", {"fc": stack})
    scipy.io.savemat(folder / "packed.mat", {"fc": stack}, do_compression=True)
    cell = np.empty(PEOPLE, object)
    cell[:] = list(series)
    scipy.io.savemat(folder / "cell.mat", {"signals": cell})
    write_mat73(folder / "stack73.mat", stack)
    write_nifti(folder / "long.nii", series.reshape(-1, REGIONS)[:30_000])
    for name in ("series", "wide"):
        (folder / name).mkdir()
    for person, signals in enumerate(series):
        np.savetxt(folder / f"series/P{person}.txt", signals, "%.4f")
    for person in range(6):
        np.save(folder / f"wide/P{person}.npy", random.normal(size=(300, 3000)))


def run(
    program: Path, folder: Path, arguments: str, megabytes: int | None = None
) -> tuple[int, str]:
    limit = [] if megabytes is None else ["prlimit", f"--as={megabytes * 10**6}", "--core=0"]
    force = ["--force"] if "--out" in arguments else []
    command = [*limit, str(program), *arguments.split(), *force]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return done.returncode, done.stderr.strip()


def prepare(program: Path, folder: Path) -> None:
    write_data(folder)
    write_tables(folder)
    (folder / "others.csv").write_text("group\n" + "0\n1\n" * 20)
    others = "others.npy --participants others.csv --by-position"
    shard = JOBS["evaluate-linear"].replace("--out out", "--shard {0}/2 --out shard{0}")
    for arguments in (
        f"fit {others} --model kdbrain {DEEP} --out model.safetensors",
        JOBS["bicluster"].replace("--out out", "--out found"),
        shard.format(1),
        shard.format(2),
    ):
        status, message = run(program, folder, arguments)
        assert status == 0, message


def sweep(program: Path, folder: Path, name: str, least: int) -> int:
    """Print one job's line, and return its number of faults."""
    marks = ""
    faults = []
    for megabytes in count(least, STEP):
        status, message = run(program, folder, JOBS[name], megabytes)
        if status == 0:
            marks += "+"
        elif status == 1 and "memory" in message:
            marks += "-"
        else:
            marks += "!"
            faults.append(f"    {megabytes} MB: status {status}: {message[:3000]}")
        if marks.endswith("++++") or len(faults) > 5:
            break
    print(f"{name:17} {marks} to {megabytes} MB", *faults, sep="\n", flush=True)
    return len(faults)


def main() -> None:
    program = Path(sys.argv[1]).resolve()
    words = sys.argv[2:] or [""]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(program, folder)
        least = next(
            cap for cap in count(STEP, STEP) if run(program, folder, "--version", cap)[0] == 0
        )
        print(f"From {least} MB: + is a result, - a refusal and ! a fault.")
        chosen = [job for job in JOBS if any(word in job for word in words)]
        faults = sum(sweep(program, folder, job, least) for job in chosen)
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
