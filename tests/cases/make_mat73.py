"""Write v73.mat: invented variables, laid out as MATLAB's `save -v7.3` lays them out.

Needs h5py. tests/suite/reading/mat73.rs has the same values.
"""

from pathlib import Path

import h5py
import numpy as np

PATH = Path(__file__).with_name("v73.mat")
# Text, the offset of subsystem data, version 0x0200, and the mark of little-endian order.
HEADER = b"MATLAB 7.3 MAT-file, invented for bnkit's tests".ljust(116) + bytes(8) + b"\0\2IM"
CLASSES = {"float64": "double", "float32": "single", "bool": "logical", "uint16": "char"}


def set_class(target: h5py.HLObject, name: str) -> None:
    target.attrs["MATLAB_class"] = np.bytes_(name)


def compact() -> dict:
    """MATLAB keeps a small array in its dataset's header."""
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    properties.set_layout(h5py.h5d.COMPACT)
    return {"dcpl": properties}


def add_array(group: h5py.Group, name: str, values: np.ndarray, **storage) -> h5py.Dataset:
    """MATLAB's arrays are column-major, so HDF5 sees their axes in reverse."""
    matlab_class = CLASSES[values.dtype.name]
    stored = values.astype(np.uint8) if matlab_class == "logical" else values
    dataset = group.create_dataset(name, data=stored.T, **(storage or compact()))
    set_class(dataset, matlab_class)
    if matlab_class in ("logical", "char"):
        dataset.attrs["MATLAB_int_decode"] = np.int32(stored.itemsize)
    return dataset


def characters(*rows: str) -> np.ndarray:
    return np.array([[ord(character) for character in row] for row in rows], np.uint16)


def add_cell_of_texts(file: h5py.File, name: str, texts: list[str]) -> None:
    """A column of cells. They lie in #refs#, after the empty array that MATLAB puts there."""
    refs = file.create_group("#refs#")
    empty = refs.create_dataset("a", data=np.zeros(2, np.uint64), **compact())
    set_class(empty, "canonical empty")
    empty.attrs["MATLAB_empty"] = np.uint8(1)
    cells = [
        add_array(refs, chr(ord("b") + index), characters(text)).ref
        for index, text in enumerate(texts)
    ]
    set_class(file.create_dataset(name, data=[cells], dtype=h5py.ref_dtype, **compact()), "cell")


def add_struct(file: h5py.File, name: str, fields: dict[str, np.ndarray]) -> None:
    group = file.create_group(name)
    set_class(group, "struct")
    names = np.empty(len(fields), h5py.vlen_dtype(np.dtype("S1")))
    for index, (field, values) in enumerate(fields.items()):
        names[index] = np.array(list(field), "S1")
        add_array(group, field, values)
    group.attrs["MATLAB_fields"] = names


def main() -> None:
    # Every value is a binary fraction, so that the tests can ask for equality.
    series = np.fromfunction(lambda time, region: (time + 1) ** 2 * (region + 2) % 23 / 4, (20, 5))
    stack = np.fromfunction(
        lambda a, b, person: np.where(a == b, 1, (a + b + a * b - 3 * person) / 32), (4, 4, 3)
    )
    with h5py.File(PATH, "w", userblock_size=512, libver="earliest") as file:
        # The chunks divide neither axis, so the last ones reach past the array.
        add_array(file, "series", series, chunks=(3, 8), compression="gzip")
        add_array(file, "fc", stack)
        add_array(file, "age", np.array([[21.5, 34.25, 60]], np.float32))
        add_array(file, "site", characters("Zürich", "Oslo  "))
        add_array(file, "mask", np.array([[True, False, False], [True, True, False]]))
        add_cell_of_texts(file, "subjects", ["ctl-07", "pat-112", "Zoë"])
        add_struct(file, "study", {"tr": np.array([[0.75]]), "fc": stack.astype(np.float32)})
    with PATH.open("r+b") as file:
        file.write(HEADER)


if __name__ == "__main__":
    main()
