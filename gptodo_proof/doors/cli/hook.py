from typing import Annotated

import typer

from gptodo_proof.model.errors import GateError


def command(
    name: Annotated[str, typer.Argument(metavar="pre-commit|stop|session-start")],
) -> int:
    """What the installed hooks call. `init` and `arm` install them."""
    # doors/main.py runs the real hooks before typer is loaded, so only a wrong name gets here.
    raise GateError(f'there is no hook "{name}"; use pre-commit, stop or session-start')
