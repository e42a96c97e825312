from typing import Annotated

import typer

from gptodo_proof.doors.cli.messages import DryRun, OutDir, Session, check_message
from gptodo_proof.doors.cli.options import AsJson, Root


def command(
    claim: Annotated[str, typer.Argument(metavar="CLAIM", help="An agent's words.")],
    root: Root = None,
    as_json: AsJson = False,
    dry_run: DryRun = False,
    out_dir: OutDir = None,
    session: Session = "",
) -> int:
    """Check a claim in plain language by running the real thing.

    Example: `gptodo-proof check "All tests pass and the build is clean"`
    """
    return check_message(claim, root, out_dir, session, as_json=as_json, dry_run=dry_run)
