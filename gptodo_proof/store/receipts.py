"""Each task's latest receipt."""

import dataclasses
from collections.abc import Callable

from gptodo_proof.formats.json_document import dump_json, parse_json
from gptodo_proof.formats.receipt import parse_receipt, receipt_to_json
from gptodo_proof.formats.schemas import require_valid
from gptodo_proof.model.errors import FormatError, GateError
from gptodo_proof.model.receipt import Attempt, Receipt
from gptodo_proof.store.layout import receipt_path
from gptodo_proof.system import posix
from gptodo_proof.system.files import inside, write_atomic
from gptodo_proof.system.git import Repo

KEPT_ATTEMPTS = 50
LARGEST_RECEIPT = 64 << 20


def read_receipt(repo: Repo, task_id: str) -> Receipt | None:
    """The receipt on disk, if any. Raises FormatError if it is damaged."""
    path = receipt_path(task_id, ".json")
    try:
        data = (repo.root / path).read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    document = parse_json(path, data, largest=LARGEST_RECEIPT)
    require_valid("receipt", document, path)
    try:
        return parse_receipt(document)
    except (KeyError, TypeError, ValueError) as error:
        raise FormatError(f"{path}: not a receipt of this release: {error}") from error


def write_receipt(repo: Repo, receipt: Receipt, to_markdown: Callable[[Receipt], str]) -> Receipt:
    """Replace the task's receipt. The result has its path, and the attempts before it."""
    as_json, as_markdown = (receipt_path(receipt.task_id, end) for end in (".json", ".md"))
    try:
        with posix.locked(repo.local_state / "receipts.lock"):
            attempts = _attempts_so_far(repo, receipt.task_id)
            receipt = dataclasses.replace(receipt, attempts=attempts, report=as_markdown)
            write_atomic(inside(repo.root, as_json), dump_json(receipt_to_json(receipt)))
            write_atomic(inside(repo.root, as_markdown), to_markdown(receipt))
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
