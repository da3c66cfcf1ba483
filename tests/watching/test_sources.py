import base64
import hashlib
import json
import logging
import os
import re
import socket
import struct
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from itertools import count, islice

import cv2
import numpy as np
import pytest

import digitry
from digitry.synth.dials.meter import water_meter
from digitry.watching.sources import open_source
from digitry.watching.web import take_part


def frames(source, every=0, timeout=5, after=None):
    return closing(open_source(source, every, timeout, None, 1)(after))


def flat(level):
    return cv2.imencode(".jpg", np.full((16, 16, 3), level, np.uint8))[1].tobytes()


def level(frame):
    return round(frame.picture.mean())


def test_a_camera_that_fails_costs_one_reading_each_time(camera, jpeg, boxes, caplog):
    good = jpeg(530.123)
    faults = [
        lambda request: request.reply(b"", 500),
        lambda request: request.reply(good[:5000]),
        lambda request: request.reply(good[:5000], content_length=len(good)),
        lambda request: request.reply(b"<html>Log in</html>"),
        lambda request: None,
        lambda request: time.sleep(1.5),
        lambda request: [(request.wfile.write(b"H"), time.sleep(0.1)) for _ in range(15)],
    ]
    answers = iter([answer for fault in faults for answer in (fault, lambda request: request.reply(good))])
    url = camera(lambda request: next(answers)(request))
    with caplog.at_level(logging.INFO, "digitry"):
        seen = list(digitry.watch(url, every=0.01, timeout=0.7, count=14, **boxes))
    assert all(each.error and not each.sure and each.value is None for each in seen[::2])
    assert [(round(each.value, 3), each.sure, each.event) for each in seen[1::2]] == [
        (530.123, True, "recovered")
    ] * 7
    assert "status 500" in caplog.text and "arriving again" in caplog.text


@pytest.mark.parametrize("stated_length", [True, False])
def test_a_slow_reader_of_a_stream_gets_the_newest_frame(camera, stated_length):
    sent = []

    def stream(request):
        request.reply(b"", content_type="multipart/x-mixed-replace; boundary=frame")
        for number in range(250):
            length = b"Content-Length: %d\r\n" % len(flat(number)) * stated_length
            request.wfile.write(
                b"--frame\r\nContent-Type: image/jpeg\r\n%s\r\n%s\r\n" % (length, flat(number))
            )
            sent.append(number)
            time.sleep(0.01)

    with frames(camera(stream)) as source:
        first = level(next(source))
        while len(sent) < first + 40:
            time.sleep(0.01)
        assert level(next(source)) > first + 25


def test_a_part_that_was_cut_short_ends_at_the_next_boundary():
    held = bytearray(b"--b1\r\nContent-Length: 900\r\n\r\nhalf--b1\r\nContent-Length: 5\r\n\r\nwhole")
    assert [take_part(held, b"b1") for _ in range(3)] == [b"half", b"whole", None]


def md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


@pytest.mark.parametrize("scheme", ["Basic", "Digest"])
def test_a_password_from_the_environment_opens_the_camera(camera, monkeypatch, scheme):
    def guarded(request):
        basic = base64.b64encode(b"me:p@ss/#").decode()
        digest = md5(md5("me", "cam", "p@ss/#"), "n1", md5("GET", "/"))
        if (basic if scheme == "Basic" else digest) in request.headers.get("Authorization", ""):
            return request.reply(flat(77))
        request.reply(b"", 401, www_authenticate=f'{scheme} realm="cam", nonce="n1"')

    monkeypatch.setenv("DIGITRY_CAMERA_PASSWORD", "p@ss/#")
    with frames(camera(guarded).replace("//", "//me@")) as source:
        assert [level(frame) for frame in islice(source, 2)] == [77, 77]


@pytest.mark.parametrize(
    "source",
    [
        "http://me:sesame@{host}/",
        "http://{host}/snap?user=me&password=sesame",
        "http://me:sesame/x@{host}/",
        "ftp://me:sesame@{host}/",
        "me:sesame@{host}/snap",
    ],
)
def test_a_password_is_in_no_message_log_or_output(cli, camera, caplog, tmp_path, source):
    host = camera(lambda request: request.reply(b"", 401)).split("/")[2]
    with caplog.at_level(logging.INFO):
        status, out, err = cli("watch", source.format(host=host), "--count", 1, "-o", "log.jsonl")
    written = "".join(path.read_text() for path in tmp_path.glob("*.jsonl"))
    assert status in (1, 2) and err
    assert "sesame" not in out + err + caplog.text + written


