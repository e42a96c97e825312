"""The board and its receipts as one HTML page that needs nothing else."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from gptodo_proof.model.board import REPORT_MARK, Row, Standing
from gptodo_proof.report import wording
from gptodo_proof.report.text import headline
from gptodo_proof.report.timeline import timeline
from gptodo_proof.system.masking import masked
from gptodo_proof.text.terminal import plain
from gptodo_proof.text.times import now

_TEMPLATES = Path(__file__).with_name("templates")
# Shared out between the tasks, so that a large board stays a page that a browser can open.
_OUTPUT_CHARACTERS, _LEAST_OUTPUT = 10_000_000, 400
_LIST_ITEMS, _LEAST_ITEMS, _MOST_ITEMS = 50_000, 5, 500
_ON_REQUEST = (Standing.CANCELLED, Standing.NOT_GATED)


def to_html(rows: Sequence[Row], project: str, commit: str = "") -> str:
    receipts = [row.receipt for row in rows if row.receipt]
    outputs = sum(bool(ran.output) for receipt in receipts for ran in receipt.outcomes)
    counts = Counter(row.standing for row in rows)
    style, script = ((_TEMPLATES / name).read_text("utf-8") for name in ("page.css", "page.js"))
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "wording": wording,
        "headline": headline,
        "lines": lambda text: plain(text).strip().splitlines() or [""],
        "longest_output": max(_OUTPUT_CHARACTERS // max(outputs, 1), _LEAST_OUTPUT),
        "longest_list": min(max(_LIST_ITEMS // max(len(receipts), 1), _LEAST_ITEMS), _MOST_ITEMS),
    }
    return environment.get_template("page.html.j2").render(
        rows=map(masked, rows),
        total=len(rows),
        waiting=sum(bool(row.review) for row in rows),
        counts={s: counts[s] for s in Standing if counts[s] or s not in _ON_REQUEST},
        plot=timeline(receipts),
        project=masked(project),
        commit=commit[:10],
        made=wording.when(now()),
        mark=Markup(REPORT_MARK),
        style=Markup(style),
        script=Markup(script),
        policy=(
            "default-src 'none'; base-uri 'none'; form-action 'none'; "
            f"style-src {_source(style)}; script-src {_source(script)}"
        ),
    )


def _as_text(value: object) -> object:
    """Autoescaping leaves colour codes, and the characters that reorder a line."""
    return plain(value) if type(value) is str and not value.isprintable() else value


def _source(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"
