"""Calls from Python and over HTTP, with the models loaded."""

import http.client
import io
import json
from collections.abc import Iterator
from contextlib import closing
from functools import cache, partial

import cv2
import numpy as np
from PIL import Image

import digitry
from benchmarks.common import CORES, PaddleOCR
from benchmarks.speed.inputs import Inputs
from benchmarks.speed.jobs import Job, timed
from benchmarks.speed.report import timings
from benchmarks.studio import HOST, started
from digitry.imaging.load import load_image
from digitry.reading.export import export

MEGAPIXELS = (0.12, 1.2, 12)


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
    with started() as studio, closing(http.client.HTTPConnection(HOST, studio.port)) as connection:

        def post(route: str, content: bytes) -> None:
            connection.request("POST", f"/api/{route}", content)
            if "confidence" not in (answer := json.load(connection.getresponse())):
                raise RuntimeError(answer)

        for function, route, kind, sizes in (
            (digitry.classify, "classify", "digit", (0.001, 0.1, 1)),
            (digitry.read, "read", "number", (0.004, 0.1, 1)),
            (digitry.read, "read", "bill", MEGAPIXELS),
            (digitry.read_table, "table", "table", MEGAPIXELS),
        ):
            content, whole = cache(partial(inputs.sized, kind)), sizes is MEGAPIXELS
            recognise = partial(engine, use_det=whole, use_cls=whole, use_rec=True)

            def side(call, content=content):
                return cache(lambda size: timed(partial(call, content(size))))

            peers = {"PP-OCRv6": side(recognise)}
            yield Job(f"`digitry.{function.__name__}`, a {kind}", "MP", sizes, side(function), peers)
            connection.close()  # The server has dropped it meanwhile.
            ours = side(lambda content, route=route: post(route, content))
            yield Job(f"`POST /api/{route}`, a {kind}", "MP", sizes, ours, peers)
