"""A receipt as Markdown."""

from gptodo_proof.model.receipt import Receipt
from gptodo_proof.report.text import to_text


def to_markdown(receipt: Receipt) -> str:
    return "".join(f"    {line}\n" for line in to_text(receipt).splitlines())
