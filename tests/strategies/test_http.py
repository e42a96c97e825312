import contextlib
import gzip
import json
import shutil
import socket
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gptodo_proof.model.findings import Code
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.store.evidence import parse_evidence
from gptodo_proof.strategies.context import RunContext
from gptodo_proof.strategies.http import serve_command
from gptodo_proof.strategies.http_client import listening
from gptodo_proof.strategies.table import judge

TOKEN = "gh" + "p_" + "a1B2" * 9
PAGES = {
    "/health": (200, {}, b'{"status": "ok"}'),
    "/caf%C3%A9": (200, {"Content-Type": "text/plain; charset=latin-1"}, "thé".encode("latin-1")),
    "/odd": (200, {"Content-Type": "text/plain; charset=nonsense"}, b"ok\xff"),
    "/packed": (200, {"Content-Encoding": "gzip"}, gzip.compress(b"unpacked")),
    "/leak": (200, {}, TOKEN.encode()),
    "/old": (302, {"Location": "/health"}, b""),
    "/loop": (302, {"Location": "/loop"}, b""),
    "/to-file": (302, {"Location": "file:///absent"}, b""),
    "/broken": (500, {}, b"oops"),
    "http://shop.invalid/health": (200, {}, b"by proxy"),
}
STREAMS = {
    "/flood": (b"HTTP/1.0 200 OK\r\n\r\n", b"x" * 65536, 0),
    "/drip": (b"HTTP/1.0 200 OK\r\n\r\nhello", b".", 0.02),
    "/drip-headers": (b"HTTP/1.0 200 OK\r\nX: ", b".", 0.02),
}
APP = """\
import os
from http.server import BaseHTTPRequestHandler, HTTPServer

statuses = [503, 200]

class App(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(statuses.pop(0))
        self.end_headers()
        self.wfile.write(os.environ.get("GREETING", "booted").encode())

HTTPServer(("127.0.0.1", int(os.environ["PORT"])), App).serve_forever()
"""


class Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path in STREAMS:
            start, piece, pause = STREAMS[self.path]
            with contextlib.suppress(OSError):
                self.wfile.write(start)
                while not self.server.closing.wait(pause):
                    self.wfile.write(piece)
            return
        login = self.headers.get("Authorization", "").encode()
        status, headers, body = PAGES.get(self.path, (404, {}, b"no such page " + login))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def live():
    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        server.closing = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.closing.set()
        server.shutdown()


@pytest.fixture
def down():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"http://127.0.0.1:{free.getsockname()[1]}"


@pytest.fixture
def check(tmp_path):
    (tmp_path / "app.py").write_text(APP)

    def check(words, timeout=None, deadline=None, env=None, **policy):
        evidence = replace(parse_evidence(f"http: {words}"), timeout=timeout)
        outcome = judge(evidence, RunContext(tmp_path, Policy(**policy), None, env or {}, deadline))
        assert outcome.passed or (outcome.reason and outcome.remedy)
        return outcome

    return check


def goes_down(url):
    """A killed process closes its port a moment later."""
    return any(not listening(url) or time.sleep(0.02) for _ in range(500))


@pytest.mark.parametrize(
    "words",
    [
        'GET /health returns 200 with "ok"',
        "HEAD /health",
        'GET /nowhere returns 404 with "no such"',
        "GET /old returns 302",
        'GET /old returns 200 with "ok"',
        'GET /café returns 200 with "thé"',
        'GET /odd returns 200 with "ok"',
        'GET /packed returns 200 with "unpacked"',
        'GET /drip returns 200 with "hello"',
        "GET /flood",
    ],
)
def test_a_true_statement_passes(check, live, words):
    assert check(words, base_url=f"{live}/").passed


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("GET /broken", "returned 500, expected 200"),
        ("GET /health returns 404", "returned 200, expected 404"),
        ("GET /old returns 301", "returned 302, expected 301"),
        ('GET /health returns 200 with "fine"', '"fine" is not in the body'),
        ('GET /flood returns 200 with "end"', "first 4 MB"),
        ("GET /loop", "redirects"),
        ("GET /to-file", "only http and https"),
    ],
)
def test_a_false_statement_fails(check, live, words, reason):
    outcome = check(words, base_url=live)
    assert outcome.code is Code.HTTP_FAILED and reason in outcome.reason


