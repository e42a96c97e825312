"""One GET or HEAD request, bounded in size and in total time."""

import base64
import http.client
import ipaddress
import threading
import time
import urllib.request
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote, unquote, urljoin, urlsplit

LARGEST_BODY = 4 << 20
_MOST_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_REST_OF_BODY_SECONDS = 0.25  # once the verdict is known, the body is only for the receipt


@dataclass
class Answer:
    """What has arrived so far."""

    url: str  # after redirects
    status: int | None = None
    charset: str = "utf-8"
    body: bytes = b""
    error: str = ""
    timed_out: bool = False

    @property
    def text(self) -> str:
        try:
            return self.body.decode(self.charset, "replace")
        except (LookupError, ValueError):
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


def fetch(
    method: str, url: str, *, follow: bool, seconds: float, enough: Callable[[Answer], bool]
) -> Answer:
    """Read until `enough` says so, the body ends, or a bound is reached."""
    answer, settled = Answer(url), threading.Event()
    deadline = time.monotonic() + seconds

    def exchange() -> None:
        try:
            with _open(method, answer, follow, deadline) as response:
                answer.charset = response.headers.get_content_charset("utf-8")
                answer.status = response.status
                packed = response.headers.get("Content-Encoding") == "gzip"
                unpacker = zlib.decompressobj(zlib.MAX_WBITS | 16)
                while (room := LARGEST_BODY - len(answer.body)) > 0:
                    if enough(answer):
                        settled.set()
                    if not (chunk := response.read1(room)):
                        break
                    answer.body += unpacker.decompress(chunk, room) if packed else chunk
                    if time.monotonic() > deadline:
                        raise TimeoutError
        except (OSError, ValueError, http.client.HTTPException, zlib.error) as error:
            cause = getattr(error, "reason", error) if isinstance(error, OSError) else error
            answer.timed_out = isinstance(cause, TimeoutError)
            answer.error = getattr(cause, "strerror", None) or str(cause) or type(cause).__name__
        finally:
            settled.set()

    # A socket's timeout bounds neither a name lookup nor a server that sends a byte at a time.
    worker = threading.Thread(target=exchange, daemon=True)
    worker.start()
    if settled.wait(seconds):
        worker.join(_REST_OF_BODY_SECONDS)
    else:
        answer.timed_out = True
    deadline = 0  # tells a worker that is still reading to stop
    return Answer(**vars(answer))


def _open(method: str, answer: Answer, follow: bool, deadline: float) -> http.client.HTTPResponse:
    cookies = urllib.request.HTTPCookieProcessor()
    for _ in range(_MOST_REDIRECTS + 1):
        # Built by hand: the default opener raises on 4xx, and would also fetch file: and ftp:.
        opener = urllib.request.OpenerDirector()
        for handler in (
            urllib.request.ProxyHandler({} if is_local(answer.url) else None),
            urllib.request.HTTPHandler(),
            urllib.request.HTTPSHandler(),
            urllib.request.UnknownHandler(),
            cookies,
        ):
            opener.add_handler(handler)
        response: http.client.HTTPResponse = opener.open(
            _request(method, answer.url), timeout=max(0.001, deadline - time.monotonic())
        )
        location = response.headers.get("Location")
        if not (follow and location and response.status in _REDIRECTS):
            return response
        response.close()
        # Headers are read as Latin-1, whatever bytes the server sent.
        answer.url = urljoin(answer.url, _escaped(location.encode("latin-1")))
        if problem := url_problem(answer.url):
            raise ValueError(f"it redirects to {answer.url}: {problem}")
    raise ValueError(f"more than {_MOST_REDIRECTS} redirects")


def _request(method: str, url: str) -> urllib.request.Request:
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    headers = {"User-Agent": "gptodo-proof", "Accept": "*/*"}
    if login:
        headers["Authorization"] = f"Basic {base64.b64encode(unquote(login).encode()).decode()}"
    path, query = _escaped(parts.path.encode()), _escaped(parts.query.encode())
    target = parts._replace(netloc=host, path=path, query=query, fragment="").geturl()
    return urllib.request.Request(target, headers=headers, method=method)


def _escaped(part: bytes) -> str:
    return quote(part, safe="%/:=&?#+!$,;'@()*[]")
