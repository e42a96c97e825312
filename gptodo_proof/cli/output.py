"""Printing."""

import contextlib
import json
import os
import sys
from collections.abc import Sequence

from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.verdict import overall
from gptodo_proof.report.text import to_text
from gptodo_proof.store.receipts import receipt_to_json
from gptodo_proof.text.terminal import one_line, plain


def write(text: str) -> None:
    """Print text that a renderer has made safe. A reader that left does not change the verdict."""
    try:
        print(text, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def say(text: str = "") -> None:
    write(plain(text))


def print_json(document: object) -> None:
    # GitHub Actions obeys `##[` anywhere in a line. Escaped, it is the same JSON.
    write(json.dumps(document, indent=2).replace("##[", "#\\u0023["))


def in_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def report(receipts: Sequence[Receipt], *, as_json: bool, as_list: bool = False) -> int:
    """Print verdicts, and return the exit code of the worst."""
    if as_json:
        documents = [receipt_to_json(receipt) for receipt in receipts]
        print_json(documents if as_list or len(documents) != 1 else documents[0])
    else:
        write("\n\n".join(to_text(receipt, colour=in_colour()) for receipt in receipts))
    return overall(receipt.verdict for receipt in receipts).exit_code


def progress(label: str) -> contextlib.AbstractContextManager[object]:
    """A spinner while something runs, on a terminal only."""
    if not sys.stderr.isatty():
        return contextlib.nullcontext()
    from rich.console import Console
    from rich.text import Text

    from gptodo_proof.system.secrets import mask

    return Console(stderr=True).status(Text(one_line(mask(label)), no_wrap=True))
