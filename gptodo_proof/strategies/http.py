"""`http: GET URL returns 200 with "text"`: a real request, to a server that we boot if need be."""

import re
import time
from dataclasses import replace
from pathlib import Path

from gptodo_proof.model.evidence import Evidence, Outcome
from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.model.policy import Policy
from gptodo_proof.runners import javascript
from gptodo_proof.strategies.artifact import project_path
from gptodo_proof.strategies.context import RunContext
from gptodo_proof.strategies.http_client import (
    LARGEST_BODY,
    HttpReply,
    fetch,
    is_local,
    listening,
    port_of,
    url_problem,
)
from gptodo_proof.system import process
from gptodo_proof.system.project_files import read_text

REQUEST_SECONDS = 30  # unless the evidence has its own timeout
_POLL_SECONDS = 0.05
_LAUNCHER_SECONDS = 2  # a command that exits 0 may have left the server starting behind it
_SHOWN_CHARACTERS = 2_000
_WARMING_UP = (None, 502, 503, 504)
_FORM = 'write it as http: GET URL returns 200 with "text"'


def judge(evidence: Evidence, context: RunContext) -> Outcome:
    started = time.monotonic()
    base = context.policy.base_url.rstrip("/") if evidence.url.startswith("/") else ""
    url = base + evidence.url
    command = context.excerpt(f"{evidence.method} {url}") if url else ""
    problem = _request_problem(evidence, url) or _context_problem(evidence, context)
    if problem:
        outcome = _refused(evidence, problem)
    else:
        with context.progress(command):
            outcome = _check(evidence, url, context)
    reason = context.excerpt(outcome.reason)
    return replace(outcome, command=command, reason=reason, seconds=time.monotonic() - started)


def _refused(evidence: Evidence, problem: Problem, output: str = "") -> Outcome:
    return Outcome(evidence, Code(problem.code), problem.message, problem.remedy, output=output)


def _request_problem(evidence: Evidence, url: str) -> Problem | None:
    def bad(message: str, remedy: str = _FORM) -> Problem:
        return Problem(Code.BAD_EVIDENCE, message, remedy)

    if not url:
        return bad(f'cannot read "{evidence.text}" as a request')
    if evidence.method.upper() not in ("GET", "HEAD"):
        return bad(f"only GET and HEAD are sent, not {evidence.method}", "cite a test instead")
    if evidence.method.upper() == "HEAD" and evidence.text:
        return bad("the answer to HEAD has no body to hold the text", "use GET")
    if url.startswith("/"):
        remedy = "set [http] base_url in .proof.toml, or give the whole URL"
        return Problem(Code.NO_COMMAND, f"no server is named for {url}", remedy)
    flaw = url_problem(url)
    if flaw:
        remedy = _FORM if url == evidence.url else "correct [http] base_url in .proof.toml"
        return bad(f"cannot fetch {url}: {flaw}", remedy)
    return None


def _context_problem(evidence: Evidence, context: RunContext) -> Problem | None:
    if "\0" in evidence.cwd or project_path(Path(evidence.cwd), context) is None:
        message = f"{evidence.cwd} is outside the project"
        return Problem(Code.BAD_EVIDENCE, message, "give a cwd inside it")
    if not context.timeout(evidence):
        return Problem(Code.TIMEOUT, "no time was left to ask", "allow more time")
    return None


def _check(evidence: Evidence, url: str, context: RunContext) -> Outcome:
    if not is_local(url):
        return _compare(evidence, url, context, _ask(evidence, url, context))
    if listening(url):
        outcome = _compare(evidence, url, context, _ask(evidence, url, context))
        note = "the server was already running; it was not started from the judged code"
        return replace(outcome, note=note)
    folder = context.root / (project_path(Path(evidence.cwd), context) or "")
    command = serve_command(folder, context.policy) if folder.is_dir() else ""
    if command:
        return _boot_and_check(evidence, url, context, command, folder)
    reason = f"nothing listens on port {port_of(url)}, and no command to serve it was found"
    remedy = "set [http] serve in .proof.toml, or start the server"
    return Outcome(evidence, Code.SERVER_NOT_STARTED, reason, remedy)


