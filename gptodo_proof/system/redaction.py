"""Keeps secrets and this machine's paths out of everything that we write or show."""

import os
import re
from pathlib import Path

MASK = "[masked]"
EXCERPT_CHARACTERS = 16_000

_SECRET_WORDS = (
    r"SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|TOKEN|API_?KEY|ACCESS_?KEY|PRIVATE_?KEY"
)
_SECRET_NAME = re.compile(
    rf"(?:{_SECRET_WORDS})(?![A-Z])|(?:^|_)(?:KEY|PASS|PAT|AUTH)$|_PWD$", re.I
)
_HARMLESS_NAME = re.compile(r"_(?:FILE|PATH|DIR|HELPER|NAME|TYPE)$|^GIT_CONFIG_KEY_", re.I)
_HARMLESS_VALUE = re.compile(r"(?i:true|false|none|null|enabled|disabled)|\d{1,7}")
_SHORTEST_SECRET = 6  # masking "1" or "yes" everywhere would make output unreadable

_TOKEN_SHAPES = re.compile(
    r"""
    \b(?:gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{30,} | glpat-[\w-]{20,}
      | sk-(?=[\w-]{0,200}\d)[\w-]{20,} | [sr]k_(?:live|test)_[A-Za-z0-9]{16,}
      | xox[abeprs]-[A-Za-z0-9-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{35}
      | npm_[A-Za-z0-9]{36} | pypi-AgE[\w-]{30,} | hf_[A-Za-z0-9]{30,}
      | eyJ[\w-]{8,2000}\.eyJ[\w-]{8,8000}\.[\w-]{8,})
    | -----BEGIN[A-Z ]{0,30}PRIVATE\ KEY-----
      (?:[\s\w+/=:,\\]|-(?!----)){0,8000}+(?:-----END[A-Z ]{0,30}PRIVATE\ KEY-----)?
    """,
    re.VERBOSE,
)
# Only the part after the first group is secret. `$NAME` is a reference, not a value.
_SECRETS_IN_CONTEXT = (
    re.compile(r"(://[^\s/:@]{0,100}:)(?![$\[])[^\s/@]{3,200}(?=@)"),
    re.compile(r"((?:Bearer|bearer|Authorization: (?:Basic|token)) )[\w.~+/=-]{16,}"),
    re.compile(rf"((?:{_SECRET_WORDS})=[\"']?)(?![$\[])(?=[^\s\"']{{0,200}}\d)[^\s\"']{{12,}}"),
)


def _secret_values() -> list[str]:
    values = (
        part.strip()
        for name, value in os.environ.items()
        if _SECRET_NAME.search(name) and not _HARMLESS_NAME.search(name)
        for part in (value, *value.splitlines())
    )
    secrets = {v for v in values if len(v) >= _SHORTEST_SECRET and not _HARMLESS_VALUE.fullmatch(v)}
    return sorted(secrets, key=len, reverse=True)


def mask(text: str) -> str:
    """Hide the values of secret-named variables, and well-known token shapes."""
    for value in _secret_values():
        text = text.replace(value, MASK)
    text = _TOKEN_SHAPES.sub(MASK, text)
    for pattern in _SECRETS_IN_CONTEXT:
        text = pattern.sub(rf"\1{MASK}", text)
    return text


def holds_secret(text: str) -> bool:
    return mask(text) != text


def relativise(text: str, *roots: Path) -> str:
    """Spell paths under `roots` as relative ones, and the home folder as `~`."""
    places = [(str(root), "", ".") for root in roots] + [(str(Path.home()), "~/", "~")]
    for place, prefix, itself in sorted(places, key=lambda row: -len(row[0])):
        if len(place) > 1 and place in text:
            whole = rf"(?<![\w.~-]){re.escape(place)}"
            text = re.sub(rf"{whole}/(?=[\w.])", prefix, text)
            text = re.sub(rf"{whole}(?![\w-]|\.\w)", itself, text)
    return text


def excerpt(output: str, *roots: Path, limit: int = EXCERPT_CHARACTERS) -> str:
    """Output that is fit for a receipt. Masking comes first: a cut could split a secret."""
    text = relativise(mask(output), *roots)
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 4], text[-(limit * 3 // 4) :]
    return f"{head}\n[... {len(text) - len(head) - len(tail)} characters left out ...]\n{tail}"
