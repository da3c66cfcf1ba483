"""A file as the body of a request."""

from typing import Annotated, Any

from fastapi import Depends, Request

from digitry.studio.refusals import Refusal

UPLOAD_PATHS = {f"/api/{name}" for name in ("read", "classify", "table", "preview", "models", "review/pages")}
"""These may have bodies up to the larger limit."""
ADVICE = "send the file itself as the body, as in `curl --data-binary @meter.jpg`"


def documented(description: str) -> dict[str, Any]:
    """The body's entry in the OpenAPI document."""
    content = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    return {"requestBody": {"required": True, "description": description, "content": content}}


async def _upload(request: Request) -> bytes:
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise Refusal(415, f"the body is a form; {ADVICE}")
    if not (body := await request.body()):
        raise Refusal(400, f"the body is empty; {ADVICE}")
    return body


Upload = Annotated[bytes, Depends(_upload)]
