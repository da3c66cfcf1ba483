"""What the Read view needs beyond the public API."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse

from digitry.imaging.load import count_pages, load_colours
from digitry.reading.classifier import Classifier
from digitry.reading.reader import NumberReader
from digitry.reading.tables.review.pictures import jpeg
from digitry.studio.jobs.sketch import read_sketch
from digitry.studio.pixels import data_url
from digitry.studio.routes import queries
from digitry.studio.routes.uploads import Upload
from digitry.studio.settings import Identifier
from digitry.studio.workspace import Work

router = APIRouter()

PREVIEW_SIDE = 2000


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
    """The upright picture, as the reader sees it. A browser may show a file otherwise, or not at all."""

    def draw() -> dict[str, Any]:
        picture = load_colours(body, page=options.page or 1)
        size = {"width": picture.width, "height": picture.height, "pages": count_pages(body) or 1}
        return {"url": data_url(jpeg(picture, PREVIEW_SIDE), "jpeg"), **size}

    return await work.previews.run(draw)
