"""Who may call: the studio's own page, and programs that are not browsers.

Another site can make a browser send a request here, but cannot hide its Origin. It can point its own name at
127.0.0.1, but cannot change the Host. Beyond loopback any name may be a true one, so the token decides.
"""

import ipaddress
import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from digitry.studio.refusals import Refusal, refusal

POLICY = "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; frame-ancestors 'none'"
# Swagger's page starts from an inline script, and styles its elements inline.
DOCS_POLICY = f"{POLICY}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"
HEADERS = {
    "Cache-Control": "no-cache",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d{1,5})?")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                policy = DOCS_POLICY if scope["path"] == "/docs" else POLICY
                MutableHeaders(scope=message).update({**HEADERS, "Content-Security-Policy": policy})
            await send(message)

        app = self.app
        try:
            self.check(Headers(scope=scope), scope["path"].removeprefix(scope.get("root_path", "")))
        except Refusal as error:
            app = refusal(error.status, str(error))
        await app(scope, receive, send_guarded)

    def check(self, headers: Headers, path: str) -> None:
        host, api = headers.get("host", "").lower(), path.startswith("/api")
        named = HOST.fullmatch(host)
        if self.token is None and not (named and is_loopback(named["address"] or named["name"])):
            raise Refusal(403, "Host: this studio answers only to localhost; --host opens it to others")
        if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            raise Refusal(403, "Origin: pages of other sites may not call the studio")
        # A browser sends no Origin for an <img> or a link. Another site may link to the page, and no more.
        foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if foreign and (api or headers.get("sec-fetch-dest") != "document"):
            raise Refusal(403, "Sec-Fetch-Site: pages of other sites may not call the studio")
        if self.token is not None and api:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(given.encode(), self.token.encode()):
                raise Refusal(401, "the token is missing or wrong; send it as `Authorization: Bearer TOKEN`")
