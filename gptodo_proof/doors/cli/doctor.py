import dataclasses

from gptodo_proof.doors.cli.options import AsJson, Root
from gptodo_proof.doors.output import print_json, say
from gptodo_proof.doors.setup.diagnosis import diagnose
from gptodo_proof.gate.workspace import find_repo
from gptodo_proof.model.findings import Severity
from gptodo_proof.model.verdict import Verdict


def command(root: Root = None, as_json: AsJson = False) -> int:
    """Find what has silently turned the gate off, and print each fix. Changes nothing.

    Example: `gptodo-proof doctor`
    """
    ailments = diagnose(find_repo(root))
    failing = any(ailment.severity is Severity.ERROR for ailment in ailments)
    verdict = Verdict.FAIL if failing else Verdict.PASS
    if as_json:
        findings = [dataclasses.asdict(ailment) for ailment in ailments]
        print_json({"overall": verdict, "exit": verdict.exit_code, "findings": findings})
        return verdict.exit_code
    for ailment in ailments:
        mark = "FAIL" if ailment.severity is Severity.ERROR else "warn"
        say(f"{mark}  {ailment.message}\nfix: {ailment.remedy}".replace("\n", "\n      "))
    if not failing:
        say("The gate is on: git calls it on every commit.")
    return verdict.exit_code
