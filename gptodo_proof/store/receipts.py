"""Each task's latest receipt."""

import dataclasses
import re
import stat
from collections.abc import Callable

from gptodo_proof.formats.json_document import dump_json, parse_json
from gptodo_proof.formats.receipt import SCHEMA_VERSION, parse_receipt, receipt_to_json
from gptodo_proof.formats.schemas import require_valid
from gptodo_proof.model.errors import FormatError, GateError
from gptodo_proof.model.receipt import Attempt, Receipt
from gptodo_proof.model.suite import SuiteRun
from gptodo_proof.store.layout import receipt_path
from gptodo_proof.system import posix
from gptodo_proof.system.files import own_file, write_atomic
from gptodo_proof.system.git import Repo

KEPT_ATTEMPTS = 50
LARGEST_RECEIPT = 64 << 20
_LONGEST_RUN = 1e9  # seconds


def read_receipt(repo: Repo, task_id: str) -> Receipt | None:
    """The receipt on disk, if any. Raises FormatError if it is damaged."""
    path = receipt_path(task_id, ".json")
    file = repo.root / path
    try:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > LARGEST_RECEIPT:
            raise FormatError(f"{path}: not a file of at most {LARGEST_RECEIPT >> 20} MB")
        data = file.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise FormatError(f"{path}: {error.strerror}") from error
    document = parse_json(path, data, largest=LARGEST_RECEIPT)
    try:
        return _sound(parse_receipt(document), document["schema_version"])
    except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError) as error:
        # The schema names the field, but is too slow to be asked about every receipt of a board.
        require_valid("receipt", document, path)
        raise FormatError(f"{path}: not a receipt of this release: {error}") from error


def _sound(receipt: Receipt, version: object) -> Receipt:
    """Raises ValueError where a value is not of the type that its readers count on."""
    texts: list[object] = [receipt.task_id, receipt.report, *receipt.digests.values()]
    for finding in receipt.findings:
        texts += finding.message, finding.remedy, finding.subject
    for part in (*receipt.acceptances, *receipt.ledger):
        texts += vars(part).values()
    for attempt in receipt.attempts:
        texts += attempt.at, attempt.claim, *attempt.reasons
    sound = version == SCHEMA_VERSION and all(type(f.accepted) is bool for f in receipt.findings)
    # Ids go into file names, and into commands that a reviewer copies.
    ids = [*(f.id for f in receipt.findings), *(a.finding_id for a in receipt.acceptances)]
    sound &= all(re.fullmatch(r"[a-z-]{1,40}-[0-9a-f]{4,64}", name) for name in ids)
    for ran in receipt.outcomes:
        cited = ran.evidence
        texts += ran.command, ran.reason, ran.remedy, ran.note, ran.output
        texts += cited.command, cited.cwd, cited.path, cited.text, cited.url, cited.method
        for case in ran.tests.cases if ran.tests else ():
            texts += case.id, case.detail
        sound &= isinstance(ran.seconds, int | float) and abs(ran.seconds) < _LONGEST_RUN
        sound &= isinstance(ran.exit_code, int | None) and isinstance(ran.tests, SuiteRun | None)
    if not (sound and all(isinstance(text, str) for text in texts)):
        raise ValueError("a value is not of its form")
    return receipt


def write_receipt(repo: Repo, receipt: Receipt, to_markdown: Callable[[Receipt], str]) -> Receipt:
    """Replace the task's receipt. The result has its path, and the attempts before it."""
    as_json, as_markdown = (receipt_path(receipt.task_id, end) for end in (".json", ".md"))
    try:
        with posix.locked(repo.local_state / "receipts.lock"):
            attempts = _attempts_so_far(repo, receipt.task_id)
            receipt = dataclasses.replace(receipt, attempts=attempts, report=as_markdown)
            write_atomic(own_file(repo.root, as_json), dump_json(receipt_to_json(receipt)))
            write_atomic(own_file(repo.root, as_markdown), to_markdown(receipt))
    except OSError as error:
        raise GateError(f"cannot write {as_json}: {error.strerror}") from error
    return receipt


def _attempts_so_far(repo: Repo, task_id: str) -> tuple[Attempt, ...]:
    try:
        last = read_receipt(repo, task_id)
    except FormatError:  # as after a merge conflict; the new receipt is the repair
        return ()
    if last is None:
        return ()
    reasons = tuple(finding.message[:200] for finding in last.findings if finding.refuses)
    return (*last.attempts, Attempt(last.at, last.verdict, last.claim, reasons[:5]))[
        -KEPT_ATTEMPTS:
    ]
