"""The Explore view's routes."""

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from digitry.studio.demos.settings import (
    AgentSettings,
    MapSettings,
    MemorySettings,
    NeuronSettings,
    PointSettings,
)
from digitry.studio.workspace import Work

router = APIRouter(prefix="/explore")


@router.post("/neuron")
async def neuron(settings: NeuronSettings, work: Work) -> JSONResponse:
    return JSONResponse(await work.experiments.call("demos.neuron.neuron", settings))


@router.post("/points")
async def points(settings: PointSettings, work: Work) -> JSONResponse:
    return JSONResponse(await work.experiments.call("demos.points.points", settings))


@router.post("/memory")
async def memory(settings: MemorySettings, work: Work) -> JSONResponse:
    return JSONResponse(await work.experiments.call("demos.memory.memory", settings))


@router.post("/map")
async def kohonen(settings: MapSettings, work: Work) -> JSONResponse:
    return JSONResponse(await work.experiments.call("demos.kohonen.kohonen", settings))


@router.post("/agent")
async def agent(settings: AgentSettings, work: Work) -> JSONResponse:
    return JSONResponse(await work.experiments.call("demos.agent.agent", settings))
