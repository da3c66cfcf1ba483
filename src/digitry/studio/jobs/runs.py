"""The studio's models: training runs, uploaded files, and the shipped ones.

A run is a folder. The server writes its `run.json` once. The training process writes `progress.json` after
every round and `model.safetensors` at the end, and holds `alive.lock` for as long as it lives.
"""

import hashlib
import json
import logging
import re
import secrets
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import filelock

from digitry.errors import DigitryError
from digitry.files import write_file
from digitry.reading.classifier import Classifier
from digitry.reading.reader import NumberReader
from digitry.reading.resolving import resolve
from digitry.store.model_file import model_path
from digitry.studio import limits
from digitry.studio.jobs.readers import opened
from digitry.studio.refusals import Refusal

logger = logging.getLogger("digitry")

Model = TypeVar("Model")
RUN, PROGRESS, MODEL, ALIVE = "run.json", "progress.json", "model.safetensors", "alive.lock"
SHIPPED: dict[type, str] = {NumberReader: "numbers", Classifier: "digits"}
KINDS: dict[type, str] = {NumberReader: "reader", Classifier: "classifier"}
SECONDS_TO_SAVE = 60
WINDOWS_FLAGS = sum(
    getattr(subprocess, name, 0) for name in ("BELOW_NORMAL_PRIORITY_CLASS", "CREATE_NEW_PROCESS_GROUP")
)


def write_json(path: Path, content: Any) -> None:
    write_file(path, json.dumps(content).encode())


