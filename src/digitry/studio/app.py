"""The ASGI application: the routes and the page, behind the guard."""

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

import digitry
from digitry.studio import limits
from digitry.studio.refusals import explain_errors
from digitry.studio.routes import explore, pictures, reading, review, training
from digitry.studio.routes.uploads import UPLOAD_PATHS
from digitry.studio.security.guard import Guard
from digitry.studio.security.intake import Intake
from digitry.studio.workspace import Work, Workspace

STATIC = Path(__file__).parent / "static"
DESCRIPTION = f"""Send a picture as the body, and get the object that `--json` prints on the command line.

    curl --data-binary @meter.jpg 'http://127.0.0.1:8765/api/read?pattern=%23%23%23%23%23'

A body may be up to {limits.UPLOAD_BYTES // limits.MEGABYTE} MB.
Bad input gets a 4xx whose `error` names the cause.
"""


def create_app(workspace: Workspace, token: str | None = None) -> FastAPI:
    """With no `token`, the app answers only to loopback names. With one, every API call must bear it."""
    app = FastAPIOffline(
        title="digitry",
        version=digitry.__version__,
        description=DESCRIPTION,
        redoc_url=None,  # It fetches its logo from the web.
        favicon_url="/static/icon.svg",
        swagger_ui_parameters={"validatorUrl": None},
        # The guard checks the token. This only gives the docs their Authorize button.
        dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [],
    )
    app.state.workspace = workspace
    app.include_router(reading.router, prefix="/api")
    for module in pictures, training, review, explore:  # These serve the page, and may change with it.
        app.include_router(module.router, prefix="/api", include_in_schema=False)

    @app.get("/api/about", include_in_schema=False)
    async def about(work: Work) -> dict[str, Any]:
        stated = {name.lower(): value for name, value in vars(limits).items() if name.isupper()}
        return {"version": digitry.__version__, "folder": str(work.folder), "limits": stated}

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may call it plain text.
    app.mount("/static", StaticFiles(directory=STATIC))
    explain_errors(app)
    app.add_middleware(Intake, upload_paths=UPLOAD_PATHS)
    app.add_middleware(Guard, token=token)
    return app
