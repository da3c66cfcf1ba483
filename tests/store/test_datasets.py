import csv
import gzip
import io
import shutil
import struct
import zipfile

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from PIL import Image

from digitry.errors import DigitryError
from digitry.store import arrays, tables
from digitry.store.datasets import load_dataset, write_pack
from digitry.store.trees import class_folder

PIXELS = (np.arange(3 * 16).reshape(3, 4, 4) * 5).astype(np.uint8)
LABELS = np.uint8([7, 0, 3])


def make_files(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(PIXELS[0]).save(root / name, "PNG")


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def assert_is_the_sample(dataset):
    assert dataset.labels == ["7", "0", "3"]
    assert np.array_equal(list(dataset.pictures()), PIXELS)


@pytest.mark.parametrize("zipped", [False, True])
def test_class_folders_keep_leading_zeros_and_pass_over_stray_files(tmp_path, zipped):
    root = tmp_path / "set"
    make_files(
        root, "07/a10.png", "07/a9.PNG", "७/deep/b.png", "preview.png", ".git/c.png", "__MACOSX/07/d.png"
    )
    for stray in ".DS_Store", "07/Thumbs.db", "07/._a9.PNG", "07/desktop.ini", "README.txt":
        (root / stray).write_bytes(b"junk")
    dataset = load_dataset(shutil.make_archive(root, "zip", tmp_path, "set") if zipped else root)
    assert dataset.labels == ["07", "07", "७"]
    assert [name.removeprefix("set/") for name in dataset.names] == [
        "07/a9.PNG",
        "07/a10.png",
        "७/deep/b.png",
    ]
    assert np.array_equal(dataset.picture(2), PIXELS[0])


def test_any_character_can_name_a_class_folder(tmp_path):
    alphabet = [*'./\\:%aA"* ', "%41", "é"]
    folders = [class_folder(label, alphabet) for label in alphabet]
    assert len({folder.lower() for folder in folders}) == len(alphabet)
    make_files(tmp_path, *(f"{folder}/0.png" for folder in folders))
    assert load_dataset(tmp_path).classes == sorted(alphabet)


def test_train_and_test_folders_are_halves_and_not_classes(tmp_path):
    make_files(tmp_path, "training/1/a.png", "testing/2/a.png")
    assert [load_dataset(tmp_path, part).labels for part in ("train", "test", None)] == [
        ["1"],
        ["2"],
        ["1", "2"],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "a.png\t007\nsub/b c.png\t1,5\n",
        'file,label\r\na.png,007\r\nsub\\b c.png,"1,5"',
        "\ufeffMy meters\n\nFile;Text;\n./a.png ; 007;\n;;\nB C.PNG;1,5;\n",
        'sep=,\n,label,note,image\n0,007,ok,a.png\n# checked\n1,"1,5",,sub/b\u00a0c.png\n',
        "007\ta.png\r1,5\tsub/b c.png\r007\ta.png\r",
    ],
)
@pytest.mark.parametrize("form", ["folder", "zip", "file"])
def test_a_label_file_is_read_however_it_was_saved(tmp_path, text, form):
    root = tmp_path / "set"
    make_files(root, "a.png", "sub/b c.png", "unlabelled.png")
    (root / "labels.csv").write_bytes(text.encode())
    source = {"folder": root, "zip": shutil.make_archive(root, "zip", root), "file": root / "labels.csv"}[
        form
    ]
    dataset = load_dataset(source)
    assert (dataset.names, dataset.labels) == (["a.png", "sub/b c.png"], ["007", "1,5"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a.png,1\nlost.png,2\n", "line 2: lost.png is not in the data set"),
        (b"a.png,1\n../outside.png,2\n", "line 2: ../outside.png is not in the data set"),
        (b"a.png,1\na.png,2\n", "labelled both '1' and '2'"),
        (b"file,label\na.png,1\nb.png,7,20\n", "line 3: .*put quotes"),
        (b'a.png,"1\nb.png,2\n', "close its quote"),
        (b"a.png,1\nTotal,1\n", "line 2: expected a picture's file name"),
        (b"a.png\nb.png\n", "has no labels"),
        (b"", "names no pictures"),
        ("a.png,1\n".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_doubtful_label_file_is_refused_with_the_cause(tmp_path, content, cause):
    make_files(tmp_path, "set/a.png", "set/b.png", "outside.png")
    (tmp_path / "set" / "labels.csv").write_bytes(content)
    with pytest.raises(DigitryError, match=cause):
        load_dataset(tmp_path / "set")


@pytest.mark.parametrize(
    "members",
    [
        {"images": PIXELS, "labels": LABELS},
        {"X": PIXELS.reshape(3, 16) / 255, "y": LABELS.astype(float)},
        {"x_test": PIXELS[..., None], "y_test": np.eye(10)[LABELS]},
        {"data": PIXELS.astype(">i4"), "target": LABELS.astype("S1")},
    ],
)
def test_an_npz_is_read_under_the_usual_names(tmp_path, members):
    np.savez(tmp_path / "set.npz", **members)
    assert_is_the_sample(load_dataset(tmp_path / "set.npz", "train"))


def test_an_npz_in_halves_gives_the_part_asked_for(tmp_path):
    np.savez(
        tmp_path / "set.npz", x_train=PIXELS[:2], y_train=LABELS[:2], x_test=PIXELS[2:], y_test=LABELS[2:]
    )
    assert load_dataset(tmp_path / "set.npz", "test").labels == ["3"]
    assert_is_the_sample(load_dataset(tmp_path / "set.npz"))


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"images": PIXELS, "labels": LABELS[:2]}, "a label for each picture"),
        ({"images": PIXELS, "labels": LABELS.astype(object)}, "allow_pickle"),
        ({"images": PIXELS, "labels": [1, np.nan, 2]}, "NaN"),
        ({"stuff": PIXELS}, "holds stuff; it needs images and labels"),
        ({"digitry_pack": 2}, "upgrade digitry"),
    ],
)
def test_a_wrong_npz_is_refused_with_the_cause(tmp_path, members, cause):
    np.savez(tmp_path / "set.npz", **members)
    with pytest.raises(DigitryError, match=cause):
        load_dataset(tmp_path / "set.npz")


