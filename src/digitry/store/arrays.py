"""Data sets that are arrays: NumPy's .npz, the data pack, and MNIST's IDX files."""

import gzip
import io
import math
import os
import re
import struct
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from digitry.errors import DigitryError
from digitry.files import write_file
from digitry.imaging.grey import to_bytes
from digitry.store.dataset import MAX_BYTES, MAX_PICTURES, Dataset, Part, choose_parts, join

PACK_FORMAT = 1
PICTURE_KEYS = ("images", "x", "data")
LABEL_KEYS = ("labels", "y", "target", "targets")
IDX_NAME = re.compile(r"(images|labels)([-._])idx[13]([-._]ubyte)?(\.gz)?$")
IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def from_arrays(origin: str, pictures: np.ndarray, labels: np.ndarray, prefix: str = "") -> Dataset:
    """A data set of pictures or square rows of pixels, on any usual scale, and labels or one-hot rows."""
    check_count(origin, len(labels) if labels.ndim else 0)
    if labels.ndim == 2 and labels.shape[1]:
        labels = labels[:, 0] if labels.shape[1] == 1 else labels.argmax(axis=1)
    if (
        pictures.ndim not in (2, 3, 4)
        or labels.ndim != 1
        or len(pictures) != len(labels)
        or not pictures.size
    ):
        raise DigitryError(
            f"{origin}: needs a label for each picture, but has pictures of shape {pictures.shape} "
            f"and labels of shape {labels.shape}"
        )
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise DigitryError(f"{origin}: some labels are NaN or infinite")
    if pictures.ndim == 2:
        side = math.isqrt(pictures.shape[1])
        if side * side != pictures.shape[1]:
            raise DigitryError(f"{origin}: rows of {pictures.shape[1]} pixels do not make square pictures")
        pictures = pictures.reshape(-1, side, side)
    try:
        pixels = to_bytes(pictures)
    except DigitryError as error:
        raise DigitryError(f"{origin}: {error}") from None
    names = [f"{prefix}{index}" for index in range(len(labels))]
    return Dataset(origin, names, [_label_text(label) for label in labels.tolist()], list(pixels))


def _label_text(label: object) -> str:
    if isinstance(label, bytes):
        return label.decode()
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)


def check_unpacked_size(origin: str, size: int) -> None:
    if size > MAX_BYTES:
        raise DigitryError(f"{origin}: unpacks to {size:,} bytes, over the limit of {MAX_BYTES:,}")


def check_count(origin: str, pictures: int) -> None:
    if pictures > MAX_PICTURES:
        raise DigitryError(f"{origin}: has more than the limit of {MAX_PICTURES:,} pictures")


def read_npz(path: Path, archive: zipfile.ZipFile, part: Part | None) -> Dataset:
    """Read `images` and `labels` (or `x` and `y`), which may come in halves, such as `x_train`."""
    origin = str(path)
    members = {name.removesuffix(".npy").lower(): name for name in archive.namelist()}

    def array(key: str) -> np.ndarray:
        with archive.open(members[key]) as file:
            found = np.lib.format.read_array(file, allow_pickle=False)
        if not found.nbytes:  # Such an array can claim any shape.
            raise DigitryError(f"{origin}: its array {key} is empty")
        return found

    def find(keys: tuple[str, ...], half: str) -> str | None:
        spellings = (name.strip("_") for key in keys for name in (f"{key}_{half}", f"{half}_{key}"))
        return next((name for name in spellings if name in members), None)

    def read(half: str) -> Dataset:
        pictures, labels = find(PICTURE_KEYS, half), find(LABEL_KEYS, half)
        if not pictures or not labels:
            raise DigitryError(
                f"{origin}: holds {', '.join(members)}; "
                "it needs images and labels, x and y, or x_train and y_train"
            )
        return from_arrays(origin, array(pictures), array(labels), f"{half}/" if half else "")

    if "digitry_pack" in members:
        if (version := array("digitry_pack").item()) != PACK_FORMAT:
            raise DigitryError(f"{origin}: has pack format {version}, not {PACK_FORMAT}; upgrade digitry")
        pack, names = read(""), array("names")
        if np.asarray(pack.sources[0]).shape != (32, 32) or names.shape != (len(pack),):
            raise DigitryError(f"{origin}: is damaged: a pack holds 32×32 pictures with a name each")
        return replace(pack, names=[str(name) for name in names], normalised=True)
    halves = choose_parts([half for half in ("train", "test") if find(PICTURE_KEYS, half)], part)
    return join(origin, [read(half) for half in halves or [""]])


