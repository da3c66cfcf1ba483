"""The public API."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from digitry.studio.jobs import readers
from digitry.studio.jobs.runs import KINDS, SHIPPED
from digitry.studio.routes import answers, queries
from digitry.studio.routes.uploads import Upload, documented
from digitry.studio.workspace import Work, Workspace

router = APIRouter(tags=["Reading"])

PICTURE: dict[str, Any] = {
    "openapi_extra": documented("The picture's file: JPEG, PNG, WebP, TIFF, PDF and others."),
    "responses": answers.REFUSALS,
}


@router.post("/read", response_model=answers.Reading, **PICTURE)
async def read(body: Upload, options: Annotated[queries.Reading, Query()], work: Work) -> Response:
    """Every number in a crop, page or photo."""
    return await _answer("read", work, body, options)


@router.post("/classify", response_model=answers.Classification, **PICTURE)
async def classify(body: Upload, options: Annotated[queries.Classifying, Query()], work: Work) -> Response:
    """The picture is one glyph: its class, and a probability for every class."""
    return await _answer("classify", work, body, options)


@router.post("/table", response_model=answers.Tables, **PICTURE)
async def table(body: Upload, options: Annotated[queries.Tabulating, Query()], work: Work) -> Response:
    """Every table on a page, ruled or not."""
    return await _answer("table", work, body, options)


@router.get("/models")
def models(work: Work) -> list[answers.Model]:
    """The shipped models, and those trained or loaded in the studio. An id goes in `model`."""
    found = [{"id": name, "name": f"Shipped {name}", "kind": KINDS[kind]} for kind, name in SHIPPED.items()]
    found += [{key: run[key] for key in ("id", "name", "kind")} for run in work.runs.all() if run["ready"]]
    defaults = work.runs.defaults.values()
    return [answers.Model.model_validate(model | {"default": model["id"] in defaults}) for model in found]


async def _answer(job: str, work: Workspace, body: bytes, options: queries.Classifying) -> Response:
    model = work.runs.source(options.model, readers.JOBS[job][1])
    executor, keywords = work.reading, options.keywords()
    # A lone small picture is read soonest in this process, on one thread. Several need the other cores.
    if work.reading.idle and work.sketches.idle and readers.is_small(body):
        executor = work.sketches
        keywords |= {"threads": 1} if job == "read" else {}
    answer = await executor.run(readers.answer, job, model, body, options.page, keywords)
    return Response(answer, media_type="application/json")
