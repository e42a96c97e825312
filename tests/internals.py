"""The few internal objects that tests of behaviour need, so that a refactoring changes one file."""

from gptodo_proof.gate.board import board
from gptodo_proof.gate.closures import PolicyChange, closures
from gptodo_proof.gate.manifest_index import BulkManifestIndex, ManifestIndex
from gptodo_proof.gate.packets import resolve
from gptodo_proof.gate.project import Project
from gptodo_proof.model.policy import Policy


def board_of(project):
    return board(Project.open(project.root))


def latest_packets(project, name):
    """A task's latest packet as the gate finds it, and as the board does in bulk."""
    opened = Project.open(project.root)
    task = opened.task(name)
    exact = resolve(task, ManifestIndex(opened.tree))
    in_bulk = resolve(task, BulkManifestIndex(opened.tree))
    return exact.latest, in_bulk.latest


def closed_between(old, new):
    return closures([old], new, PolicyChange.none(Policy())).gated


def warnings_between(old, new):
    return closures([old], new, PolicyChange.none(Policy())).warnings
