"""`digitry watch`."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import click

from digitry.cli.declaring import PATH, argument, command, flag, option
from digitry.cli.options import CSV, FORCE, JSON, SETTINGS, THREADS
from digitry.cli.reading_options import READING
from digitry.cli.results import chosen_format

WATCHING = "Watching"
_watching, _home = partial(option, group=WATCHING), partial(option, group="Home automation")


@command(
    argument(
        "source",
        "SOURCE",
        "A snapshot's, MJPEG or RTSP address, a USB camera's number, a video or a folder."
        " A camera's password can be in DIGITRY_CAMERA_PASSWORD.",
    ),
    _watching(
        "--every", "SECONDS", "Between readings. If not given: 1 for a camera, else every frame.", float
    ),
    _watching("--count", "N", "Stop after this many frames.", int),
    _watching("--timeout", "SECONDS", "How long a camera may take to send a picture.", float, default=15),
    _watching("--reference", "PICTURE", "The frame that the boxes were measured in, if not the first.", PATH),
    flag("--counter", "The value only rises.", group=WATCHING),
    _watching("--max-rate", "VALUE", "The most that a counter rises in an hour.", float),
    _watching("--output -o", "FILE", "Add to this .jsonl or .csv log, and go on from it.", PATH),
    _watching(
        "--keep", "N", "How many of the latest unsure frames to keep beside the log.", int, default=100
    ),
    _watching("--annotate", "FILE", "Draw the latest frame's reading in this picture.", PATH),
    READING,
    _home(
        "--mqtt",
        "URL",
        "Publish to mqtt://USER@HOST, or mqtts://. The password can be in DIGITRY_MQTT_PASSWORD.",
    ),
    _home("--mqtt-ca", "FILE", "The certificate that signed the broker's.", PATH),
    _home("--name", "TEXT", "The meter's name. Each needs its own.", default="meter"),
    _home("--unit", "TEXT", "Such as m³, L or kWh."),
    _home("--device-class", "CLASS", "Home Assistant's: water, gas, energy…"),
    JSON,
    CSV,
    THREADS,
    FORCE,
    SETTINGS,
)
def watch(source: str, output: Path | None, as_json: bool, as_csv: bool, **options: Any) -> None:
    """Read a meter or a display again and again, from a camera, a video or a folder."""
    from digitry.watching import run
    from digitry.watching.journal import HEADING, line_of

    observations = run.watch(source, output=output, format=chosen_format(json=as_json, csv=as_csv), **options)
    if as_csv and output is None:
        print(HEADING)
    status = 0
    with closing(observations):
        for observation in observations:
            status |= not observation.sure
            if output is None:
                print(line_of(observation, as_csv), flush=True)
    raise click.exceptions.Exit(status)
