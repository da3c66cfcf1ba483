"""Every failure as a status and `{"error": "what went wrong"}`."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from digitry.errors import DigitryError

HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


class Refusal(DigitryError):
    """An error with a status of its own. Any other `DigitryError` is a 422."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return Response(
        json.dumps({"error": message}), status, headers or HEADERS.get(status), "application/json"
    )


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(DigitryError)
    async def bad_input(_: Request, error: DigitryError) -> Response:
        return refusal(getattr(error, "status", 422), str(error))

    @app.exception_handler(RequestValidationError)
    async def bad_fields(_: Request, error: RequestValidationError) -> Response:
        return refusal(422, "; ".join(map(_describe, error.errors()[:5])))

    @app.exception_handler(HTTPException)
    async def bad_route(request: Request, error: HTTPException) -> Response:
        message = f"{request.method} {request.url.path}: {error.detail.lower()}; /docs lists the routes"
        return refusal(error.status_code, message, error.headers)

    @app.exception_handler(Exception)
    async def fault(_: Request, error: Exception) -> Response:
        cause = error.strerror if isinstance(error, OSError) else type(error).__name__
        return refusal(500, f"the studio failed ({cause}); its terminal has the details")


def _describe(problem: Mapping[str, Any]) -> str:
    place, *steps = problem["loc"]
    name = next((step for step in reversed(steps) if isinstance(step, str)), place)
    if problem["type"] == "extra_forbidden":
        return f"{name}: is not an option here; /docs lists them"
    if problem["type"] == "json_invalid" or isinstance(problem.get("input"), bytes):
        return "body: must be JSON, sent with Content-Type: application/json"
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{name}: {message[0].lower()}{message[1:]}" if steps else message
