"""Taking in a request's body within the limits, before any route sees it."""

import asyncio
from collections.abc import AsyncIterator

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from digitry.studio import limits
from digitry.studio.refusals import Refusal, refusal

BUSY = "the studio is busy with other requests; try again in a moment"


class Intake:
    """Counts the requests and the bytes in hand, so that memory is bounded however many clients call."""

    def __init__(self, app: ASGIApp, upload_paths: set[str]) -> None:
        self.app, self.upload_paths = app, upload_paths
        self.requests = self.bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        chunks: list[bytes] = []
        self.requests += 1
        try:
            await self._take(Request(scope, receive), chunks)
            replayed = _replay(chunks)
            await self.app(scope, lambda: _next(replayed, receive), send)
        except Refusal as error:
            await refusal(error.status, str(error))(scope, receive, send)
        except ClientDisconnect:
            pass
        finally:
            self.requests -= 1
            self.bytes -= sum(map(len, chunks))

    async def _take(self, request: Request, chunks: list[bytes]) -> None:
        most = limits.UPLOAD_BYTES if request.scope["path"] in self.upload_paths else limits.JSON_BYTES
        too_large = Refusal(413, f"the body is over the limit of {most / limits.MEGABYTE:g} MB")
        if int(request.headers.get("content-length", 0)) > most:
            raise too_large
        if self.requests > limits.REQUESTS_AT_ONCE:
            raise Refusal(429, BUSY)
        size = 0
        try:
            async with asyncio.timeout(limits.UPLOAD_SECONDS):
                async for chunk in request.stream():
                    chunks.append(chunk)
                    size += len(chunk)
                    self.bytes += len(chunk)
                    if size > most:
                        raise too_large
                    if self.bytes > limits.BYTES_AT_ONCE:
                        raise Refusal(429, BUSY)
        except TimeoutError:
            raise Refusal(408, f"the body did not arrive within {limits.UPLOAD_SECONDS} seconds") from None


async def _replay(chunks: list[bytes]) -> AsyncIterator[Message]:
    chunks[:] = [b"".join(chunks)]
    yield {"type": "http.request", "body": chunks[0]}


async def _next(replayed: AsyncIterator[Message], receive: Receive) -> Message:
    return await anext(replayed, None) or await receive()
