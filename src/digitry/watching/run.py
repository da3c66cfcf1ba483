"""`watch`: a source, an observer, and the places that observations go to."""

import io
import os
from collections.abc import Generator
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from digitry.batch.annotations import FORMATS
from digitry.checks import NONE, check, one_of, whole, within
from digitry.errors import DigitryError
from digitry.files import check_output, write_file
from digitry.imaging.colour import load_rgb
from digitry.imaging.load import Picture
from digitry.reading.meter import Dials, checked_dials, checked_scale, cut
from digitry.reading.reader import Reader, resolve_reader
from digitry.reading.resolving import ModelName
from digitry.watching.counter import Counter
from digitry.watching.discovery import Sensor
from digitry.watching.journal import Journal
from digitry.watching.observer import Observer
from digitry.watching.results import Observation
from digitry.watching.sources import Source, open_source

PathName = str | os.PathLike[str]
KEEP, TIMEOUT = 100, 15.0
LONGEST_WAIT = 1_000_000
"""In seconds."""


def watch(
    source: Source,
    *,
    every: float | None = None,
    count: int | None = None,
    timeout: float = TIMEOUT,
    reference: Picture | None = None,
    dial: Dials = None,
    scale: float = 1,
    counter: bool = False,
    max_rate: float | None = None,
    output: PathName | None = None,
    format: str | None = None,
    keep: int = KEEP,
    annotate: PathName | None = None,
    force: bool = False,
    mqtt: str | None = None,
    mqtt_ca: PathName | None = None,
    name: str = "meter",
    unit: str | None = None,
    device_class: str | None = None,
    model: ModelName | Reader = "numbers",
    **options: Any,
) -> Generator[Observation, None, None]:
    """Read a display again and again, and yield an `Observation` for each frame. `options` are `read`'s.

    `source` is the address of a snapshot, an MJPEG or an RTSP stream; a USB camera's number; a video; a
    folder or a picture to follow; or any pictures, each alone or as `(time, picture)`. A frame is read
    `every` so many seconds, until there are `count`. A camera has `timeout` seconds to send each.

    Frames are aligned to the picture `reference`, or else to the first that reads well. A `counter` only
    rises, by at most `max_rate` an hour. `scale` multiplies the value.

    `output` is a log, `"json"` or `"csv"` by `format` or by its name, from which the next run goes on unless
    `force` is set. The references and the latest `keep` unsure frames are kept beside it. `annotate` is a
    picture of the latest frame with its reading. `mqtt` is a broker to publish to, as the sensor `name`.
    """
    check("every", every, NONE | within(0, LONGEST_WAIT))
    check("timeout", timeout, NONE | within(0.001, LONGEST_WAIT))
    check("max_rate", max_rate, NONE | within(0, 1e30))
    check("count", count, NONE | whole(0, 2**62))
    check("keep", keep, NONE | whole(0))
    if max_rate is not None and not counter:
        raise DigitryError("a maximum rate bounds a counter; add --counter")
    reader, dials, factor = resolve_reader(model), checked_dials(dial), checked_scale(scale)
    reader.read_many([], **options)  # A faulty option is refused now, and not at the first frame.
    journal = None if output is None else Journal(Path(output), _is_csv(output, format), force, keep)
    folder = journal.folder if journal else None
    drawing = (
        None
        if annotate is None
        else _drawing(Path(annotate), force or bool(folder and folder.exists()), source)
    )
    start = open_source(source, every, timeout, folder, options.get("threads"))
    observer = Observer(reader, dials, factor, counter, folder, options)
    if reference is not None:
        observer.view.begin(load_rgb(reference))
    publisher = None
    if mqtt is not None:
        from digitry.watching.mqtt import Publisher

        publisher = Publisher(mqtt, Sensor.of(name, unit, device_class, counter), mqtt_ca)

    def observations() -> Generator[Observation, None, None]:
        with ExitStack() as stack:
            # The log's lock comes first, or a second watch would tell the broker that the first is offline.
            if journal:
                stack.enter_context(journal)
            if publisher:
                stack.enter_context(publisher)
            observer.view.restore(given=reference is not None, afresh=force)
            if counter:
                observer.counter = Counter(max_rate, journal.last_count() if journal else None)
            frames = stack.enter_context(closing(start(journal.last_frame() if journal else None)))
            for frame in islice(frames, count):
                observation, picture = observer.observe(frame), frame.picture
                if journal:
                    journal.write(observation)
                if publisher:
                    publisher.publish(observation)
                if journal and not observation.sure and isinstance(picture, np.ndarray):
                    journal.keep(frame.time, picture)
                if drawing and isinstance(picture, np.ndarray):
                    _draw(
                        drawing, cut(picture, observer.matrix, 0, 0, *observer.view.shape[::-1]), observation
                    )
                del frame, picture
                yield observation

    return observations()


def _is_csv(output: PathName, format: str | None) -> bool:
    check("format", format, NONE | one_of("json", "csv"))
    return format == "csv" if format else Path(output).suffix.lower() == ".csv"


def _drawing(path: Path, force: bool, source: Source) -> Path:
    if path.suffix.lower() not in FORMATS:
        raise DigitryError(f"{path}: the name must end in one of {', '.join(FORMATS)}")
    if isinstance(source, str | os.PathLike) and path.resolve().is_relative_to(os.path.realpath(source)):
        raise DigitryError(f"{path}: would be read as a frame; give --annotate another place")
    check_output(path, force)
    return path


def _draw(path: Path, upright: np.ndarray, observation: Observation) -> None:
    from digitry.plots.annotation import annotate

    content = io.BytesIO()
    annotate(upright, observation.reading).save(content, FORMATS[path.suffix.lower()])
    write_file(path, content.getvalue())
