"""Against a real Mosquitto broker."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress

import pytest
from paho.mqtt import client, enums

import digitry
from digitry.synth.dials.meter import CROP, water_meter
from digitry.watching.discovery import Sensor

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
PASSWORD = "ses@me/#"


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Broker(ExitStack):
    """It wants the user `me`. `heard` has each topic's payloads."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.heard = folder, {}
        with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
            self.port, self.tls_port = one.getsockname()[1], other.getsockname()[1]
        self.url = f"mqtt://me@127.0.0.1:{self.port}"
        key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
        for command in (
            f"mosquitto_passwd -b -c users me {PASSWORD}",
            f"openssl req -x509 {key} -subj /CN=test -addext subjectAltName=IP:127.0.0.1",
        ):
            subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        (folder / "conf").write_text(
            f"user {getpass.getuser()}\npassword_file users\nlistener {self.port} 127.0.0.1\n"
            f"listener {self.tls_port} 127.0.0.1\ncertfile cert.pem\nkeyfile key.pem\n"
        )

    def start(self):
        self.heard.clear()
        command = [MOSQUITTO, "-c", "conf"]
        self.callback(
            self.enter_context(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)).kill
        )
        listener, subscribed = client.Client(enums.CallbackAPIVersion.VERSION2), []
        listener.username_pw_set("me", PASSWORD)
        listener.on_connect = lambda *_: listener.subscribe("#")
        listener.on_subscribe = lambda *_: subscribed.append(True)
        listener.on_message = lambda _, __, got: self.heard.setdefault(got.topic, []).append(
            got.payload.decode()
        )

        def connected():
            with suppress(ConnectionError):
                return listener.connect("127.0.0.1", self.port) == 0

        eventually(connected)
        listener.loop_start()
        self.callback(listener.loop_stop)
        self.callback(listener.disconnect)
        eventually(lambda: subscribed)

    def await_last(self, topic, payload):
        eventually(lambda: self.heard.get(topic, [None])[-1] == payload)


@pytest.fixture
def broker(tmp_path, monkeypatch):
    if not (MOSQUITTO and shutil.which("openssl")):
        pytest.skip("needs mosquitto and openssl")
    monkeypatch.setenv("DIGITRY_MQTT_PASSWORD", PASSWORD)
    with Broker(tmp_path) as started:
        started.start()
        yield started


def test_sure_values_are_published_for_the_energy_dashboard(broker, boxes):
    frames = [(60.0 * n, water_meter(value)) for n, value in enumerate([530.1, 530.1, 530.1, 930.1, 530.12])]
    sensor = {"name": "Cold water", "unit": "m3", "device_class": "water"}
    list(digitry.watch(frames, counter=True, mqtt=broker.url, **sensor, **boxes))
    broker.await_last("digitry/Cold_water/availability", "offline")
    meter, rate = (
        json.loads(broker.heard[f"homeassistant/sensor/digitry_Cold_water{entity}/config"][0])
        for entity in ("", "_rate")
    )
    fields = ("device_class", "state_class", "unit_of_measurement")
    assert [meter[field] for field in fields] == ["water", "total_increasing", "m³"]
    assert [rate[field] for field in fields] == ["volume_flow_rate", "measurement", "m³/h"]
    assert meter["unique_id"] != rate["unique_id"] and meter["device"]["name"] == "Cold water"
    assert (
        broker.heard[meter["state_topic"]] == broker.heard["digitry/Cold_water/value"] == ["530.1", "530.12"]
    )
    assert broker.heard[rate["state_topic"]] == ["0.6"]
    assert broker.heard[meter["availability_topic"]] == ["online", "offline"]


def test_a_broker_that_comes_late_or_restarts_is_told_everything_again(broker):
    broker.close()
    with closing(digitry.watch(map(water_meter, [1, 2]), crop=CROP, mqtt=f"{broker.url}/home")) as seen:
        for value in "12":
            assert next(seen).sure
            broker.start()
            broker.await_last("home/meter/value", value)
            assert broker.heard["home/meter/availability"] == ["online"]
            assert "homeassistant/sensor/digitry_meter/config" in broker.heard
            broker.close()


def test_a_camera_that_stays_down_makes_the_meter_unavailable(broker):
    list(digitry.watch([b"", water_meter(1), b"", b"", b"", water_meter(2)], crop=CROP, mqtt=broker.url))
    eventually(lambda: broker.heard.get("digitry/meter/availability") == ["online", "offline"] * 2)


def test_a_killed_watch_is_marked_offline_by_its_will(broker, tmp_path):
    with subprocess.Popen(
        [sys.executable, "-m", "digitry", "watch", tmp_path, "--mqtt", broker.url]
    ) as process:
        try:
            broker.await_last("digitry/meter/availability", "online")
        finally:
            process.kill()
    broker.await_last("digitry/meter/availability", "offline")


def test_tls_needs_a_certificate_that_can_be_trusted(broker):
    url = f"mqtts://me@127.0.0.1:{broker.tls_port}"
    with pytest.raises(digitry.DigitryError, match="TLS failed"):
        list(digitry.watch([], mqtt=url))
    list(digitry.watch([water_meter(7)], crop=CROP, mqtt=url, mqtt_ca=broker.folder / "cert.pem"))
    broker.await_last("digitry/meter/value", "7")


@pytest.mark.parametrize("password", ["letmein", "letmein/1", "1883/letmein"])
def test_a_wrong_password_is_an_error_that_does_not_repeat_it(broker, cli, password):
    status, out, err = cli("watch", ".", "--mqtt", broker.url.replace("me@", f"me:{password}@"))
    assert status == 2 and "password" in err.lower() and "letmein" not in out + err


def test_names_that_differ_keep_apart_and_a_wrong_unit_is_refused():
    keys = {Sensor.of(name, "kWh", None, True).key for name in ("Küche", "Köche", "a/b", "a+b")}
    assert len(keys) == 4 and all(key.isascii() and key.isidentifier() for key in keys)
    assert Sensor.of("power", "kwh", None, True).device_class == "energy"
    with pytest.raises(digitry.DigitryError, match="water needs one of m³"):
        Sensor.of("water", "kWh", "water", True)
