"""What the Read view needs beyond the public API."""

from itertools import product
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse
from pydantic import Field, model_validator

from digitry.imaging.load import count_pages, load_colours
from digitry.reading.classifier import Classifier
from digitry.reading.reader import NumberReader
from digitry.studio import limits
from digitry.studio.jobs.sketch import read_sketch
from digitry.studio.pixels import data_url, preview
from digitry.studio.routes import answers, queries
from digitry.studio.routes.uploads import Upload
from digitry.studio.settings import Identifier, Strict
from digitry.studio.sheets import Format, one_page, revised
from digitry.studio.workspace import Work

router = APIRouter()

PREVIEW_SIDE = 2000


class Edited(Strict):
    """A table as `/api/table` gave it, and the cells that were typed over: row, column and text."""

    cells: list[list[answers.Cell]]
    header_rows: int = Field(0, ge=0)
    edits: list[tuple[int, int, Annotated[str, Field(max_length=limits.ANSWER)]]]

    @model_validator(mode="after")
    def _is_a_grid(self) -> "Edited":
        if len(set(map(len, self.cells))) > 1:
            raise ValueError("its rows must be equally long")
        taken: set[tuple[int, int]] = set()
        for row, cells in enumerate(self.cells):
            for column, cell in enumerate(cells):
                if cell.row_span * cell.column_span > 1:
                    rows, columns = range(row, row + cell.row_span), range(column, column + cell.column_span)
                    inside = rows.stop <= len(self.cells) and columns.stop <= len(cells)
                    if not inside or not taken.isdisjoint(product(rows, columns)):
                        raise ValueError("its merged cells must lie within it, and apart")
                    taken.update(product(rows, columns))
        return self


class Sheet(Strict):
    tables: list[Edited]
    format: Format = "csv"


@router.post("/sketch")
async def sketch(body: Upload, work: Work, model: Identifier | None = None) -> JSONResponse:
    def read() -> JSONResponse:
        chosen: Any = work.runs.model(model, NumberReader, Classifier)
        return JSONResponse(read_sketch(chosen, body))

    return await work.sketches.run(read)


@router.get("/handwriting")
async def handwriting(work: Work) -> JSONResponse:
    return JSONResponse(await work.fonts.call("jobs.specimens.handwriting"))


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
    tables = [
        revised(table.model_dump(), {(row, column): text for row, column, text in table.edits})
        for table in given.tables
    ]
    return one_page(tables, given.format)
