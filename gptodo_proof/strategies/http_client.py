"""One GET or HEAD request, bounded in size and in total time."""

import base64
import http.client
import ipaddress
import socket
import threading
import time
import urllib.request
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote, urljoin, urlsplit

LARGEST_BODY = 4 << 20
_MOST_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_REST_OF_BODY_SECONDS = 0.25  # once the verdict is known, the body is only for the receipt


@dataclass(frozen=True)
class HttpReply:
    """What has arrived so far."""

    url: str  # after redirects
    status: int | None = None
    charset: str = "utf-8"  # as the server declares it
    body: bytes = b""
    error: str = ""
    timed_out: bool = False

    @property
    def text(self) -> str:
        try:
            return self.body.decode(self.charset, "replace")
        except (LookupError, ValueError):  # a charset that does not exist counts as undeclared
            return self.body.decode(errors="replace")


def url_problem(url: str) -> str:
    """Why `url` cannot be fetched, or ""."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            return "only http and https URLs are fetched"
        return "" if parts.hostname and parts.port != 0 else "it names no host and port to ask"
    except ValueError as error:
        return str(error)


def is_local(url: str) -> bool:
    host = (urlsplit(url).hostname or "").removesuffix(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def port_of(url: str) -> int:
    parts = urlsplit(url)
    return parts.port or (443 if parts.scheme == "https" else 80)


def listening(url: str) -> bool:
    try:
        socket.create_connection((urlsplit(url).hostname, port_of(url)), timeout=1).close()
    except (OSError, ValueError):
        return False
    return True


def fetch(
    method: str, url: str, *, follow: bool, seconds: float, enough: Callable[[HttpReply], bool]
) -> HttpReply:
    """Read until `enough` says so, the body ends, or a bound is reached."""
    return _Exchange(method, url, follow, seconds, enough).run()


class _Exchange:
    """One request, made in a thread.

    A socket's timeout bounds neither a name lookup nor a server that sends a byte at a time.
    """

    def __init__(
        self,
        method: str,
        url: str,
        follow: bool,
        seconds: float,
        enough: Callable[[HttpReply], bool],
    ) -> None:
        self._method = method
        self._follow = follow
        self._enough = enough
        self._deadline = time.monotonic() + seconds
        self._reply = HttpReply(url)
        self._settled = threading.Event()

    def run(self) -> HttpReply:
        worker = threading.Thread(target=self._ask, daemon=True)
        worker.start()
        if self._settled.wait(self._seconds_left()):
            worker.join(_REST_OF_BODY_SECONDS)
            reply = self._reply
        else:
            reply = replace(self._reply, timed_out=True)
        self._deadline = 0  # tells a worker that is still reading to stop
        return reply

    def _seconds_left(self) -> float:
        return max(0.001, self._deadline - time.monotonic())

    def _ask(self) -> None:
        try:
            with self._open() as response:
                self._read(response)
        except (OSError, ValueError, http.client.HTTPException, zlib.error) as error:
            cause = getattr(error, "reason", error) if isinstance(error, OSError) else error
            said = getattr(cause, "strerror", None) or str(cause) or type(cause).__name__
            timed_out = isinstance(cause, TimeoutError)
            self._reply = replace(self._reply, error=said, timed_out=timed_out)
        finally:
            self._settled.set()

    def _open(self) -> http.client.HTTPResponse:
        cookies = urllib.request.HTTPCookieProcessor()
        url = self._reply.url
        for _ in range(_MOST_REDIRECTS + 1):
            response: http.client.HTTPResponse = _opener(url, cookies).open(
                _request(self._method, url), timeout=self._seconds_left()
            )
            location = response.headers.get("Location")
            if not (self._follow and location and response.status in _REDIRECTS):
                return response
            response.close()
            # Headers are read as Latin-1, whatever bytes the server sent.
            url = urljoin(url, _escaped(location.encode("latin-1")))
            self._reply = HttpReply(url)
            problem = url_problem(url)
            if problem:
                raise ValueError(f"it redirects to {url}: {problem}")
        raise ValueError(f"more than {_MOST_REDIRECTS} redirects")

    def _read(self, response: http.client.HTTPResponse) -> None:
        charset = response.headers.get_content_charset("utf-8")
        self._reply = replace(self._reply, status=response.status, charset=charset)
        packed = response.headers.get("Content-Encoding") == "gzip"
        unpacker = zlib.decompressobj(zlib.MAX_WBITS | 16)
        while len(self._reply.body) < LARGEST_BODY:
            if self._enough(self._reply):
                self._settled.set()
            room = LARGEST_BODY - len(self._reply.body)
            chunk = response.read1(room)
            if not chunk:
                return
            if packed:
                chunk = unpacker.decompress(chunk, room)
            self._reply = replace(self._reply, body=self._reply.body + chunk)
            if time.monotonic() > self._deadline:
                raise TimeoutError


def _opener(url: str, cookies: urllib.request.BaseHandler) -> urllib.request.OpenerDirector:
    """Built by hand: the default opener raises on 4xx, and would also fetch file: and ftp:."""
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler({} if is_local(url) else None))
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.HTTPSHandler())
    opener.add_handler(urllib.request.UnknownHandler())
    opener.add_handler(cookies)
    return opener


def _request(method: str, url: str) -> urllib.request.Request:
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    headers = {"User-Agent": "gptodo-proof", "Accept": "*/*"}
    if login:
        headers["Authorization"] = f"Basic {base64.b64encode(unquote(login).encode()).decode()}"
    path = _escaped(parts.path.encode())
    query = _escaped(parts.query.encode())
    target = parts._replace(netloc=host, path=path, query=query, fragment="").geturl()
    return urllib.request.Request(target, headers=headers, method=method)


def _escaped(part: bytes) -> str:
    return quote(part, safe="%/:=&?#+!$,;'@()*[]")
