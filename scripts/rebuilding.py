"""What the scripts that rebuild the shipped models share."""

import argparse
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2

import digitry
from digitry.engine import History
from digitry.synth.fonts.faces import list_fonts
from digitry.synth.fonts.vetting import find_fonts
from digitry.synth.lines import Faces
from digitry.teaching.reader import read_words

ROOT = Path(__file__).resolve().parents[1]
WEIGHTS = "src/digitry/store/weights"
EARLIER = "0b06ddb"
"""The commit whose weights the scripts start from."""
Run = tuple[Any, int, float]
"""What makes the samples, how many, and the learning rate."""


def earlier_model(name: str, folder: Path) -> Any:
    """A shipped model as it was at `EARLIER`, from the clone's history."""
    command = ["git", "show", f"{EARLIER}:{WEIGHTS}/{name}.safetensors"]
    file = folder / f"{name}-{EARLIER}.safetensors"
    file.write_bytes(subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout)
    return digitry.load(file)


def faces(folder: Path, office: int) -> Faces:
    """The fonts that install_fonts.py fetched. Those of documents count `office` times."""
    printed, usual, written = (find_fonts(sources=folder / group) for group in ("print", "office", "hand"))
    return Faces(
        printed + office * usual,
        written,
        list_fonts([folder / "scripts", folder / "office", folder / "hand"]),
    )


def word_lists(folder: Path) -> list[list[str]]:
    """English comes first."""
    return [read_words(file) for file in sorted((folder / "words").iterdir())]


def in_runs(teach: Callable[..., Any], model: Any, runs: Sequence[Run], checkpoint: Path) -> Any:
    """A model after a long run, then short drills of the kinds of sample that it learnt least well."""
    files = [checkpoint, *(checkpoint.with_suffix(f".{seed}.checkpoint") for seed in range(1, len(runs)))]
    for seed, (maker, samples, rate) in enumerate(runs):
        model = teach(maker, model, samples, rate, seed=seed, checkpoint=files[seed])
        if not model.recipe["finished"]:
            return model
    for file in files[1:]:
        file.unlink()
    return model


def show(history: History) -> None:
    record = history.records[-1]
    right = f"  right on generated samples {record['accuracy']:.1%}" if "accuracy" in record else ""
    print(
        f"{len(history)}/{history.epochs}  {record['seconds']:.0f} s  loss {record['loss']:.3f}{right}",
        flush=True,
    )


def rebuild(description: str | None, name: str, train: Callable[..., Any], samples: int) -> None:
    """Run `train(folder, samples, **options)`, and save its model as the shipped one of that `name`."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("fonts", type=Path, help="the folder that install_fonts.py filled")
    parser.add_argument("--output", "-o", type=Path, default=ROOT / WEIGHTS / f"{name}.safetensors")
    parser.add_argument("--samples", type=int, default=samples)
    parser.add_argument("--threads", type=int, default=1, help="the shipped weights took one")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)  # its threads only slow down pictures this small
    checkpoint = arguments.fonts / f"{name}.checkpoint"
    model = train(
        arguments.fonts, arguments.samples, threads=arguments.threads, callbacks=[show], checkpoint=checkpoint
    )
    if not model.recipe["finished"]:
        raise SystemExit(f"Stopped. Run it again to go on from {checkpoint}.")
    model.save(arguments.output)
    checkpoint.unlink()
    print(f"Wrote {arguments.output}")