def serve_command(folder: Path, policy: Policy) -> str:
    """`[http] serve`, else the `dev` or `start` script, else the Procfile's `web:`, else ""."""
    if policy.serve:
        return policy.serve
    scripts = javascript.scripts(folder)
    for name in ("dev", "start"):
        if name in scripts:
            return f"{javascript.manager(folder)} run {name}"
    web = re.search(r"^web:(.*)", read_text(folder / "Procfile"), re.MULTILINE)
    return web[1].strip() if web else ""


def _boot_and_check(
    evidence: Evidence, url: str, context: RunContext, command: str, folder: Path
) -> Outcome:
    port = port_of(url)
    reply = None
    seconds = context.timeout(replace(evidence, timeout=context.policy.boot_timeout))
    deadline = time.monotonic() + seconds
    with process.background(command, cwd=folder, env={**context.env, "PORT": str(port)}) as running:
        while _comes_up(running, url, deadline):
            reply = _ask(evidence, url, context)
            warming_up = reply.status in _WARMING_UP and reply.status != evidence.status
            if not warming_up or time.monotonic() >= deadline:
                break
            time.sleep(_POLL_SECONDS)
        exit_code = running.wait(0)
    log = context.excerpt(f"$ {command}\n{running.stop().output}")
    if reply is not None:
        outcome = _compare(evidence, url, context, reply)
        output = outcome.output if outcome.passed else f"{outcome.output}\n\n{log}".lstrip()
        return replace(outcome, output=output, note=context.excerpt(f"served by {command}"))
    if exit_code is None:
        reason = f"{command} did not open port {port} within {seconds:.3g} s"
        remedy = "make it listen on $PORT, or raise [http] boot_timeout"
    else:
        reason = f"{command} exited {exit_code} before it opened port {port}"
        remedy = "make the server start, or correct [http] serve"
    return Outcome(evidence, Code.SERVER_NOT_STARTED, reason, remedy, output=log)


def _comes_up(server: process.Process, url: str, deadline: float) -> bool:
    """Whether the port opens before the deadline, and before the command gives up."""
    while not listening(url):
        exit_code = server.wait(0)
        if exit_code or time.monotonic() >= deadline:
            return False
        if exit_code == 0:
            deadline = min(deadline, time.monotonic() + _LAUNCHER_SECONDS)
        time.sleep(_POLL_SECONDS)
    return True


def _ask(evidence: Evidence, url: str, context: RunContext) -> HttpReply:
    seconds = context.timeout(evidence)
    return fetch(
        evidence.method.upper(),
        url,
        follow=evidence.status // 100 != 3,
        seconds=seconds if evidence.timeout else min(seconds, REQUEST_SECONDS),
        enough=lambda reply: reply.status != evidence.status or evidence.text in reply.text,
    )


def _compare(evidence: Evidence, url: str, context: RunContext, reply: HttpReply) -> Outcome:
    if reply.status is None:
        return _refused(evidence, _no_answer(evidence, url, context, reply))
    status = str(reply.status)
    if reply.url != url:
        status += f" (redirected to {reply.url})"
    shown = context.excerpt(f"HTTP {status}\n{reply.text}")[:_SHOWN_CHARACTERS]
    if reply.status != evidence.status:
        message = f"returned {status}, expected {evidence.status}"
    elif evidence.text in reply.text:
        return Outcome(evidence, output=shown)
    elif reply.timed_out:
        return _refused(evidence, _no_answer(evidence, url, context, reply), shown)
    else:
        cut = len(reply.body) >= LARGEST_BODY
        where = f"the first {LARGEST_BODY >> 20} MB of the body" if cut else "the body"
        message = f'returned {status}, but "{evidence.text}" is not in {where}'
    remedy = "fix the endpoint, or correct the evidence"
    return Outcome(evidence, Code.HTTP_FAILED, message, remedy, output=shown)


def _no_answer(evidence: Evidence, url: str, context: RunContext, reply: HttpReply) -> Problem:
    if not reply.timed_out:
        remedy = "bring the server up, or correct the URL"
        return Problem(Code.HTTP_FAILED, f"no answer: {reply.error}", remedy)
    # A deployment that does not answer is down, unless we are the ones who ran out of time.
    is_down = not is_local(url) and context.timeout(evidence) > 0
    code = Code.HTTP_FAILED if is_down else Code.TIMEOUT
    return Problem(code, "no complete answer came in time", "make it answer, or raise the timeout")
