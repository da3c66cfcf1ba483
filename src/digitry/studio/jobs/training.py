"""One run from start to end: train, save, measure, and keep its progress file up to date."""

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import filelock
import numpy as np

import digitry
from digitry.engine import History
from digitry.errors import DigitryError
from digitry.store.datasets import Dataset
from digitry.studio.jobs.runs import ALIVE, MODEL, PROGRESS, RUN, write_json

TEST_SAMPLES = 1000


def carry_out(folder: Path, stop: threading.Event) -> None:
    options = json.loads((folder / RUN).read_bytes())["options"]
    progress: dict[str, Any] = {"state": "running", "records": []}

    def report(**news: Any) -> None:
        progress.update(news)
        write_json(folder / PROGRESS, progress)

    def after_round(history: History) -> bool:
        with suppress(DigitryError):  # Windows will not replace a file that the server is reading.
            report(records=history.records, rounds=history.epochs)
        return stop.is_set()

    with filelock.FileLock(folder / ALIVE):
        try:
            model = digitry.train(**options, callbacks=[after_round])
            model.save(folder / MODEL)
            tests = list(_tests(model, options)) if isinstance(model, digitry.Classifier) else []
        except DigitryError as error:
            report(state="failed", error=str(error))
        except Exception as error:
            report(
                state="failed",
                error=f"training failed ({type(error).__name__}); the terminal has the details",
            )
            raise
        else:
            early = stop.is_set() and len(model.history) < model.history.epochs
            report(state="stopped" if early else "finished", tests=tests, aside=model.recipe.get("aside"))


def _tests(model: digitry.Classifier, options: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The model's score on new generated samples and, if it knows the digits, on real handwriting."""
    count, seed = TEST_SAMPLES, options["seed"] + 1
    pixels, labels = digitry.font_samples(
        count, options["alphabet"], options.get("fonts"), options["plain"], seed
    )
    glyphs = np.rint(pixels.reshape(count, 32, 32) * 255).astype(np.uint8)
    sets = {"generated": Dataset("generated", [""] * count, labels.tolist(), list(glyphs), normalised=True)}
    if set("0123456789") <= set(model.alphabet):
        sets["handwriting"] = digitry.load_dataset(None)
    for name, dataset in sets.items():
        result = digitry.evaluate(model, dataset, threads=1)
        yield {
            "name": name,
            "pictures": len(dataset),
            "accuracy": result.accuracy,
            "classes": model.alphabet,
            "confusions": [[true, read, times] for (true, read), times in result.confusions.items()],
        }