def test_an_archive_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "MAX_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "set.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("7/a.png", bytes(2000))
    with pytest.raises(DigitryError, match="over the limit"):
        load_dataset(tmp_path / "set.zip")


def test_an_idx_pair_is_found_from_either_file_or_their_folder(tmp_path):
    (tmp_path / "t10k-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(PIXELS)))
    with pytest.raises(DigitryError, match="its labels file"):
        load_dataset(tmp_path)
    (tmp_path / "t10k-labels.idx1-ubyte").write_bytes(idx(LABELS))
    for source in tmp_path, *tmp_path.iterdir():
        assert_is_the_sample(load_dataset(source))


@pytest.mark.parametrize("style", ["bare", "headed", "semicolons", "savetxt", "pandas", "shuffled", "gzip"])
def test_a_pixel_table_is_read_however_it_was_saved(tmp_path, style):
    rows = [
        [str(cell) for cell in (label, *pixels.flat)] for label, pixels in zip(LABELS, PIXELS, strict=True)
    ]
    heading = ["label", *(f"pixel{n}" for n in range(16))]
    rows = {
        "headed": [["Scans of May"], [], heading, *rows],
        "semicolons": [
            [row[0], *(f"{int(cell) / 255:.4f}".replace(".", ",") for cell in row[1:])] for row in rows
        ],
        "savetxt": [[f"{int(cell):.18e}" for cell in row] for row in rows],
        "pandas": [
            ["", *map(str, range(16)), "target"],
            *([str(n), *row[1:], row[0]] for n, row in enumerate(rows)),
        ],
        "shuffled": [[*row[::-1], "note"] for row in [heading, *rows]],
    }.get(style, rows)
    content = "\r\n".join((";" if style == "semicolons" else ",").join(row) for row in rows).encode()
    path = tmp_path / ("set.csv.gz" if style == "gzip" else "set.csv")
    path.write_bytes(gzip.compress(content) if style == "gzip" else content)
    assert_is_the_sample(load_dataset(path))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,0,0,0", "line 2: has 4 values"),
        ("2,0,n/a,0,0", "line 2: the pixel 'n/a'"),
        ("2,0,nan,0,0", "line 2: the pixel 'nan'"),
        ("Total,9,9,9,9", "line 2: 'Total' is not a class"),
    ],
)
def test_a_bad_row_of_pixels_is_named(tmp_path, row, cause):
    (tmp_path / "set.csv").write_text(f"01,0,255,0,9\n{row}\n")
    with pytest.raises(DigitryError, match=cause):
        load_dataset(tmp_path / "set.csv")


