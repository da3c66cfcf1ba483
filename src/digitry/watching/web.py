"""A camera's web server: one snapshot for each request, or an MJPEG stream."""

import logging
import re
import time
from collections.abc import Generator, Iterable, Iterator

import httpx

from digitry.errors import DigitryError
from digitry.watching.addresses import Address
from digitry.watching.live import THREAD

MOST_BYTES = 32 << 20
"""Of one picture."""
_BOUNDARY = re.compile(r'multipart/.*boundary="?-*([^";\s]+)', re.IGNORECASE)
_HEADERS_END = re.compile(rb"\r?\n\r?\n")
_LENGTH = re.compile(rb"content-length: *(\d{1,12})", re.IGNORECASE)

# httpx logs each address, and many cameras want their password in its query.
logging.getLogger("httpx").addFilter(lambda record: record.threadName != THREAD)


class WebCamera:
    def __init__(self, address: Address, timeout: float) -> None:
        self._address, self._timeout = address, timeout
        # A transport of our own keeps the password from any proxy that the environment names.
        transport = httpx.HTTPTransport(limits=httpx.Limits(max_keepalive_connections=0))
        self._client = httpx.Client(transport=transport, timeout=timeout, follow_redirects=True)
        self._auth: httpx.Auth | None = None

    def pictures(self) -> Generator[bytes, None, None]:
        """The pictures of one request, not decoded."""
        try:
            response = self._get()
            try:
                if not response.is_success:
                    hint = "; check the user and the password" * (response.status_code in (401, 403))
                    raise DigitryError(f"the camera: answered with status {response.status_code}{hint}")
                boundary = _BOUNDARY.match(response.headers.get("content-type", ""))
                yield from self._parts(response.iter_bytes(), boundary[1].encode() if boundary else None)
            finally:
                response.close()
        except httpx.TimeoutException:
            raise self._too_slow() from None
        except httpx.ConnectError as error:
            raise DigitryError(f"the camera: cannot be reached: {error}") from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:  # These may quote the address.
            raise DigitryError(f"the camera: sent no whole answer ({type(error).__name__})") from None

    def _get(self) -> httpx.Response:
        """The password goes only to a camera that asks for it, in the way that it asks."""
        request = self._client.build_request("GET", self._address.parts.geturl())
        response = self._client.send(request, auth=self._auth, stream=True)
        if response.status_code != 401 or self._address.user is None:
            return response
        response.close()
        digest = "digest " in response.headers.get("www-authenticate", "").lower()
        self._auth = (httpx.DigestAuth if digest else httpx.BasicAuth)(
            self._address.user, self._address.password or ""
        )
        return self._client.send(request, auth=self._auth, stream=True)

    def _parts(self, chunks: Iterable[bytes], boundary: bytes | None) -> Iterator[bytes]:
        held, deadline = bytearray(), time.monotonic() + self._timeout
        for chunk in chunks:
            held += chunk
            while boundary and (part := take_part(held, boundary)) is not None:
                yield part
                deadline = time.monotonic() + self._timeout
            if len(held) > MOST_BYTES:
                raise DigitryError(f"the camera: sent a picture over the limit of {MOST_BYTES:,} bytes")
            if time.monotonic() > deadline:
                raise self._too_slow()
        if boundary:
            raise DigitryError("the camera: its stream broke off")
        yield bytes(held)

    def _too_slow(self) -> DigitryError:
        return DigitryError(f"the camera: sent no picture within {self._timeout:g} s")


def take_part(held: bytearray, boundary: bytes) -> bytes | None:
    """Remove and return the first part of a multipart stream, if all of it is there."""
    start = held.find(b"--" + boundary)
    if start < 0 or (headers := _HEADERS_END.search(held, start)) is None:
        return None
    begin, length = headers.end(), _LENGTH.search(held, start, headers.end())
    # A stated length saves waiting for the next part. But a part that was cut short ends at the boundary.
    end = held.find(b"--" + boundary, begin)
    if end < 0 and length and len(held) >= begin + int(length[1]):
        end = begin + int(length[1])
    if end < 0:
        return None
    part = bytes(held[begin:end])
    del held[:end]
    return part
