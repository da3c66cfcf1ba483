"""Calls from Python and over HTTP, with the models loaded."""

import http.client
import io
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from urllib.parse import urlencode

import cv2
import numpy as np
from PIL import Image

import digitry
from benchmarks.common import CORES, PaddleOCR
from benchmarks.speed.inputs import METER, Inputs
from benchmarks.speed.jobs import Job, timed
from benchmarks.speed.report import timings
from benchmarks.studio import HOST, started
from digitry.batch.workbook import workbook_bytes
from digitry.imaging.load import load_image
from digitry.reading.export import export
from digitry.synth.dials import meter
from digitry.synth.fonts.faces import matplotlib_fonts

MEGAPIXELS, AS_DRAWN = (0.12, 1.2, 12), ("as drawn",)


@timings("Decoding")
def decoding(inputs: Inputs) -> Iterator[Job]:
    """`load_image` decodes the colours and then makes the greys, to keep ink that differs from its paper
    only in hue."""
    for form in "JPEG", "PNG":
        content = cache(partial(inputs.sized, "bill", form=form))

        def ours(size: float, content=content) -> float:
            return timed(partial(load_image, content(size)))

        def opencv(size: float, content=content) -> float:
            return timed(partial(cv2.imdecode, np.frombuffer(content(size), np.uint8), cv2.IMREAD_GRAYSCALE))

        def pillow(size: float, content=content) -> float:
            return timed(lambda: Image.open(io.BytesIO(content(size))).load())

        peers = {"OpenCV to grey": opencv, "Pillow to colours": pillow}
        yield Job(f"Decoding a {form}", "MP", MEGAPIXELS, ours, peers)


@timings("The shipped networks", peers=["onnxruntime"])
def forward(inputs: Inputs) -> Iterator[Job]:
    """ONNX Runtime runs the exported network, at its best count of threads and size of batch. Each side keeps
    the best of three turns."""
    import onnxruntime

    for name, width, sizes in (("digits", 32, (1, 200, 2000)), ("numbers", 112, (1, 50, 500))):
        network, file = digitry.load(name).network, inputs.scratch / f"{name}.onnx"
        export(name, file)
        x, sessions = inputs.rng.standard_normal((sizes[-1], 32, width, 1), np.float32), []
        for threads in 1, CORES:
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = threads
            sessions.append(onnxruntime.InferenceSession(file, options))

        def ours(count: int, threads: int | None = None, network=network, x=x) -> float:
            return timed(partial(network.predict, x[:count], threads))

        def peer(count: int, sessions=sessions, x=x) -> float:
            """At the best of one thread or all, and of one batch or batches of 16."""

            def run(session, step: int) -> None:
                for first in range(0, count, step):
                    session.run(None, {session.get_inputs()[0].name: x[first : min(first + step, count)]})

            ways = [(sessions[1], count), (sessions[1], 16) if count > 1 else (sessions[0], 1)]
            return min(timed(partial(run, *way)) for way in ways)

        yield Job(f"Forward pass of `{name}`", "views", sizes, ours, {"ONNX Runtime": peer}, True, rounds=3)


@timings("Calls and routes", peers=["rapidocr"])
def pictures(inputs: Inputs) -> Iterator[Job]:
    """Each is given one picture, with its model loaded. PP-OCRv6 is called from Python, also where it is
    compared with a route."""
    engine = PaddleOCR().engine

    @cache
    def content(kind: str, size: float | str) -> bytes:
        return inputs.contents(kind)[0][0] if size in AS_DRAWN else inputs.sized(kind, size)

    with started() as studio, closing(http.client.HTTPConnection(HOST, studio.port)) as connection:

        def post(route: str, content: bytes) -> None:
            connection.request("POST", f"/api/{route}", content)
            if "confidence" not in (answer := json.load(connection.getresponse())):
                raise RuntimeError(answer)

        post("classify", content("digit", 0.001))  # waits for the studio's workers
        for function, options, route, kind, sizes in (
            (digitry.classify, {}, "classify", "digit", (0.001, 0.1, 1)),
            (digitry.read, {}, "read", "number", (0.004, 0.1, 1)),
            (digitry.read, {}, "read", "bill", MEGAPIXELS),
            (digitry.read, {"words": True}, "read", "bill", MEGAPIXELS),
            (digitry.read, METER, "read", "meter", AS_DRAWN),
            (digitry.read_tables, {}, "table", "table", MEGAPIXELS),
            (digitry.read_tables, {}, "table", "scan", AS_DRAWN),
            (digitry.read_tables, {}, "table", "PDF", AS_DRAWN),
        ):

            def side(call: Callable[[bytes], object], kind: str = kind) -> Callable[[object], float]:
                return cache(lambda size: timed(partial(call, content(kind, size))))

            whole = kind not in ("digit", "number")
            recognise = partial(engine, use_det=whole, use_cls=whole, use_rec=True)
            peers = {} if kind in ("meter", "PDF") else {"PP-OCRv6": side(recognise)}
            what = f"a {kind}" + " with words" * ("words" in options)
            unit, query = "" if sizes is AS_DRAWN else "MP", urlencode(options, doseq=True)
            ours = side(partial(function, **options))
            yield Job(f"`digitry.{function.__name__}`, {what}", unit, sizes, ours, peers)
            connection.close()  # The server has dropped it meanwhile.
            yield Job(
                f"`POST /api/{route}`, {what}", unit, sizes, side(partial(post, f"{route}?{query}")), peers
            )
        yield Job("`GET /api/models`", "", [""], lambda _: timed(partial(studio.ask, "GET", "models")))


@timings("Other calls")
def others(inputs: Inputs) -> Iterator[Job]:
    """Each call is timed in a process that has made it before. Those that do the same as a command, such as
    `read_files`, are timed with the commands."""
    x, y, width, height = meter.DIALS[0]
    dial = Image.open(io.BytesIO(inputs.contents("meter")[0][0])).crop((x, y, x + width, y + height))
    table, model = digitry.read_table(inputs.contents("PDF")[0][0]), inputs.scratch / "saved.safetensors"
    digitry.load("numbers").save(model)

    def book(pages: int) -> bytes:
        content, page = io.BytesIO(), Image.open(io.BytesIO(inputs.contents("scan")[0][0]))
        page.save(content, "PDF", save_all=True, append_images=[page] * (pages - 1), resolution=200)
        return content.getvalue()

    def job(name: str, unit: str, sizes: Sequence, make: Callable, call: Callable) -> Job:
        return Job(name, unit, sizes, lambda size: timed(partial(call, make(size))))

    digitry.font_samples(10, fonts=matplotlib_fonts())  # vets the fonts
    digits, frames = partial(inputs.folder, "digit"), partial(inputs.files, "meter")
    yield Job("`read_dial`", "", [""], lambda _: timed(partial(digitry.read_dial, dial)))
    yield job("`watch`", "frames", (1, 10, 100), frames, lambda own: list(digitry.watch(own, **METER)))
    yield job(
        "`load_pages`, a scanned PDF", "pages", (1, 3, 30), book, lambda own: list(digitry.load_pages(own))
    )
    yield job("`load_dataset`", "files", (10, 1000, 10_000), digits, digitry.load_dataset)
    yield job(
        "`font_samples`",
        "samples",
        (10, 100, 1000),
        int,
        partial(digitry.font_samples, fonts=matplotlib_fonts()),
    )
    yield Job("`load`, a number reader", "", [""], lambda _: timed(partial(digitry.load, model)))
    yield Job("`workbook_bytes`", "cells", [125], lambda _: timed(partial(workbook_bytes, table)))