@pytest.fixture
def rtsp():
    """The port of a camera that wants a password, and sends grey frames as JPEG in RTP (RFC 2435)."""
    listener = socket.create_server(("127.0.0.1", 0))
    content = flat(99)
    tables = b"".join(content[match.end() + 1 :][:64] for match in re.finditer(b"\xff\xdb\0\x43", content))
    scan = content[content.index(b"\xff\xda") + 14 : -2]
    description = "v=0\r\ns=-\r\nm=video 0 RTP/AVP 26\r\na=control:track\r\n"

    def serve(link):
        with link, link.makefile("rb") as lines, suppress(OSError):
            while request := b"".join(iter(lambda: lines.readline().strip(b"\r\n"), b"")):
                head = f"CSeq: {re.search(rb'CSeq: ([0-9]+)', request)[1].decode()}\r\nSession: 1\r\n"
                if base64.b64encode(b"me:ses/ame") not in request:
                    link.sendall(
                        f'RTSP/1.0 401 No\r\n{head}WWW-Authenticate: Basic realm="c"\r\n\r\n'.encode()
                    )
                    continue
                body = description * request.startswith(b"DESCRIBE")
                head += "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
                link.sendall(f"RTSP/1.0 200 OK\r\n{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
                for number in count() if request.startswith(b"PLAY") else ():
                    packet = struct.pack(">BBHII", 0x80, 0x9A, number, 3600 * number, 1)
                    packet += struct.pack(">IBBBBHH", 0, 1, 255, 2, 2, 0, len(tables)) + tables + scan
                    link.sendall(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
                    time.sleep(0.005)

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=serve, args=listener.accept()[:1], daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    with listener:
        yield listener.getsockname()[1]
        with suppress(OSError):
            listener.shutdown(socket.SHUT_RDWR)


def test_an_rtsp_stream_gives_frames(rtsp, monkeypatch):
    monkeypatch.setenv("DIGITRY_CAMERA_PASSWORD", "ses/ame")
    with frames(f"rtsp://me@127.0.0.1:{rtsp}/live") as source:
        assert [level(frame) for frame in islice(source, 3)] == pytest.approx([99] * 3, abs=2)


def test_ffmpeg_does_not_print_a_refused_password(rtsp):
    command = [
        sys.executable,
        "-m",
        "digitry",
        "watch",
        f"rtsp://me:sesame@127.0.0.1:{rtsp}/live",
        "--count=1",
    ]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert ran.returncode == 1 and "cannot be opened" in json.loads(ran.stdout)["error"]
    assert ran.stderr.count("\n") == 1 and "sesame" not in ran.stdout + ran.stderr


def test_a_usb_camera_that_is_not_there_is_waited_for():
    (seen,) = digitry.watch("/dev/video-none", count=1)
    assert "plugged in" in seen.error


@pytest.fixture
def video(tmp_path, printed):
    """Two seconds of a display on a plain ground, whose value changes twice a second."""
    writer = cv2.VideoWriter(str(tmp_path / "run.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 10, (160, 64))
    for frame in range(20):
        writer.write(np.asarray(printed(f"{20.5 + frame // 5}").convert("RGB")))
    writer.release()
    return tmp_path / "run.mp4"


@pytest.mark.parametrize("crop", [None, "4,4,150,56"])
def test_a_video_becomes_a_series_with_its_own_times(video, crop):
    seen = [(each.time, each.value, each.sure) for each in digitry.watch(video, crop=crop)]
    assert seen == [(frame / 10, 20.5 + frame // 5, True) for frame in range(20)]


def test_a_video_is_thinned_and_goes_on_from_its_log(video, cli, tmp_path):
    assert cli("watch", video, "--every", 0.5, "--count", 2, "-o", "run.csv") == (0, "", "")
    assert cli("watch", video, "--every", 0.5, "-o", "run.csv") == (0, "", "")
    rows = [line.split(",")[:2] for line in (tmp_path / "run.csv").read_text().splitlines()]
    assert rows == [["time", "value"], ["0.0", "20.5"], ["0.5", "21.5"], ["1.0", "22.5"], ["1.5", "23.5"]]


def test_a_file_that_is_no_video_is_one_line_of_error(cli, tmp_path):
    (tmp_path / "notes.mp4").write_text("notes")
    assert cli("watch", "notes.mp4") == (
        2,
        "",
        "error: notes.mp4: is not a video that can be decoded, or is damaged\n",
    )


def test_a_folder_gives_what_is_there_and_then_what_arrives(tmp_path):
    for name, grey in ("10.jpg", 10), ("9.jpg", 9):
        (tmp_path / name).write_bytes(flat(grey))
        os.utime(tmp_path / name, (1e9, 1e9))
    with frames(tmp_path) as source:
        assert [level(frame) for frame in islice(source, 2)] == [9, 10]
        (tmp_path / "1.jpg").write_bytes(flat(11))
        last = next(source)
        assert level(last) == 11
        (tmp_path / "10.jpg").chmod(0o600)
        (tmp_path / "9.jpg").write_bytes(flat(12))
        os.utime(tmp_path / "9.jpg", (time.time() + 1,) * 2)
        assert level(next(source)) == 12
    with frames(tmp_path, after=(last.time.timestamp(), last.file)) as source:
        assert level(next(source)) == 12


def test_frames_kept_inside_the_folder_are_not_read_again(tmp_path, boxes, jpeg):
    cv2.imwrite(str(tmp_path / "1.jpg"), water_meter(1) // 20)
    with closing(digitry.watch(tmp_path, output=tmp_path / "log.jsonl", **boxes)) as seen:
        assert not next(seen).sure
        time.sleep(0.25)
        (tmp_path / "2.jpg").write_bytes(jpeg(2))
        assert next(seen).file.endswith("2.jpg")