def write_pack(path: str | os.PathLike[str], dataset: Dataset) -> None:
    """Write a data pack: an .npz of `images` (n, 32, 32) as classifiers see them, `labels` and `names`."""
    for texts in dataset.labels, dataset.names:  # NumPy pads each to the longest, at four bytes a character.
        check_unpacked_size(str(path), 4 * len(texts) * max(map(len, texts), default=0))
    buffer = io.BytesIO()
    glyphs = dataset.glyphs()
    glyphs *= 255
    np.savez_compressed(
        buffer,
        digitry_pack=PACK_FORMAT,
        images=np.rint(glyphs, out=glyphs).astype(np.uint8),
        labels=np.array(dataset.labels),
        names=np.array(dataset.names),
    )
    write_file(path, buffer.getvalue())


def open_binary(path: Path) -> IO[bytes]:
    """Open a file, unzipping it as it is read if its name ends in .gz."""
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # type: ignore[return-value]


def read_idx_pair(path: Path, prefix: str = "") -> Dataset:
    """Read MNIST's pair of files, given either of them: `train-images-idx3-ubyte[.gz]` and its labels."""
    stem = IDX_NAME.sub("", path.name)
    pair = {"images": path, "labels": path}
    for role in pair:
        if not path.name.startswith(stem + role):
            mates = sorted(mate for mate in idx_files(path.parent) if mate.name.startswith(stem + role))
            if not mates:
                raise DigitryError(f"{path}: its {role} file, {stem}{role}-idx…, is not in the same folder")
            pair[role] = mates[0]
    return from_arrays(str(path), _read_idx(pair["images"]), _read_idx(pair["labels"]), prefix)


def idx_files(folder: Path) -> list[Path]:
    found = (path for path in folder.glob("*idx[13]*") if IDX_NAME.search(path.name) and path.is_file())
    return sorted(path for path in found if not path.name.startswith("."))


def read_idx_folder(folder: Path, part: Part | None) -> Dataset:
    """Read the IDX pairs in a folder, where `t10k` or `test` in a name marks the test half."""
    pairs = {IDX_NAME.sub("", path.name): path for path in idx_files(folder)}
    halves = {"test" if re.search("t10k|test", stem) else "train": path for stem, path in pairs.items()}
    if len(halves) < len(pairs):
        raise DigitryError(f"{folder}: holds several IDX data sets; name the images file of one")
    return join(str(folder), [read_idx_pair(halves[half], f"{half}/") for half in choose_parts(halves, part)])


def _read_idx(path: Path) -> np.ndarray:
    with open_binary(path) as file:
        zeros, code, rank = struct.unpack(">HBB", file.read(4))
        if zeros or code not in IDX_TYPES or not 1 <= rank <= 4:
            raise DigitryError(f"{path}: is not an IDX file")
        shape = struct.unpack(f">{rank}I", file.read(4 * rank))
        size = math.prod(shape) * np.dtype(IDX_TYPES[code]).itemsize
        check_unpacked_size(str(path), size)
        check_count(str(path), shape[0])
        content = file.read(size + 1)
    if len(content) != size:
        raise DigitryError(f"{path}: is damaged: its length does not match the shape {shape} in its header")
    return np.frombuffer(content, IDX_TYPES[code]).reshape(shape)
