"""What the Read view needs beyond the public API."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from digitry.imaging.load import count_pages, load_colours
from digitry.reading.classifier import Classifier
from digitry.reading.reader import NumberReader
from digitry.studio import limits
from digitry.studio.pixels import data_url, preview
from digitry.studio.routes import answers, queries
from digitry.studio.routes.uploads import Upload
from digitry.studio.settings import Identifier, Strict
from digitry.studio.sheets import Format, one_table, revised
from digitry.studio.sketch import read_sketch
from digitry.studio.workspace import Work

router = APIRouter()

PREVIEW_SIDE = 2000


class Sheet(Strict):
    """A table as `/api/table` gave it, and the cells that were typed over: row, column and text."""

    cells: list[list[answers.Cell]]
    edits: list[tuple[int, int, Annotated[str, Field(max_length=limits.ANSWER)]]]
    format: Format = "csv"


@router.post("/sketch")
async def sketch(body: Upload, work: Work, model: Identifier | None = None) -> JSONResponse:
    def read() -> JSONResponse:
        chosen: Any = work.runs.model(model, NumberReader, Classifier)
        return JSONResponse(read_sketch(chosen, body))

    return await work.sketches.run(read)


@router.get("/handwriting")
async def handwriting(work: Work) -> JSONResponse:
    return JSONResponse(await work.fonts.call("specimens.handwriting"))


@router.post("/preview")
async def show(body: Upload, options: Annotated[queries.Page, Query()], work: Work) -> dict[str, Any]:
    """The upright picture, for the formats that a browser cannot show."""

    def draw() -> dict[str, Any]:
        picture = load_colours(body, page=options.page or 1)
        size = {"width": picture.width, "height": picture.height, "pages": count_pages(body) or 1}
        return {"url": data_url(preview(picture, PREVIEW_SIDE), "jpeg"), **size}

    return await work.previews.run(draw)


@router.post("/sheet")
def sheet(given: Sheet) -> Response:
    edits = {(row, column): text for row, column, text in given.edits}
    return one_table(revised(given.model_dump()["cells"], edits), given.format)