def test_a_pack_holds_the_glyphs_labels_and_names_of_its_source(class_folders, tmp_path):
    (class_folders / "7").rename(class_folders / "007")
    source = load_dataset(class_folders)
    write_pack(tmp_path / "digits.pack", source)
    pack = load_dataset(tmp_path / "digits.pack")
    assert (pack.labels, pack.names) == (source.labels, source.names)
    assert "007" in pack.labels
    np.testing.assert_allclose(pack.subset([3, 1]).glyphs(), source.glyphs()[[3, 1]], atol=0.51 / 255)
    write_pack(tmp_path / "again", pack)
    assert (tmp_path / "again").read_bytes() == (tmp_path / "digits.pack").read_bytes()


def test_what_is_no_data_set_is_refused_with_advice(tmp_path):
    with pytest.raises(DigitryError, match="holds no pictures"):
        load_dataset(tmp_path)
    make_files(tmp_path, "a.png")
    for source, cause in (tmp_path, "has no labels"), (tmp_path / "a.png", "not a data set"), ("", "no such"):
        with pytest.raises(DigitryError, match=cause):
            load_dataset(source)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    root = tmp_path_factory.mktemp("fuzz")
    make_files(root, "files/a.png", "files/b.png")
    (root / "files/labels.csv").write_text('file,label\na.png,"1,5"\nb.png,2\n')
    shutil.make_archive(root / "set", "zip", root / "files")
    (root / "a-images-idx3-ubyte").write_bytes(idx(PIXELS))
    (root / "a-labels-idx1-ubyte").write_bytes(idx(LABELS))
    (root / "pixels.csv").write_text("label,p1,p2,p3,p4\n1,0,0.5,1,0\n2,1,1,0,0\n")
    np.savez(root / "set.npz", images=PIXELS, labels=LABELS)
    names = "files/labels.csv set.zip a-images-idx3-ubyte a-labels-idx1-ubyte pixels.csv set.npz"
    return [root / name for name in names.split()]


@settings(max_examples=400)
@given(
    st.integers(0, 5), st.lists(st.tuples(st.integers(0, 999), st.binary(max_size=2)), min_size=1, max_size=3)
)
def test_a_corrupted_data_set_opens_or_gives_a_clear_error(samples, which, changes):
    path = samples[which]
    whole = path.read_bytes()
    content = bytearray(whole)
    for place, replacement in changes:
        content[place % len(whole) : place % len(whole) + 1] = replacement
    path.write_bytes(content)
    try:
        dataset = load_dataset(path)
        assert len(list(dataset.pictures())) == len(dataset.labels) > 0
    except DigitryError as error:
        assert str(path.parent) in str(error)
    finally:
        path.write_bytes(whole)


