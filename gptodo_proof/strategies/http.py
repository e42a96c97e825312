"""`http: GET URL returns 200 with "text"`: a real request, to a server that we boot if need be."""

import time
from dataclasses import replace
from pathlib import Path

from gptodo_proof.model.evidence import Evidence, Outcome
from gptodo_proof.model.findings import Code
from gptodo_proof.strategies import server
from gptodo_proof.strategies.artifact import site_path
from gptodo_proof.strategies.context import RunContext
from gptodo_proof.strategies.http_client import LARGEST_BODY, Answer, fetch, is_local, url_problem
from gptodo_proof.system import process

REQUEST_SECONDS = 30  # unless the evidence has its own timeout
_SHOWN_CHARACTERS = 2_000
_WARMING_UP = (None, 502, 503, 504)
_FORM = 'write it as http: GET URL returns 200 with "text"'


def judge(evidence: Evidence, context: RunContext) -> Outcome:
    started = time.monotonic()
    base = context.policy.base_url.rstrip("/") if evidence.url.startswith("/") else ""
    url = base + evidence.url
    command = context.excerpt(f"{evidence.method} {url}") if url else ""
    outcome = _unusable(evidence, url, context)
    if outcome is None:
        with context.progress(command):
            outcome = _check(evidence, url, context)
    reason = context.excerpt(outcome.reason)
    return replace(outcome, command=command, reason=reason, seconds=time.monotonic() - started)


def _unusable(evidence: Evidence, url: str, context: RunContext) -> Outcome | None:
    def bad(reason: str, remedy: str = _FORM) -> Outcome:
        return Outcome(evidence, Code.BAD_EVIDENCE, reason, remedy)

    if not url:
        return bad(f'cannot read "{evidence.text}" as a request')
    if evidence.method.upper() not in ("GET", "HEAD"):
        return bad(f"only GET and HEAD are sent, not {evidence.method}", "cite a test instead")
    if evidence.method.upper() == "HEAD" and evidence.text:
        return bad("the answer to HEAD has no body to hold the text", "use GET")
    if url.startswith("/"):
        remedy = "set [http] base_url in .proof.toml, or give the whole URL"
        return Outcome(evidence, Code.NO_COMMAND, f"no server is named for {url}", remedy)
    if problem := url_problem(url):
        remedy = _FORM if url == evidence.url else "correct [http] base_url in .proof.toml"
        return bad(f"cannot fetch {url}: {problem}", remedy)
    if "\0" in evidence.cwd or site_path(Path(evidence.cwd), context) is None:
        return bad(f"{evidence.cwd} is outside the project", "give a cwd inside it")
    if not context.timeout(evidence):
        return Outcome(evidence, Code.TIMEOUT, "no time was left to ask", "allow more time")
    return None


def _check(evidence: Evidence, url: str, context: RunContext) -> Outcome:
    if not is_local(url):
        return _compare(evidence, url, context, _ask(evidence, url, context))
    if server.listening(url):
        outcome = _compare(evidence, url, context, _ask(evidence, url, context))
        note = "the server was already running; it was not started from the judged code"
        return replace(outcome, note=note)
    folder = context.root / (site_path(Path(evidence.cwd), context) or "")
    if folder.is_dir() and (command := server.serve_command(folder, context.policy)):
        return _boot_and_check(evidence, url, context, command, folder)
    reason = f"nothing listens on port {server.port(url)}, and no command to serve it was found"
    remedy = "set [http] serve in .proof.toml, or start the server"
    return Outcome(evidence, Code.SERVER_NOT_STARTED, reason, remedy)


def _boot_and_check(
    evidence: Evidence, url: str, context: RunContext, command: str, folder: Path
) -> Outcome:
    port, answer = server.port(url), None
    seconds = context.timeout(replace(evidence, timeout=context.policy.boot_timeout))
    deadline = time.monotonic() + seconds
    with process.background(command, cwd=folder, env={**context.env, "PORT": str(port)}) as running:
        while server.comes_up(running, url, deadline):
            answer = _ask(evidence, url, context)
            warming_up = answer.status in _WARMING_UP and answer.status != evidence.status
            if not warming_up or time.monotonic() >= deadline:
                break
            time.sleep(server.POLL_SECONDS)
        exit_code = running.wait(0)
    log = context.excerpt(f"$ {command}\n{running.stop().output}")
    if answer is not None:
        outcome = _compare(evidence, url, context, answer)
        output = outcome.output if outcome.passed else f"{outcome.output}\n\n{log}".lstrip()
        return replace(outcome, output=output, note=context.excerpt(f"served by {command}"))
    if exit_code is None:
        reason = f"{command} did not open port {port} within {seconds:.3g} s"
        remedy = "make it listen on $PORT, or raise [http] boot_timeout"
    else:
        reason = f"{command} exited {exit_code} before it opened port {port}"
        remedy = "make the server start, or correct [http] serve"
    return Outcome(evidence, Code.SERVER_NOT_STARTED, reason, remedy, output=log)


def _ask(evidence: Evidence, url: str, context: RunContext) -> Answer:
    seconds = context.timeout(evidence)
    return fetch(
        evidence.method.upper(),
        url,
        follow=evidence.status // 100 != 3,
        seconds=seconds if evidence.timeout else min(seconds, REQUEST_SECONDS),
        enough=lambda answer: answer.status != evidence.status or evidence.text in answer.text,
    )


def _compare(evidence: Evidence, url: str, context: RunContext, answer: Answer) -> Outcome:
    moved = f" (redirected to {answer.url})" if answer.url != url else ""
    shown = context.excerpt(f"HTTP {answer.status}{moved}\n{answer.text}")[:_SHOWN_CHARACTERS]
    outcome = Outcome(evidence, output=shown if answer.status else "")
    code, remedy = Code.HTTP_FAILED, "fix the endpoint, or correct the evidence"
    if answer.status == evidence.status and evidence.text in answer.text:
        return outcome
    if answer.status not in (None, evidence.status):
        reason = f"returned {answer.status}{moved}, expected {evidence.status}"
    elif answer.timed_out:
        reason, remedy = "no complete answer came in time", "make it answer, or raise the timeout"
        # A deployment that does not answer is down, unless we are the ones who ran out of time.
        if is_local(url) or not context.timeout(evidence):
            code = Code.TIMEOUT
    elif answer.status is None:
        reason, remedy = f"no answer: {answer.error}", "bring the server up, or correct the URL"
    else:
        cut = len(answer.body) >= LARGEST_BODY
        where = f"the first {LARGEST_BODY >> 20} MB of the body" if cut else "the body"
        reason = f'returned {answer.status}{moved}, but "{evidence.text}" is not in {where}'
    return replace(outcome, code=code, reason=reason, remedy=remedy)
