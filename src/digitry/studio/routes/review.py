"""The desk's routes. Those that wait on the disk are plain functions, which FastAPI runs on threads."""

from collections.abc import AsyncIterator
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Path, Query, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from digitry.batch.review import Format, export, flags
from digitry.errors import DigitryError
from digitry.imaging.load import count_pages, load_image
from digitry.reading.reader import NumberReader
from digitry.reading.tables import review
from digitry.reading.tables.columns import Column
from digitry.studio import limits
from digitry.studio.pixels import data_url, encode
from digitry.studio.refusals import Refusal
from digitry.studio.routes.queries import Queueing
from digitry.studio.routes.uploads import Upload
from digitry.studio.settings import Identifier, Strict, Tuning
from digitry.studio.workspace import Work, Workspace

LAST = 2**53
Id = Annotated[int, Path(ge=1, le=LAST)]
Count = Annotated[int, Field(ge=0, le=LAST)]
Text = Annotated[str, Field(max_length=limits.ANSWER)]
FEWEST_TO_TUNE = 8
"""With fewer, `train` keeps none aside, and so could not say whether tuning helped."""
SAMPLES_AT_ONCE = 60
MEDIA = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}


async def _statuses() -> AsyncIterator[None]:
    """The page gives up an answer that meets a 409, and sends one again that meets a 507."""
    try:
        yield
    except review.Conflict as error:
        raise Refusal(409, str(error)) from error
    except review.StorageError as error:
        raise Refusal(507, str(error)) from error


router = APIRouter(prefix="/review", dependencies=[Depends(_statuses)])


class Answer(Strict):
    key: Text
    text: Text
    was: str


class Editing(Strict):
    """An edit, and the place and the key of the cell at which it was asked for."""

    action: Literal["split", "join", "drop", "unmerge", "head", "describe", "accept", "discard"]
    table: Count
    row: Count
    column: Count
    key: Text
    everywhere: bool = False
    model: Identifier | None = None
    what: Literal["row", "column"] = "row"
    rows: Count = 0
    name: Text = ""
    pattern: str | None = None
    minimum: float | None = None
    maximum: float | None = None

    def edit(self) -> review.Edit:
        return {
            "split": review.Split(self.what),
            "join": review.Join(self.what),
            "drop": review.Drop(self.what),
            "unmerge": review.Unmerge(),
            "head": review.Head(self.rows),
            "describe": review.Describe(
                Column(self.name.strip(), self.pattern, None, self.minimum, self.maximum)
            ),
            "accept": review.Accept(),
            "discard": review.Discard(),
        }[self.action]


@router.get("")
def summary(work: Work) -> JSONResponse:
    listings = work.review.listings()
    flagged = flags(listings)
    pages = [
        {
            "id": number,
            "title": origin.title,
            "pictured": not origin.error,
            "doubtful": sum(table.doubtful for table in tables),
            "answered": any(table.answered for table in tables),
            "tables": len(tables),
            "unclear": sum(bool(table.doubts) for table in tables),
            "flags": flagged[number],
        }
        for number, origin, tables in listings
    ]
    samples = {"count": len(work.review.samples.all()), "fewest": FEWEST_TO_TUNE}
    return _with_steps(work, pages=pages, samples=samples | {"folder": str(work.review.corrections)})


def _with_steps(work: Workspace, **answer: Any) -> JSONResponse:
    undo, redo = (step and step._asdict() for step in work.review.steps())
    return JSONResponse(answer | {"steps": {"undo": undo, "redo": redo}})


def _shown(page: review.Page) -> dict[str, Any]:
    tables = [
        {
            "shape": sheet.shape,
            "header_rows": sheet.header_rows,
            "doubts": sheet.doubts,
            "columns": list(map(vars, sheet.columns)),
            "cells": [slot._asdict() | {"objection": sheet.objection(slot)} for slot in sheet.slots],
        }
        for sheet in page.sheets
    ]
    return page.origin._asdict() | {"id": page.id, "title": page.origin.title, "tables": tables}


