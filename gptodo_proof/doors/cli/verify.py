from pathlib import Path
from typing import Annotated

import typer

from gptodo_proof.claims.transcript import last_message
from gptodo_proof.doors.cli.messages import DryRun, OutDir, Session, check_message
from gptodo_proof.doors.cli.options import AsJson, Root


def command(
    transcript: Annotated[
        Path, typer.Option(metavar="FILE", help="A Claude Code transcript or a gptme log.")
    ],
    root: Root = None,
    as_json: AsJson = False,
    dry_run: DryRun = False,
    out_dir: OutDir = None,
    session: Session = "",
) -> int:
    """Check the claims in the last message of a transcript.

    Example: `gptodo-proof verify --transcript turn.jsonl`
    """
    message = last_message(str(transcript))
    return check_message(message, root, out_dir, session, as_json=as_json, dry_run=dry_run)
