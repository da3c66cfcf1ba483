"""`digitry watch`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from digitry.cli import options
from digitry.cli.reading_options import with_reading_options
from digitry.cli.results import chosen_format

WATCHING, HOME = "Watching", "Home automation"


def _option(metavar: str, help: str, panel: str = WATCHING, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel)


@with_reading_options
def watch(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A snapshot's, MJPEG or RTSP address, a USB camera's number, a video or a folder."
            " A camera's password can be in DIGITRY_CAMERA_PASSWORD.",
        ),
    ],
    every: Annotated[
        float | None, _option("SECONDS", "Between readings. If not given: 1 for a camera, else every frame.")
    ] = None,
    count: Annotated[int | None, _option("N", "Stop after this many frames.")] = None,
    timeout: Annotated[float, _option("SECONDS", "How long a camera may take to send a picture.")] = 15,
    reference: Annotated[
        Path | None, _option("PICTURE", "The frame that the boxes were measured in, if not the first.")
    ] = None,
    counter: Annotated[
        bool, typer.Option("--counter", help="The value only rises.", rich_help_panel=WATCHING)
    ] = False,
    max_rate: Annotated[float | None, _option("VALUE", "The most that a counter rises in an hour.")] = None,
    output: Annotated[
        Path | None,
        _option("FILE", "Add to this .jsonl or .csv log, and go on from it.", WATCHING, "--output", "-o"),
    ] = None,
    keep: Annotated[int, _option("N", "How many of the latest unsure frames to keep beside the log.")] = 100,
    annotate: Annotated[
        Path | None, _option("FILE", "Draw the latest frame's reading in this picture.")
    ] = None,
    *,
    mqtt: Annotated[
        str | None,
        _option(
            "URL",
            "Publish to mqtt://USER@HOST, or mqtts://. The password can be in DIGITRY_MQTT_PASSWORD.",
            HOME,
        ),
    ] = None,
    mqtt_ca: Annotated[
        Path | None, _option("FILE", "The certificate that signed the broker's.", HOME)
    ] = None,
    name: Annotated[str, _option("TEXT", "The meter's name. Each needs its own.", HOME)] = "meter",
    unit: Annotated[str | None, _option("TEXT", "Such as m³, L or kWh.", HOME)] = None,
    device_class: Annotated[
        str | None, _option("CLASS", "Home Assistant's: water, gas, energy…", HOME)
    ] = None,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
    threads: options.Threads = None,
    force: options.Force = False,
    settings: options.Settings = None,
    **reading: Any,
) -> None:
    """Read a meter or a display again and again, from a camera, a video or a folder."""
    from digitry.watching import run
    from digitry.watching.journal import HEADING, line_of

    observations = run.watch(
        source,
        every=every,
        count=count,
        timeout=timeout,
        reference=reference,
        counter=counter,
        max_rate=max_rate,
        output=output,
        format=chosen_format(json=as_json, csv=as_csv),
        keep=keep,
        annotate=annotate,
        force=force,
        mqtt=mqtt,
        mqtt_ca=mqtt_ca,
        name=name,
        unit=unit,
        device_class=device_class,
        threads=threads,
        **reading,
    )
    if as_csv and output is None:
        print(HEADING)
    status = 0
    with closing(observations):
        for observation in observations:
            status |= not observation.sure
            if output is None:
                print(line_of(observation, as_csv), flush=True)
    raise typer.Exit(status)