@router.post("/pages", status_code=201)
async def add(body: Upload, options: Annotated[Queueing, Query()], work: Work) -> dict[str, Any]:
    return await work.pages.run(_add, work, body, options)


def _add(work: Workspace, body: bytes, options: Queueing) -> dict[str, Any]:
    reader, pages = work.runs.model(options.model, NumberReader), count_pages(body, options.name) or 1
    if pages > limits.PAGES_A_FILE:
        raise Refusal(413, f"{options.name}: has {pages:,} pages, over the limit of {limits.PAGES_A_FILE}")
    if len(work.review) + pages > limits.PAGES:
        raise Refusal(409, f"the desk holds up to {limits.PAGES:,} pages; download and remove some")
    return work.review.add(body, options.name, model=reader, min_confidence=options.min_confidence)._asdict()


@router.get("/pages/{page}")
def show(page: Id, work: Work) -> JSONResponse:
    return _with_steps(work, page=_shown(work.review.page(page)))


@router.get("/pages/{page}/picture")
def picture(page: Id, work: Work, small: bool = False) -> Response:
    return Response(work.review.picture(page, small), media_type="image/jpeg")


@router.put("/pages/{page}/cells")
def answer(page: Id, given: list[Answer], work: Work) -> JSONResponse:
    answered = work.review.answer_many(page, [review.Answer(own.key, own.text, own.was) for own in given])
    return _with_steps(work, page=_shown(answered))


@router.post("/pages/{page}/edits")
def edit(page: Id, given: Editing, work: Work) -> JSONResponse:
    place, reader = (
        review.Place(page, given.table, given.row, given.column),
        work.runs.model(given.model, NumberReader),
    )
    count = work.review.edit(place, given.edit(), everywhere=given.everywhere, key=given.key, model=reader)
    return _with_steps(work, page=_shown(work.review.page(page)), tables=count)


@router.delete("/pages/{page}", status_code=204)
def remove(page: Id, work: Work) -> None:
    work.review.remove(page)


@router.delete("/pages", status_code=204)
def clear(work: Work) -> None:
    work.review.remove()


@router.post("/undo/{step}")
def undo(step: Id, work: Work) -> JSONResponse:
    return _with_steps(work, step=work.review.undo(step)._asdict())


@router.post("/redo/{step}")
def redo(step: Id, work: Work) -> JSONResponse:
    return _with_steps(work, step=work.review.redo(step)._asdict())


@router.get("/export")
def download(work: Work, format: Format = "csv") -> Response:
    return Response(export(work.review, format), media_type=MEDIA[format])


@router.get("/samples")
def samples(work: Work, start: Count = 0) -> dict[str, Any]:
    found = work.review.samples.all()
    shown = [own._asdict() | {"url": _sample_url(work, own.path)} for own in found[start:][:SAMPLES_AT_ONCE]]
    return {"samples": shown, "count": len(found), "at_once": SAMPLES_AT_ONCE}


def _sample_url(work: Workspace, path: str) -> str | None:
    try:
        return data_url(encode(load_image(work.review.corrections / path)))
    except DigitryError:  # It is listed all the same, so that it can be deleted.
        return None


@router.post("/samples/deletions")
def delete_samples(paths: list[str], work: Work) -> JSONResponse:
    work.review.delete_samples(paths)
    return _with_steps(work)


@router.post("/tune", status_code=201)
def tune(tuning: Tuning, work: Work) -> dict[str, Any]:
    """Tune a reader on the corrections.

    A model that was tuned here has seen the samples that would be kept aside, so its original is tuned anew.
    """
    if (count := len(work.review.samples.all())) < FEWEST_TO_TUNE:
        raise Refusal(409, f"tuning needs at least {FEWEST_TO_TUNE} samples, and there are {count}")
    name = tuning.model or work.runs.defaults[NumberReader]
    name = next((run.get("original", name) for run in work.runs.all() if run["id"] == name), name)
    work.runs.model(name, NumberReader)
    options = {"from_model": str(work.runs.file(name)), "data": str(work.review.corrections)}
    length = tuning.model_dump(include={"samples"}, exclude_none=True)
    return work.runs.start("reader", "Tuned", options | length, original=name, corrections=count)