@pytest.mark.parametrize(
    ("words", "base_url", "code", "said"),
    [
        ("it works", "", Code.BAD_EVIDENCE, '"it works"'),
        ("GET /health", "", Code.NO_COMMAND, "[http] base_url"),
        ("POST /health", "", Code.BAD_EVIDENCE, "GET and HEAD"),
        ('HEAD /health returns 200 with "ok"', "", Code.BAD_EVIDENCE, "no body"),
        ("GET /absent", "file://", Code.BAD_EVIDENCE, "http and https"),
        ("GET http://127.0.0.1:port/", "", Code.BAD_EVIDENCE, "port"),
        ("GET http://[::1/", "", Code.BAD_EVIDENCE, "IPv6"),
        ("GET http:///health", "", Code.BAD_EVIDENCE, "no host"),
    ],
)
def test_what_cannot_be_asked(check, words, base_url, code, said):
    outcome = check(words, base_url=base_url)
    assert outcome.code is code and said in outcome.reason + outcome.remedy


@pytest.mark.parametrize("path", ["/drip", "/drip-headers"])
def test_a_dripping_server_is_given_up_on(check, live, path):
    assert check(f'GET {live}{path} returns 200 with "end"', timeout=0.2).code is Code.TIMEOUT


@pytest.mark.parametrize("left", [-1, 0.2])
def test_the_deadline_holds(check, live, left):
    assert check(f"GET {live}/drip-headers", deadline=time.monotonic() + left).code is Code.TIMEOUT


def test_secrets_are_masked(check, live):
    assert TOKEN not in check(f"GET {live}/leak").output
    with_login = live.replace("//", "//me:plum42@")
    outcome = check(f'GET {with_login}/me returns 404 with "Basic bWU6cGx1bTQy"')
    assert outcome.passed and "plum42" not in outcome.command


def test_a_remote_url_goes_through_the_proxy(check, live, monkeypatch):
    monkeypatch.setenv("http_proxy", live)
    outcome = check('GET http://shop.invalid/health returns 200 with "by proxy"')
    assert outcome.passed and not outcome.note


def test_an_unreachable_remote_url_fails_and_boots_nothing(check, down, monkeypatch, tmp_path):
    monkeypatch.setenv("http_proxy", down)
    assert check("GET http://shop.invalid/", serve="touch booted").verdict is Verdict.FAIL
    assert not (tmp_path / "booted").exists()


def test_loopback_bypasses_the_proxy(check, live, down, monkeypatch):
    monkeypatch.setenv("http_proxy", down)
    assert check(f"GET {live}/health").passed


def test_a_running_server_is_left_alone(check, live, tmp_path):
    outcome = check(f"GET {live}/health", serve="touch booted")
    assert outcome.passed and "not started from the judged code" in outcome.note
    assert listening(live) and not (tmp_path / "booted").exists()


@pytest.mark.parametrize("serve", ["python app.py", "python app.py & wait", "python app.py &"])
def test_a_server_is_booted_waited_for_and_torn_down(check, down, serve):
    assert check(f'GET {down} returns 200 with "hi"', serve=serve, env={"GREETING": "hi"}).passed
    assert goes_down(down)


def test_a_failure_shows_the_log_and_still_tears_down(check, down):
    outcome = check(f"GET {down}/x returns 201", serve="python app.py")
    assert outcome.code is Code.HTTP_FAILED and "GET /x" in outcome.output
    assert goes_down(down)


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_the_dev_script_is_booted(check, down, tmp_path):
    (tmp_path / "package.json").write_text(json.dumps({"scripts": {"dev": "python app.py"}}))
    assert check(f"GET {down}", env={"npm_config_update_notifier": "false"}).passed
    assert goes_down(down)


@pytest.mark.parametrize(
    ("policy", "said"),
    [
        ({}, "[http] serve"),
        ({"serve": "echo no $((6 * 7)); exit 3", "boot_timeout": 600}, "no 42"),
        ({"serve": "sleep 600", "boot_timeout": 0.1}, "did not open port"),
        ({"serve": "sleep 600", "boot_timeout": 600, "left": 0.3}, "did not open port"),
    ],
)
def test_a_server_that_does_not_start_is_inconclusive(check, down, policy, said):
    settings = dict(policy)
    outcome = check(
        f"GET {down}", deadline=time.monotonic() + settings.pop("left", 600), **settings
    )
    assert outcome.code is Code.SERVER_NOT_STARTED
    assert said in outcome.reason + outcome.remedy + outcome.output


def test_where_the_serve_command_comes_from(project):
    project.write("Procfile", b"worker: work\r\nweb: serve --port $PORT\r\n")
    assert serve_command(project.root, Policy()) == "serve --port $PORT"
    project.write("package.json", '{"scripts": {"start": "node ."}}')
    assert serve_command(project.root, Policy()) == "npm run start"
    project.write("package.json", '{"scripts": {"start": "node .", "dev": "nodemon ."}}')
    project.write("yarn.lock", "")
    assert serve_command(project.root, Policy()) == "yarn run dev"
    assert serve_command(project.root, Policy(serve="make serve")) == "make serve"
