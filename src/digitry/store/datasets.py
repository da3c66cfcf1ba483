"""Opening a data set in any of its forms."""

import itertools
import os
import struct
import tokenize
import zipfile
import zlib
from pathlib import Path

from digitry.errors import DigitryError
from digitry.store import arrays, tables, trees
from digitry.store.arrays import from_arrays, write_pack
from digitry.store.dataset import Dataset, Part

__all__ = ["Dataset", "Part", "from_arrays", "load_dataset", "write_pack"]

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
# What the standard library and NumPy raise on damaged or encrypted archives and arrays.
ARCHIVE_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, struct.error, tokenize.TokenError, SyntaxError),
    *(OSError, EOFError, ValueError, KeyError, TypeError, RuntimeError, OverflowError, MemoryError),
)


def load_dataset(source: str | os.PathLike[str] | Dataset | None = None, part: Part | None = None) -> Dataset:
    """Open class folders, a folder or zip with a label file, an .npz or pack, IDX files, or a pixel CSV.

    With no source, gives the handwritten digits that scikit-learn carries. Where a set comes in a
    training and a test half, `part` picks one; otherwise it is ignored.
    """
    if isinstance(source, Dataset):
        return source
    if source is None:
        from sklearn.datasets import load_digits

        digits = load_digits()
        return from_arrays("scikit-learn's digits", digits.images, digits.target)
    if source == "":  # Path would take it for the current folder.
        raise DigitryError("the data set's name is empty, and there is no such file or folder")
    try:
        return _open(Path(source), part)
    except DigitryError:
        raise
    except ARCHIVE_ERRORS as error:
        reason = getattr(error, "strerror", None)
        problem = f"cannot be opened: {reason}" if reason else f"cannot be read as a data set: {error}"
        raise DigitryError(f"{source}: {problem}") from error


def _open(path: Path, part: Part | None) -> Dataset:
    if not path.exists():
        raise DigitryError(f"{path}: no such file or folder")
    if path.is_dir():
        if arrays.idx_files(path):
            return arrays.read_idx_folder(path, part)
        return trees.read_tree(str(path), trees.folder_tree(path), part)
    if arrays.IDX_NAME.search(path.name):
        return arrays.read_idx_pair(path)
    if path.name.lower().removesuffix(".gz").endswith(TABLE_SUFFIXES):
        return _open_table(path)
    if path.suffix.lower() in (".zip", ".npz") or zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _check_zip(path, archive.infolist())
            if archive.namelist() and all(name.endswith(".npy") for name in archive.namelist()):
                return arrays.read_npz(path, archive, part)
            return trees.read_tree(str(path), trees.zip_tree(archive), part)
    raise DigitryError(
        f"{path}: is not a data set; give class folders, a folder or zip with labels.csv, "
        "an .npz, an IDX file, or a CSV of class-then-pixels"
    )


def _check_zip(path: Path, members: list[zipfile.ZipInfo]) -> None:
    arrays.check_unpacked_size(str(path), sum(member.file_size for member in members))
    # Python unpacks the other methods without limit, whatever size the header gives.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise DigitryError(f"{path}: is compressed by an unusual method; unzip it, and name the folder")


def _open_table(path: Path) -> Dataset:
    with arrays.open_binary(path) as file:
        rows = tables.read_rows(str(path), file)
        head = list(itertools.islice(rows, tables.HEAD_LINES))
        if tables.names_pictures(head):
            tree = trees.folder_tree(path.parent)
            return trees.read_labelled(str(path), str(path), itertools.chain(head, rows), tree)
        return tables.read_pixel_rows(str(path), itertools.chain(head, rows))
