"""Publishing sure values to an MQTT broker, which may come and go."""

import json
import logging
import os
import ssl
import threading
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import numpy as np

from digitry.errors import DigitryError, missing_extra
from digitry.watching.addresses import Address
from digitry.watching.discovery import Sensor
from digitry.watching.results import Observation

log = logging.getLogger(__name__)

PASSWORD = "DIGITRY_MQTT_PASSWORD"
PORTS = {"mqtt": 1883, "mqtts": 8883}
PATIENCE, LONGEST_RETRY = 5, 30
"""In seconds: the wait for a broker at the start and the end, and that between attempts to reach one."""
DOWN = 3
"""After this many frames in a row without a picture, the meter is unavailable."""


class Publisher:
    """Every message is retained, and the latest of each topic is sent again on each connection."""

    def __init__(self, url: str, sensor: Sensor, ca: str | os.PathLike[str] | None = None) -> None:
        try:
            from paho.mqtt import client, enums
        except ImportError as error:
            raise missing_extra("MQTT", "mqtt", "paho-mqtt") from error
        address = Address.of(url, "mqtt", tuple(PORTS), PASSWORD)
        prefix = unquote(address.parts.path).strip("/") or "digitry"
        if not prefix.isprintable() or set(prefix) & set("+#@"):
            raise DigitryError(
                f"mqtt: the topic may not have + # or @. Put a password that has / in {PASSWORD}"
            )
        self._broker = str(address.parts.hostname), address.parts.port or PORTS[address.parts.scheme]
        self._topic = f"{prefix}/{sensor.key}"
        self._latest = {
            topic: json.dumps(message, ensure_ascii=False)
            for topic, message in sensor.announcements(self._topic).items()
        }
        self._latest[f"{self._topic}/availability"] = "online"
        self._lock, self._answered = threading.RLock(), threading.Event()
        self._connected, self._failures = False, 0
        self._refusal: str | None = None

        self._client = client.Client(enums.CallbackAPIVersion.VERSION2)
        self._client.on_connect, self._client.on_disconnect = self._on_connect, self._on_disconnect
        self._client.username_pw_set(address.user, address.password)
        self._client.will_set(f"{self._topic}/availability", "offline", qos=1, retain=True)
        self._client.reconnect_delay_set(1, LONGEST_RETRY)
        if address.parts.scheme == "mqtts":
            try:
                self._client.tls_set_context(ssl.create_default_context(cafile=ca))
            except OSError as error:
                raise DigitryError(f"{ca}: is not a certificate that can be read: {error.strerror}") from None
        elif ca is not None:
            raise DigitryError("mqtt: a certificate authority needs an address that starts with mqtts://")

    def __enter__(self) -> "Publisher":
        """A wrong password or certificate is an error. A broker that is down is waited for."""
        try:
            self._client.connect(*self._broker)
        except ssl.SSLError as error:
            cause = getattr(error, "verify_message", error.reason)
            raise DigitryError(
                f"mqtt: TLS failed: {cause}. Check the port, and give --mqtt-ca if need be"
            ) from None
        except UnicodeError:
            raise DigitryError("mqtt: the address has no valid host") from None
        except OSError as error:
            log.warning(f"mqtt: the broker cannot be reached ({error.strerror or error}); trying on")
            self._client.connect_async(*self._broker)
            self._answered.set()
        self._client.loop_start()
        if not self._answered.wait(PATIENCE):
            log.warning("mqtt: the broker does not answer; trying on. If it wants TLS, use mqtts://")
        if self._refusal:
            self.__exit__()
            raise DigitryError(self._refusal)
        return self

    def __exit__(self, *_: object) -> None:
        if farewell := self._send("availability", "offline"):
            with suppress(RuntimeError, ValueError):  # The connection may go meanwhile; then the will speaks.
                farewell.wait_for_publish(PATIENCE)
        self._connected = False
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, observation: Observation) -> None:
        was_down, self._failures = self._failures >= DOWN, self._failures + 1 if observation.error else 0
        if was_down != (self._failures >= DOWN):
            self._send("availability", "online" if was_down else "offline")
        for name in ("value", "total", "rate") if observation.sure else ():
            if (value := getattr(observation, name)) is not None:
                self._send(
                    name,
                    str(value) if isinstance(value, int) else np.format_float_positional(value, trim="-"),
                )

    def _send(self, name: str, payload: str) -> Any:
        topic = f"{self._topic}/{name}"
        with self._lock:
            self._latest[topic] = payload
            # At most once: a message that paho sent again after an outage could follow a newer one.
            return self._client.publish(topic, payload, retain=True) if self._connected else None

    def _on_connect(self, client: Any, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            if self._answered.is_set() and not self._refusal:
                log.warning(f"mqtt: the broker refused ({reason}); trying on")
            self._refusal = f"mqtt: the broker refused ({reason}); check the user and the password"
        else:
            if self._answered.is_set():
                log.info("mqtt: connected")
            with self._lock:
                self._connected, self._refusal = True, None
                for topic, payload in self._latest.items():
                    client.publish(topic, payload, retain=True)
        self._answered.set()

    def _on_disconnect(self, *_: Any) -> None:
        if self._connected:
            log.warning("mqtt: the connection was lost; trying on")
        self._connected = False
