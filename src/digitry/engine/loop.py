"""The one training loop. It serves every learning rule, with gradients or without."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

Measures = Mapping[str, float]


@dataclass
class History:
    """One record an epoch: its number from 1, the seconds of training so far, and what was measured."""

    records: list[dict[str, float]] = field(default_factory=list)
    epochs: int = 0
    """How many epochs the run is to have."""
    interrupted: bool = False

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, name: str) -> list[float]:
        """The curve of one measure, such as `history["loss"]`."""
        return [record[name] for record in self.records if name in record]

    def __contains__(self, name: str) -> bool:
        return any(name in record for record in self.records)


Callback = Callable[[History], bool | None]
"""Called after each epoch. Returning True ends the training."""


def run_epochs(
    learn: Callable[[int], Measures],
    epochs: int,
    *,
    validate: Callable[[], Measures] | None = None,
    callbacks: Sequence[Callback] = (),
    history: History | None = None,
) -> History:
    """Call `learn(epoch)`, counting from 0, until `history` holds `epochs` records.

    What `learn` and `validate` return goes into the epoch's record. Ctrl-C ends the run with
    `history.interrupted` set, and leaves the learner with all that it has learned.

    >>> run_epochs(lambda epoch: {"loss": 1 / (epoch + 1)}, 2)["loss"]
    [1.0, 0.5]
    """
    history = History() if history is None else history
    history.epochs, history.interrupted = epochs, False
    start = time.perf_counter() - (history.records[-1]["seconds"] if history.records else 0)
    try:
        for epoch in range(len(history), epochs):
            measures = {**learn(epoch), **(validate() if validate else {})}
            record = {name: float(value) for name, value in measures.items()}
            history.records.append({"epoch": epoch + 1, "seconds": time.perf_counter() - start, **record})
            if any([callback(history) for callback in callbacks]):  # noqa: C419 (every callback is called)
                break
    except KeyboardInterrupt:
        history.interrupted = True
    return history


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends, so that it never leaves a step half taken."""
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return
    held = []
    signal.signal(signal.SIGINT, lambda *arguments: held.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if held:
        usual(*held[0])
