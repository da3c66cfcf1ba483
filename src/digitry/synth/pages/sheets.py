"""An endless supply of sheets of every kind."""

from collections.abc import Callable, Mapping

from numpy.random import Generator

from digitry.synth.effects import between, pick
from digitry.synth.pages import clutter, documents, panels
from digitry.synth.pages.scribe import Scribe
from digitry.synth.pages.sheet import Sheet

SHARES: Mapping[Callable[[Sheet, Scribe, Generator], None], int] = {
    documents.page: 7,
    documents.table: 4,
    documents.form: 3,
    documents.notebook: 2,
    documents.notice: 3,
    panels.panel: 7,
    panels.monitors: 6,
    panels.things: 3,
}
_LAYOUTS = [layout for layout, share in SHARES.items() for _ in range(share)]


def draw_sheet(scribe: Scribe, rng: Generator) -> Sheet:
    sheet = Sheet()
    pick(rng, _LAYOUTS)(sheet, scribe, rng)
    if rng.random() < 0.35:
        clutter.dirt(sheet.ink, rng, int(between(rng, 10, 100)))
    return sheet
