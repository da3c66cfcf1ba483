"""What Home Assistant is told of a meter: https://www.home-assistant.io/integrations/sensor.mqtt/."""

import logging
import re
import zlib
from dataclasses import dataclass
from typing import Any

from digitry.errors import DigitryError

log = logging.getLogger(__name__)

ENERGY_UNITS = ("Wh", "kWh", "MWh", "GWh", "mWh", "TWh", "J", "kJ", "MJ", "GJ", "cal", "kcal", "Mcal", "Gcal")
DASHBOARD_UNITS = {
    "water": ("m³", "L", "gal", "ft³", "CCF", "MCF"),
    "gas": ("m³", "L", "ft³", "CCF", "MCF"),
    "energy": ENERGY_UNITS,
}
"""The device classes of the energy dashboard, and the units that Home Assistant allows each."""
SPELLINGS = {"m3": "m³", "m^3": "m³", "ft3": "ft³", "ft^3": "ft³", "l": "L", "kwh": "kWh", "KWh": "kWh"}
RATES = {
    "m³": ("m³/h", "volume_flow_rate"),
    "L": ("L/h", "volume_flow_rate"),
    "gal": ("gal/h", "volume_flow_rate"),
    "Wh": ("W", "power"),
    "kWh": ("kW", "power"),
    "MWh": ("MW", "power"),
}


@dataclass(frozen=True)
class Sensor:
    name: str
    unit: str | None
    device_class: str | None
    counter: bool

    @classmethod
    def of(cls, name: str, unit: str | None, device_class: str | None, counter: bool) -> "Sensor":
        """Refuses a unit that Home Assistant would."""
        unit = SPELLINGS.get(unit or "", unit)
        device_class = device_class.lower() if device_class else "energy" if unit in ENERGY_UNITS else None
        if not name.strip() or not name.isprintable() or len(name) > 100:
            raise DigitryError("name: must be up to 100 printable characters")
        if (units := DASHBOARD_UNITS.get(device_class or "")) and unit not in units:
            raise DigitryError(f"unit: the device class {device_class} needs one of {', '.join(units)}")
        if counter != bool(units):
            log.warning(
                "the energy dashboard takes only a counter whose device class is water, gas or energy"
            )
        return cls(name, unit, device_class, counter)

    @property
    def key(self) -> str:
        """The name in the characters that a topic may have, and still unlike any other name."""
        plain = re.sub(r"[^a-zA-Z0-9_-]", "_", self.name)
        return (
            plain if plain == self.name.replace(" ", "_") else f"{plain}_{zlib.crc32(self.name.encode()):08x}"
        )

    def announcements(self, topic: str) -> dict[str, dict[str, Any]]:
        """The discovery messages by their topics, for values that are published under `topic`."""
        # A total cannot be a measurement, and only a counter is known never to fall by mistake.
        kind = (
            "total_increasing"
            if self.counter
            else None
            if self.device_class in DASHBOARD_UNITS
            else "measurement"
        )
        entities: dict[str, tuple[str | None, ...]] = {
            "": (None, "total" if self.counter else "value", self.unit, self.device_class, kind)
        }
        if self.counter:
            unit, device_class = RATES.get(self.unit or "", (self.unit and f"{self.unit}/h", None))
            entities["_rate"] = ("Rate", "rate", unit, device_class, "measurement")
        messages = {}
        for suffix, (name, state, unit, device_class, state_class) in entities.items():
            optional = {"unit_of_measurement": unit, "device_class": device_class, "state_class": state_class}
            messages[f"homeassistant/sensor/digitry_{self.key}{suffix}/config"] = {
                "name": name,  # With none, the entity goes by its device's.
                "unique_id": f"digitry_{self.key}{suffix}",
                "state_topic": f"{topic}/{state}",
                "availability_topic": f"{topic}/availability",
                "device": {"identifiers": [f"digitry_{self.key}"], "name": self.name},
                "origin": {"name": "digitry"},
                **{field: value for field, value in optional.items() if value},
            }
        return messages