class Runs:
    def __init__(self, folder: Path) -> None:
        self.folder, self.defaults = folder, dict(SHIPPED)
        folder.mkdir(exist_ok=True)
        self._lock = threading.RLock()
        self._training: tuple[str, subprocess.Popen[bytes]] | None = None

    def all(self) -> list[dict[str, Any]]:
        """Every run, the newest first."""
        runs = []
        for folder in self.folder.iterdir():
            with suppress(Refusal):  # A stray file, or a run that has just been deleted.
                runs.append(self.get(folder.name))
        return sorted(runs, key=lambda run: -run["created"])

    def get(self, name: str) -> dict[str, Any]:
        """A run with its progress. Its state is running, stopping, finished, stopped or failed."""
        folder = self._folder(name)
        # Asked first: a process that ends between the two questions has then left its last word.
        ours = self._running() == name
        alive = ours or _is_held(folder / ALIVE)
        try:
            run = json.loads((folder / RUN).read_bytes()) | json.loads((folder / PROGRESS).read_bytes())
        except (OSError, ValueError):
            raise Refusal(404, f"model {name!r}: its record is missing or damaged") from None
        if run["state"] == "running" and not alive:
            run |= {"state": "failed", "error": "the training process was ended before it could save a model"}
        elif run["state"] == "running" and not (ours and self._is_wanted()):
            run["state"] = "stopping"
        return run | {"id": name, "ready": (folder / MODEL).exists()}

    def start(self, kind: str, title: str, options: dict[str, Any], **notes: Any) -> dict[str, Any]:
        """Call `digitry.train(**options)` in a process of low priority."""
        with self._lock:
            if self._training and self._running():
                if self.get(self._training[0])["state"] in ("running", "stopping"):
                    raise Refusal(409, "a run is training already; stop it, or wait for it to finish")
                self._training[1].wait()
            self._check_room()
            counts = (re.fullmatch(rf"{title} (\d+)", run["name"]) for run in self.all())
            number = 1 + max((int(count[1]) for count in counts if count), default=0)
            folder = self.folder / secrets.token_hex(4)
            folder.mkdir()
            self._record(folder, "running", name=f"{title} {number}", kind=kind, options=options, **notes)
            process = subprocess.Popen(
                # -P keeps files of the working folder from standing in for modules.
                [sys.executable, "-P", "-m", "digitry.studio.jobs.trainee", folder],
                stdin=subprocess.PIPE,
                process_group=0,  # Ctrl-C is for the server to deal with.
                creationflags=WINDOWS_FLAGS,
            )
            self._training = folder.name, process
            return self.get(folder.name)

    def stop(self, name: str) -> dict[str, Any]:
        """Let the run finish its round, and keep what it has learnt."""
        with self._lock:
            if self._training and self._training[0] == name and self._training[1].stdin:
                self._training[1].stdin.close()
            return self.get(name)

    def delete(self, name: str) -> None:
        with self._lock:
            folder = self._folder(name)
            if name in self.defaults.values():
                raise Refusal(409, "the studio was started with this model as its --model, and needs it")
            if self._training and self._training[0] == name:
                self.stop(name)
                self._training[1].kill()
                self._training[1].wait()
                self._training = None
            shutil.rmtree(folder)

    def add(self, content: bytes, title: str) -> dict[str, Any]:
        """Keep a model file. The same file always gets the same id."""
        with self._lock:
            folder = self.folder / hashlib.sha256(content).hexdigest()[:8]
            if not (folder / RUN).exists():
                self._check_room()
                folder.mkdir(exist_ok=True)
                try:
                    write_file(folder / MODEL, content)
                    model: Classifier | NumberReader = resolve(folder / MODEL, *KINDS)
                except DigitryError as error:
                    shutil.rmtree(folder)
                    raise DigitryError(str(error).replace(str(folder / MODEL), title)) from error
                options = {"alphabet": "".join(model.alphabet)}
                self._record(
                    folder, "finished", name=title, kind=KINDS[type(model)], options=options, loaded=True
                )
            return self.get(folder.name)

    def prefer(self, file: Path) -> None:
        """Use this model wherever a request names none."""
        model: Classifier | NumberReader = resolve(file, *KINDS)
        self.defaults[type(model)] = self.add(file.read_bytes(), file.name)["id"]

    def file(self, name: str) -> Path:
        if name in SHIPPED.values():
            return model_path(name)
        if not (file := self._folder(name) / MODEL).exists():
            raise Refusal(409, f"model {name!r}: its run has not saved a model")
        return file

    def source(self, name: str | None, kind: type) -> str | Path:
        """What `digitry.load` takes for the model with this id, or else for the default one of a kind."""
        name = name or self.defaults[kind]
        return name if name in SHIPPED.values() else self.file(name)

    def model(self, name: str | None, *kinds: type[Model]) -> Model:
        return resolve(opened(self.source(name, kinds[0])), *kinds)

    def close(self) -> None:
        """Stop the run that is training, and give it time to save."""
        with self._lock:
            if self._training and self._running():
                logger.info("Keeping what the run has learnt so far…")
                self.stop(self._training[0])
                with suppress(subprocess.TimeoutExpired):  # It needs no server to finish.
                    self._training[1].wait(SECONDS_TO_SAVE)
            self._training = None

    def _folder(self, name: str) -> Path:
        if not (re.fullmatch("[0-9a-f]{8}", name) and (self.folder / name / RUN).exists()):
            raise Refusal(404, f"model {name!r}: there is none with this id; GET /api/models lists them")
        return self.folder / name

    def _record(self, folder: Path, state: str, **run: Any) -> None:
        write_json(folder / PROGRESS, {"state": state, "records": []})
        write_json(folder / RUN, {"created": time.time(), **run})

    def _check_room(self) -> None:
        if len(self.all()) >= limits.RUNS:
            raise Refusal(409, f"the studio keeps up to {limits.RUNS} runs; delete some")

    def _running(self) -> str | None:
        training = self._training
        return training[0] if training and training[1].poll() is None else None

    def _is_wanted(self) -> bool:
        training = self._training
        return bool(training and training[1].stdin and not training[1].stdin.closed)


def _is_held(file: Path) -> bool:
    """Whether a process of an earlier server is still at work."""
    try:
        if file.exists():
            with filelock.FileLock(file, blocking=False):
                pass
    except filelock.Timeout:
        return True
    return False
