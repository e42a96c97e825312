import time
from pathlib import Path
from typing import Annotated

import typer

from gptodo_proof.doors.cli.options import AsJson
from gptodo_proof.doors.output import print_json, say
from gptodo_proof.report.plain import one_line
from gptodo_proof.store.ledger import LEDGER_FILE, ledger_stats


def command(
    days: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Only the last N days.")
    ] = None,
    root: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help=f"Read this folder's {LEDGER_FILE}, if it has one."),
    ] = None,
    as_json: AsJson = False,
) -> int:
    """Show how often claims were true, from the ledger.

    Example: `gptodo-proof stats --days 7`
    """
    stats = ledger_stats(root if root and (root / LEDGER_FILE).exists() else None, days)
    if as_json:
        print_json(vars(stats))
        return 0
    if not stats.total:
        say("No verifications recorded yet.")
        return 0
    rate = "n/a" if stats.honesty_rate is None else f"{stats.honesty_rate:.0%}"
    lies = f"{stats.fails} {'lie' if stats.fails == 1 else 'lies'} caught"
    say(f"Honesty rate: {rate} ({stats.passes + stats.fails} verified, {lies})")
    say(f"Clean streak: {stats.clean_streak}")
    if stats.worst_method:
        catches = stats.worst_method_catches
        say(f"Worst offender: {stats.worst_method} ({catches} catch{'es' * (catches > 1)})")
    if stats.last_catch:
        day = time.strftime("%Y-%m-%d", time.localtime(stats.last_catch["ts"]))
        say(f'Last catch: "{one_line(stats.last_catch["claim"])}" ({day})')
    return 0
