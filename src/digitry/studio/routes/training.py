"""The Train view's routes. Those that wait on the disk are plain functions, which FastAPI runs on threads."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse, JSONResponse

from digitry.studio.routes.uploads import Upload
from digitry.studio.settings import Source, Training
from digitry.studio.workspace import Work

router = APIRouter()


@router.post("/fonts")
async def fonts(source: Source, work: Work) -> JSONResponse:
    return JSONResponse(await work.fonts.call("jobs.specimens.fonts", source))


@router.post("/samples")
async def samples(source: Source, work: Work) -> JSONResponse:
    return JSONResponse(await work.fonts.call("jobs.specimens.samples", source))


@router.get("/runs")
def runs(work: Work) -> JSONResponse:
    return JSONResponse(work.runs.all())


@router.post("/runs", status_code=201)
async def start(training: Training, work: Work) -> dict[str, Any]:
    options = await work.fonts.call("jobs.specimens.training_options", training)
    return await asyncio.to_thread(work.runs.start, "classifier", "Run", options)


@router.get("/runs/{run}")
def progress(run: str, work: Work) -> JSONResponse:
    return JSONResponse(work.runs.get(run))


@router.post("/runs/{run}/stop")
def stop(run: str, work: Work) -> dict[str, Any]:
    return work.runs.stop(run)


@router.delete("/runs/{run}", status_code=204)
def delete(run: str, work: Work) -> None:
    work.runs.delete(run)


@router.get("/models/{model}")
def download(model: str, work: Work) -> FileResponse:
    return FileResponse(work.runs.file(model), filename=f"{model}.safetensors")


@router.post("/models", status_code=201)
def upload(
    body: Upload, work: Work, name: Annotated[str, Query(min_length=1, max_length=255)] = "Uploaded model"
) -> dict[str, Any]:
    return work.runs.add(body, name)
