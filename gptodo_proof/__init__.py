"""A closeout gate for git-tracked markdown tasks.

from gptodo_proof import Verdict, close_check

receipt = close_check("fix-discount")
if receipt.verdict is not Verdict.PASS:
    print([finding.message for finding in receipt.findings])
"""

TYPE_CHECKING = False  # even `typing` costs too much for a hook that runs on every turn
if TYPE_CHECKING:
    from gptodo_proof.cli.api import close_check
    from gptodo_proof.model.errors import GateError
    from gptodo_proof.model.evidence import Outcome
    from gptodo_proof.model.findings import Finding
    from gptodo_proof.model.receipt import Receipt
    from gptodo_proof.model.verdict import Verdict

__version__ = "0.1.0"
__all__ = ["Finding", "GateError", "Outcome", "Receipt", "Verdict", "close_check"]

_HOMES = {
    "close_check": "cli.api",
    "Finding": "model.findings",
    "GateError": "model.errors",
    "Outcome": "model.evidence",
    "Receipt": "model.receipt",
    "Verdict": "model.verdict",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
