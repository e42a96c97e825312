"""Reviewers' acceptances, applied to findings."""

import dataclasses

from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.findings import WAIVABLE_CODES, Code, warning
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.store.acceptances import acceptance_path, parse_acceptance
from gptodo_proof.system.trees import Tree


def apply_acceptances(receipt: Receipt, tree: Tree) -> Receipt:
    """An acceptance covers one finding of one task, and never failed evidence."""
    findings, acceptances = [], []
    for finding in receipt.findings:
        path = acceptance_path(receipt.task_id, finding.id)
        data = tree.read(path) if finding.code in WAIVABLE_CODES else None
        accepted = False
        if data is not None:
            try:
                acceptance = parse_acceptance(path, data)
                if (acceptance.task_id, acceptance.finding_id) != (receipt.task_id, finding.id):
                    raise FormatError(f"{path}: is for another task or finding")
                acceptances.append(acceptance)
                accepted = True
            except FormatError as error:
                remedy = "a reviewer can accept the finding again"
                findings.append(warning(Code.INVALID_ACCEPTANCE, str(error), remedy, path))
        findings.append(dataclasses.replace(finding, accepted=accepted))
    return dataclasses.replace(receipt, findings=tuple(findings), acceptances=tuple(acceptances))
