"""Acceptances: one file each, so that two reviewers never conflict in a merge."""

import dataclasses

from gptodo_proof.model.packet import Acceptance
from gptodo_proof.store import layout
from gptodo_proof.store.json_documents import dump_json, parse_json
from gptodo_proof.store.schemas import require_valid
from gptodo_proof.system.files import own_file, write_atomic
from gptodo_proof.system.git import Repo
from gptodo_proof.system.trees import Tree

SCHEMA_VERSION = 1


def acceptance_path(task_id: str, finding_id: str) -> str:
    return f"{layout.ACCEPTANCES}/{layout.file_name(task_id)}/{finding_id}.json"


def acceptance_paths(tree: Tree, task_id: str) -> list[str]:
    return sorted(tree.find([f"{layout.ACCEPTANCES}/{layout.file_name(task_id)}"], (".json",)))


def parse_acceptance(path: str, data: bytes) -> Acceptance:
    document = parse_json(path, data)
    require_valid("acceptance", document, path)
    del document["schema_version"]
    return Acceptance(**document)


def write_acceptance(repo: Repo, acceptance: Acceptance) -> str:
    path = acceptance_path(acceptance.task_id, acceptance.finding_id)
    document = {"schema_version": SCHEMA_VERSION, **dataclasses.asdict(acceptance)}
    require_valid("acceptance", document, "the acceptance")
    write_atomic(own_file(repo.root, path), dump_json(document))
    return path
