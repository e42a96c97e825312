"""The documents that have passed their schema, since loading jsonschema is a third of a check."""

import contextlib
import hashlib

from gptodo_proof.formats.schemas import schema_source
from gptodo_proof.model.errors import GateError
from gptodo_proof.system.files import write_atomic
from gptodo_proof.system.git import Repo

_NOTE = "vetted"
_KEPT = 200
_VERSION = b"1"  # of the rules that lie outside the schemas


def is_vetted(repo: Repo, schema: str, data: bytes) -> bool:
    return _digest(schema, data) in _digests(repo)


def note_vetted(repo: Repo, schema: str, data: bytes) -> None:
    with contextlib.suppress(GateError):  # a read-only git directory only costs time
        kept = [*_digests(repo), _digest(schema, data)][-_KEPT:]
        write_atomic(repo.local_state / _NOTE, b"\n".join(kept))


def _digests(repo: Repo) -> list[bytes]:
    try:
        return (repo.local_state / _NOTE).read_bytes().split()
    except OSError:
        return []


def _digest(schema: str, data: bytes) -> bytes:
    rules = (_VERSION, schema_source(schema), schema_source("packet"))
    return hashlib.sha256(b"\0".join([*rules, data])).hexdigest().encode()
