"""The public API."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse

import digitry
from digitry.batch.stream import Outcome
from digitry.errors import DigitryError
from digitry.imaging.load import count_pages, load_image
from digitry.reading.classifier import Classifier
from digitry.reading.reader import NumberReader
from digitry.studio.routes import answers, queries
from digitry.studio.routes.uploads import Upload, documented
from digitry.studio.runs import KINDS, SHIPPED
from digitry.studio.workspace import Work, Workspace

router = APIRouter(tags=["Reading"])

PICTURE: dict[str, Any] = {
    "openapi_extra": documented("The picture's file: JPEG, PNG, WebP, TIFF, PDF and others."),
    "responses": answers.REFUSALS,
}


@router.post("/read", response_model=answers.Reading, **PICTURE)
async def read(body: Upload, options: Annotated[queries.Reading, Query()], work: Work) -> JSONResponse:
    """Every number in a crop, page or photo."""
    return await work.reading.run(_answer, digitry.read, NumberReader, work, body, options)


@router.post("/classify", response_model=answers.Classification, **PICTURE)
async def classify(
    body: Upload, options: Annotated[queries.Classifying, Query()], work: Work
) -> JSONResponse:
    """The picture is one glyph: its class, and a probability for every class."""
    return await work.reading.run(_answer, digitry.classify, Classifier, work, body, options)


@router.post("/table", response_model=answers.Table, **PICTURE)
async def table(body: Upload, options: Annotated[queries.Tabulating, Query()], work: Work) -> JSONResponse:
    """A ruled table, or numbers that stand in rows and columns."""
    return await work.reading.run(_answer, digitry.read_table, NumberReader, work, body, options)


@router.get("/models")
def models(work: Work) -> list[answers.Model]:
    """The shipped models, and those trained or loaded in the studio. An id goes in `model`."""
    found = [{"id": name, "name": f"Shipped {name}", "kind": KINDS[kind]} for kind, name in SHIPPED.items()]
    found += [{key: run[key] for key in ("id", "name", "kind")} for run in work.runs.all() if run["ready"]]
    defaults = work.runs.defaults.values()
    return [answers.Model.model_validate(model | {"default": model["id"] in defaults}) for model in found]


def _answer(
    function: Callable[..., Any], kind: type, work: Workspace, body: bytes, options: queries.Classifying
) -> JSONResponse:
    model: Any = work.runs.model(options.model, kind)
    pages = count_pages(body)
    if pages and pages > 1 and not options.page:
        raise DigitryError(f"the file has {pages} pages; ask for each in turn, from page=1")
    result = function(load_image(body, page=options.page), model=model, **options.keywords())
    return JSONResponse(Outcome("-", result, page=pages and (options.page or 1)).to_dict())
