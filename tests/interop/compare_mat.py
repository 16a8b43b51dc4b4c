"""Compare bnkit's reading of MAT files, as JSON on standard input, with scipy's and h5py's."""

import json
import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import io, sparse

Dump = dict[str, Any] | None


def numbers(values: np.ndarray) -> Dump:
    # scipy makes 1 x 0 of an element with no bytes, where MATLAB makes 0 x 0.
    shape = [0, 0] if values.shape == (1, 0) else list(values.shape)
    return {"shape": shape, "numbers": values.ravel("F").astype(complex)}


def text(codes: np.ndarray) -> Dump:
    pages = codes.reshape(*codes.shape[:2], -1, order="F") if codes.size else np.zeros((0, 0, 0))
    rows = [row for page in np.moveaxis(pages, 2, 0) for row in page]
    joined = ("".join(map(chr, row)) for row in rows)
    return {"rows": [row.encode("utf-16", "surrogatepass").decode("utf-16") for row in joined]}


def from_scipy(value: Any) -> Dump:
    if sparse.issparse(value):
        return numbers(value.toarray())
    if type(value) is not np.ndarray:
        return None
    flat, shape = value.ravel("F"), list(value.shape)
    if value.dtype.names:
        fields = [{name: from_scipy(one[name]) for name in value.dtype.names} for one in flat]
        return {"shape": shape, "fields": fields}
    if value.dtype == object:
        return {"shape": shape, "cells": [from_scipy(cell) for cell in flat]}
    if value.dtype.kind == "U":
        return text(np.ascontiguousarray(value).view(np.uint32))
    return numbers(value)


def stored(dataset: h5py.Dataset) -> np.ndarray:
    values = dataset[()].T
    return np.asarray(values["real"] + 1j * values["imag"] if values.dtype.names else values)


def from_group(group: h5py.Group) -> Dump:
    if "MATLAB_sparse" in group.attrs:
        starts = group["jc"][()]
        data = (stored(group["data"]), group["ir"][()]) if "data" in group else ([], [])
        shape = (int(group.attrs["MATLAB_sparse"]), len(starts) - 1)
        return numbers(sparse.csc_matrix((*data, starts), shape).toarray())
    if all("MATLAB_class" in member.attrs for member in group.values()):
        return {"shape": [1, 1], "fields": [{name: from_h5py(group[name]) for name in group}]}
    columns = {name: [from_h5py(group[to]) for to in group[name][()].ravel()] for name in group}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return {"shape": list(next(iter(group.values())).shape[::-1]), "fields": rows}


def from_h5py(item: h5py.Dataset | h5py.Group) -> Dump:
    kind = item.attrs["MATLAB_class"].decode()
    if "MATLAB_object_decode" in item.attrs or kind == "function_handle":
        return None
    if isinstance(item, h5py.Group):
        return from_group(item)
    values = np.zeros(item[()]) if "MATLAB_empty" in item.attrs else stored(item)
    if kind == "cell":
        cells = [from_h5py(item.file[to]) for to in values.ravel("F")]
        return {"shape": list(values.shape), "cells": cells}
    return text(values) if kind == "char" else numbers(values)


def from_bnkit(dump: Dump) -> Dump:
    if dump is None or "rows" in dump:
        return dump
    if "cells" in dump:
        return {"shape": dump["shape"], "cells": [from_bnkit(cell) for cell in dump["cells"]]}
    if "names" in dump:
        values, count = map(from_bnkit, dump["values"]), int(np.prod(dump["shape"]))
        fields = [{name: next(values) for name in dump["names"]} for _ in range(count)]
        return {"shape": dump["shape"], "fields": fields}
    found = np.array(dump["real"], float).astype(complex)
    found.imag = np.array(dump.get("imaginary", 0), float)
    return numbers(found.reshape(dump["shape"], order="F"))


def main() -> None:
    files = json.load(sys.stdin)
    assert len(files) > 60, "the sample files are missing"
    for path, ours in files.items():
        if h5py.is_hdf5(path):
            items = h5py.File(path).items()
            theirs = {name: from_h5py(item) for name, item in items if name[0] != "#"}
        elif path.endswith("char_unicode.mat"):
            # scipy cannot read its surrogate pairs; the same variables were saved as v7.3.
            assert ours == files[path.replace("/v7/", "/v7.3/")]
            continue
        else:
            big_endian = Path(path).read_bytes()[126:128] == b"MI"
            codec = "utf-16-be" if big_endian else "utf-16-le"
            is_v4 = io.matlab.matfile_version(path)[0] == 0
            options = {} if is_v4 else {"uint16_codec": codec}
            items = io.loadmat(path, chars_as_strings=False, **options).items()
            theirs = {name: from_scipy(item) for name, item in items if name[:2] != "__"}
        for name, expected in theirs.items():
            if expected is not None:
                np.testing.assert_equal(from_bnkit(ours[name]), expected, f"{path}: {name}")


if __name__ == "__main__":
    main()
