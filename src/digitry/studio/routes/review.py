"""The Review view's routes."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Response
from pydantic import Field

from digitry.errors import DigitryError
from digitry.imaging.load import count_pages, load_image
from digitry.reading.reader import NumberReader
from digitry.reading.tables.reader import TableReader, TextPage, load_page
from digitry.studio import limits
from digitry.studio.refusals import Refusal
from digitry.studio.routes.queries import Queueing
from digitry.studio.routes.uploads import Upload
from digitry.studio.settings import Strict, Tuning
from digitry.studio.sheets import Format, many_tables
from digitry.studio.workspace import Work, Workspace

router = APIRouter(prefix="/review")

LAST = 2**53
Number = Annotated[int, Path(ge=1, le=LAST)]
Place = Annotated[int, Query(ge=0, le=LAST)]
FEWEST_TO_TUNE = 8
"""With fewer, `train` keeps none aside, and so could not say whether tuning helped."""


class Answer(Strict):
    text: str = Field(max_length=limits.ANSWER)


@router.get("")
def summary(work: Work) -> dict[str, Any]:
    review = work.review
    samples = {"samples": review.samples(), "fewest": FEWEST_TO_TUNE, "folder": str(review.corrections)}
    return {"pages": review.pages(), **samples}


@router.post("/pages", status_code=201)
async def add(body: Upload, options: Annotated[Queueing, Query()], work: Work) -> dict[str, Any]:
    return await work.pages.run(_add, work, body, options)


def _add(work: Workspace, body: bytes, options: Queueing) -> dict[str, Any]:
    reader = work.runs.model(options.model, NumberReader)
    outcomes: dict[str, list[int | None]] = {"added": [], "known": [], "empty": []}
    pages = count_pages(body, options.name)
    if pages and pages > limits.PAGES_A_FILE:
        raise Refusal(413, f"{options.name}: has {pages:,} pages, over the limit of {limits.PAGES_A_FILE}")
    for page in range(1, pages + 1) if pages else [None]:
        loaded = load_page(body, options.name, page)
        tables = TableReader.of(model=reader, min_confidence=options.min_confidence).read(loaded)
        if not tables:
            outcomes["empty"].append(page)
            continue
        grey = load_image(body, options.name, page) if isinstance(loaded, TextPage) else loaded
        added = [
            work.review.add(options.name, page, grey, own, reader.alphabet, n) for n, own in enumerate(tables)
        ]
        outcomes["added" if any(added) else "known"].append(page)
    if not (outcomes["added"] or outcomes["known"]):
        raise DigitryError(f"{options.name}: no table was found in it")
    return outcomes


@router.get("/pages/{page}")
def picture(page: Number, work: Work) -> Response:
    return Response(work.review.picture(page), media_type="image/jpeg")


@router.delete("/pages/{page}", status_code=204)
def remove(page: Number, work: Work) -> None:
    work.review.remove(page)


@router.delete("/pages", status_code=204)
def clear(work: Work) -> None:
    work.review.remove()


@router.get("/next")
def following(work: Work, after: Place = 0) -> dict[str, Any] | None:
    return work.review.following(after)


@router.get("/previous")
def preceding(work: Work, before: Place = LAST) -> dict[str, Any] | None:
    return work.review.preceding(before)


@router.put("/cells/{cell}")
def answer(cell: Number, given: Answer, work: Work) -> dict[str, Any]:
    return {"unknown": work.review.answer(cell, given.text)}


@router.get("/export")
def export(work: Work, format: Format = "csv") -> Response:
    return many_tables(work.review.tables(), format)


@router.post("/tune", status_code=201)
def tune(tuning: Tuning, work: Work) -> dict[str, Any]:
    """Tune a reader on the corrections.

    A model that was tuned here has seen the samples that would be kept aside, so its original is tuned anew.
    """
    if (count := work.review.samples()) < FEWEST_TO_TUNE:
        raise Refusal(409, f"tuning needs at least {FEWEST_TO_TUNE} corrections, and there are {count}")
    name = tuning.model or work.runs.defaults[NumberReader]
    name = next((run.get("original", name) for run in work.runs.all() if run["id"] == name), name)
    work.runs.model(name, NumberReader)
    options = {"from_model": str(work.runs.file(name)), "data": str(work.review.corrections)}
    length = tuning.model_dump(include={"samples"}, exclude_none=True)
    return work.runs.start("reader", "Tuned", options | length, original=name, corrections=count)