def test_folders_with_label_files_of_their_own_are_joined_and_not_taken_for_classes(tmp_path):
    make_files(tmp_path, "may/a.png", "june/a.png")
    for month, label in ("may", "5"), ("june", "6"):
        (tmp_path / month / "labels.csv").write_text(f"a.png,{label}")
    dataset = load_dataset(tmp_path)
    assert (dataset.names, dataset.labels) == (["june/a.png", "may/a.png"], ["6", "5"])


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("a.png;−7,2\nb.png;1\u202f200\n", ["-7,2", "1 200"]),
        ("a.png,−\nb.png,３\n", ["−", "３"]),
        (",file,kWh\n0,a.png,007\n1,b.png,12\n", ["007", "12"]),
        ("Reading\na.png,007\nb.png,12\n", ["007", "12"]),
    ],
)
def test_labels_are_what_a_reader_would_give(tmp_path, text, labels):
    make_files(tmp_path, "a.png", "b.png")
    (tmp_path / "labels.csv").write_bytes(text.encode())
    assert load_dataset(tmp_path).labels == labels


def test_another_column_never_stands_in_for_empty_labels(tmp_path):
    make_files(tmp_path, "a.png", "b.png")
    (tmp_path / "labels.csv").write_text("id,file,label\n1,a.png,\n2,b.png,\n")
    with pytest.raises(DigitryError, match="its column 'label' is empty"):
        load_dataset(tmp_path)


def npy(descr, shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": descr, "fortran_order": False, "shape": shape})
    return file.getvalue()


@pytest.mark.parametrize(
    ("members", "method", "cause"),
    [
        ({"digitry_pack.npy": npy("|u1", (10**11, 0))}, zipfile.ZIP_STORED, "is empty"),
        ({"x.npy": npy("|u1", (10**9, 10**6)), "y.npy": b""}, zipfile.ZIP_STORED, "cannot be read"),
        ({"7/a.png": bytes(100)}, zipfile.ZIP_BZIP2, "unzip it"),
    ],
)
def test_a_small_archive_cannot_ask_for_unlimited_memory(tmp_path, members, method, cause):
    with zipfile.ZipFile(tmp_path / "set.zip", "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with pytest.raises(DigitryError, match=cause):
        load_dataset(tmp_path / "set.zip")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a-images-idx3-ubyte", struct.pack(">HBB3I", 0, 8, 3, 4 * 10**9, 1, 1), "100 pictures"),
        ("set.csv", b"1,0,0,0,9\n" * 200, "100 pictures"),
        ("set.csv", b"a.png,1\n" * 200, "100 pictures"),
        ("set.csv", (b"a.png," + b"1" * 500 + b"\n") * 20, "5,000 characters"),
        ("set.csv", b"1,0,0,0,9\n" * 60 + b'"\n",' * 500, "line 61: the row is over"),
    ],
    ids=["idx", "pixels", "many labels", "long labels", "endless row"],
)
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr(arrays, "MAX_PICTURES", 100)
    monkeypatch.setattr(tables, "MAX_ROW", 1000)
    monkeypatch.setattr(tables, "MAX_LABEL_FILE", 5000)
    (tmp_path / "a-labels-idx1-ubyte").touch()
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DigitryError, match=cause):
        load_dataset(tmp_path / name)


@settings(max_examples=150)
@given(
    st.lists(st.text('07.,;|-"# x७', max_size=5).map(str.strip).filter(bool), min_size=2, max_size=2),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_any_labels_come_back_as_a_spreadsheet_wrote_them(labels, delimiter, ending, headed):
    assume(headed or ";" not in labels[0])  # With a semicolon in every line, that may be the delimiter.
    rows = [["file", "label"]] * headed + [["a.png", labels[0]], ["b.png", labels[1]]]
    csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator=ending).writerows(rows)
    found = tables.read_labels("labels", tables.read_rows("labels", io.BytesIO(text.getvalue().encode())))
    assert [(name, label) for _, name, label in found] == [("a.png", labels[0]), ("b.png", labels[1])]
