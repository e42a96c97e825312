"""Evidence that a shell runs, judged by its exit code and by its tests' outcomes."""

from dataclasses import replace

from gptodo_proof.formats.runners.reading import BAD, merged
from gptodo_proof.model.evidence import Evidence, Outcome
from gptodo_proof.model.findings import Code
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.suite import Status
from gptodo_proof.strategies.probing import probing
from gptodo_proof.strategies.site import Site
from gptodo_proof.system import process


def static_refusal(evidence: Evidence, policy: Policy) -> Outcome | None:
    if evidence.command in ("true", ":", "echo ok", "exit 0") or evidence.command.endswith(
        "|| true"
    ):
        return Outcome(evidence, Code.CANNOT_FAIL, "this command cannot fail", "cite a real check")
    return None


def judge(evidence: Evidence, site: Site) -> Outcome:
    folder = site.root / evidence.cwd
    if refused := static_refusal(evidence, site.policy):
        return refused
    command = evidence.command
    if not command:
        from gptodo_proof.strategies.detection import project_command

        command = project_command(evidence.kind, folder, site.policy)
    if not command:
        return Outcome(evidence, Code.NO_COMMAND, "no command was found", "name the command")
    with probing(site) as probe, site.progress(command):
        run = process.run(command, cwd=folder, timeout=site.timeout(evidence), env=probe.env)
        readings = probe.pytest_runs()
    tests = merged([reading.suite for reading in readings]) if readings else None
    ran = Outcome(
        evidence,
        command=command,
        output=site.excerpt(run.output),
        exit_code=run.exit_code,
        seconds=run.seconds,
        tests=tests,
    )
    if run.exit_code is None:
        return replace(ran, code=Code.TIMEOUT, reason="timed out", remedy="raise the time-out")
    if tests and tests.count(*BAD):
        return replace(ran, code=Code.TESTS_FAILED, reason=tests.summary, remedy="fix the failure")
    if run.exit_code != evidence.exit_code:
        code = Code.TOOL_MISSING if run.exit_code == 127 else Code.COMMAND_FAILED
        return replace(ran, code=code, reason=f"exit {run.exit_code}", remedy="fix the failure")
    if tests and not tests.count(Status.PASSED):
        reason = f"exit 0, but no test passed ({tests.summary})"
        return replace(ran, code=Code.NO_TEST_PASSED, reason=reason, remedy="remove the skip")
    return ran
