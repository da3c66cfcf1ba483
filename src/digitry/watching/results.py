"""What `watch` gives for each frame."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from digitry.reading.results import Number, Reading
from digitry.watching.frames import Time


@dataclass(frozen=True)
class Observation:
    """`value` is the best guess, sure or not. `reading` is the frame's own, whatever came before it."""

    time: Time
    value: int | float | None = None
    sure: bool = False
    reading: Reading = field(default_factory=Reading)
    reason: str | None = None
    """Why it is not sure."""
    rate: float | None = None
    """A counter's use in an hour."""
    total: int | float | None = None
    """A counter's value, carried on through roll-overs and resets."""
    event: str | None = None
    """`start`, `leap`, `roll-over`, `reset`, or `recovered` after an outage."""
    error: str | None = None
    """Why there was no picture."""
    file: str | None = None

    @property
    def text(self) -> str:
        return self.reading.text

    @property
    def confidence(self) -> float:
        return self.reading.confidence

    @property
    def numbers(self) -> tuple[Number, ...]:
        return self.reading.numbers

    def to_dict(self) -> dict[str, Any]:
        time = self.time.isoformat(timespec="milliseconds") if isinstance(self.time, datetime) else self.time
        ours = {"time": time, "value": self.value, "sure": self.sure}
        names = ("reason", "rate", "total", "event", "error", "file")
        given = {name: value for name in names if (value := getattr(self, name)) is not None}
        return ours | given | self.reading.to_dict() | ours
