"""Data sets that are picture files, in a folder or a zip: class folders, or a label file."""

import io
import os
import posixpath
import zipfile
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from digitry.errors import DigitryError
from digitry.imaging.folders import find_pictures, is_picture, is_stray, natural_key
from digitry.store.dataset import Dataset, Part, choose_parts, join
from digitry.store.tables import Row, clean, read_labels, read_rows

LABEL_FILES = ("labels.tsv", "labels.csv")
HALVES = {"train": "train", "training": "train", "test": "test", "testing": "test"}

# Files by their path within the data set, parted by slashes. Each is a path on disk, or its bytes.
Tree = dict[str, str | bytes]


def folder_tree(folder: Path) -> Tree:
    """The pictures under a folder, and the label files in it or up to two levels down."""
    root = os.path.join(folder, "")  # noqa: PTH118
    tree: Tree = {}
    for path in find_pictures(root):
        if isinstance(path, DigitryError):
            raise path
        tree[clean(path.removeprefix(root).replace(os.sep, "/"))] = path
    for prefix in {"/".join(name.split("/")[:-1][:depth]) for name in tree for depth in range(3)}:
        for file in (folder / prefix).glob("[lL]*"):
            if file.name.lower() in LABEL_FILES:
                tree[posixpath.join(prefix, file.name)] = str(file)
    return tree


def zip_tree(archive: zipfile.ZipFile) -> Tree:
    tree: Tree = {}
    paths = {
        member: _member_name(member).replace("\\", "/").removeprefix("./") for member in archive.infolist()
    }
    for member in sorted(paths, key=lambda member: list(map(natural_key, paths[member].split("/")))):
        steps = paths[member].split("/")
        if (is_picture(steps[-1]) or steps[-1].lower() in LABEL_FILES) and not any(map(is_stray, steps)):
            tree[clean(paths[member])] = archive.read(member)
    return tree


def _member_name(member: zipfile.ZipInfo) -> str:
    """macOS and Info-ZIP write UTF-8 names without setting the flag that says so."""
    return (
        member.filename
        if member.flag_bits & 0x800
        else member.filename.encode("cp437").decode(errors="replace")
    )


def read_tree(origin: str, tree: Tree, part: Part | None, prefix: str = "") -> Dataset:
    """Read a label file at the top, or else `train` and `test` folders, or else class folders."""
    label_files = [name for name in tree if name.lower() in LABEL_FILES]
    if len(label_files) > 1:
        raise DigitryError(f"{origin}: holds both {' and '.join(label_files)}; name the one to use")
    if label_files:
        where, source = f"{origin}/{prefix}{label_files[0]}", tree[label_files[0]]
        content = source if isinstance(source, bytes) else Path(source).read_bytes()
        return read_labelled(origin, where, read_rows(where, io.BytesIO(content)), tree, prefix)

    folders: dict[str, Tree] = {}
    for name, source in tree.items():
        top, slash, rest = name.partition("/")
        if slash:
            folders.setdefault(top, {})[rest] = source
    halves = {HALVES[name.lower()]: name for name in folders if name.lower() in HALVES}
    inner = [halves[half] for half in choose_parts(halves, part)]
    below = [name for files in folders.values() for name in files]
    wrapped = len(folders) == 1 and any("/" in name for name in below)  # As zipping a folder leaves it.
    if not inner and (wrapped or any(name.lower() in LABEL_FILES for name in below)):
        inner = list(folders)
    if inner:
        return join(origin, [read_tree(origin, folders[name], part, f"{prefix}{name}/") for name in inner])

    names = [f"{top}/{rest}" for top, files in folders.items() for rest in files if is_picture(rest)]
    if not names:
        problem = "has no labels" if tree else "holds no pictures"
        raise DigitryError(
            f"{origin}{'/' * bool(prefix)}{prefix}: {problem}; put each class in a folder of its own, "
            "or add a labels.csv with a file name and a label on each line"
        )
    labels = [unquote(name.partition("/")[0]) for name in names]
    return Dataset(origin, [prefix + name for name in names], labels, [tree[name] for name in names])


def read_labelled(origin: str, where: str, rows: Iterable[Row], tree: Tree, prefix: str = "") -> Dataset:
    """The pictures that the rows of the label file `where` name."""
    # A name may leave out its folders, or differ in case, so long as only one file fits.
    loosely: dict[str, list[str]] = {}
    for path in tree:
        for spelling in {_loose(path), _loose(posixpath.basename(path))}:
            loosely.setdefault(spelling, []).append(path)
    labels: dict[str, str] = {}
    for line, written, label in read_labels(where, rows):
        name = posixpath.normpath(written.replace("\\", "/"))
        fits = [name] if name in tree else loosely.get(_loose(name), [])
        if len(fits) != 1:
            problem = f"could be {' or '.join(fits[:2])}" if fits else "is not in the data set"
            raise DigitryError(
                f"{where}, line {line}: {written} {problem}; give its path from the label file"
            )
        if labels.setdefault(fits[0], label) != label:
            raise DigitryError(
                f"{where}, line {line}: {written} is labelled both {labels[fits[0]]!r} and {label!r}"
            )
    return Dataset(
        origin, [prefix + name for name in labels], list(labels.values()), [tree[name] for name in labels]
    )


def _loose(name: str) -> str:
    return " ".join(name.lower().split())


def class_folder(label: str, alphabet: list[str]) -> str:
    """A folder name for a class that is safe and distinct on every system. `read_tree` undoes it.

    Characters that paths cannot hold become %XX, as do capitals whose small letter is a class too.
    """
    twin = label != label.lower() and label.lower() in alphabet
    unsafe = [twin or char in '<>:"/\\|?*%. ' or not char.isprintable() for char in label]
    escapes = ("".join(f"%{byte:02X}" for byte in char.encode()) for char in label)
    return "".join(escape if bad else char for char, bad, escape in zip(label, unsafe, escapes, strict=True))
