"""Keeps secrets and this machine's paths out of everything that we write or show."""

import functools
import os
import re
from pathlib import Path

MASK = "[masked]"
_EXCERPT_CHARACTERS = 16_000

# Patterns are strings, compiled on use: hooks import this module, and most text needs none.
_SECRET_WORDS = (
    r"SECRETS?(?:_?KEY)?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|TOKEN"
    r"|(?:API|ACCESS|PRIVATE)[_-]?KEYS?"
)
_SECRET_NAME = rf"(?:{_SECRET_WORDS})(?![A-Z])|(?:^|_)(?:KEY|PASS|PAT|AUTH|DSN)$|_PWD$|WEBHOOK_URL$"
_HARMLESS_NAME = (
    r"_(?:FILE|PATH|DIR|HELPER|NAME|TYPE|PROVIDER|BACKEND|ENDPOINT)$|TOKEN_UR[IL]$"
    r"|(?:CACHE|SORT|PARTITION|PUBLIC)_KEY$|^GIT_CONFIG_KEY_"
)
# Switches, and the stock passwords of test services, which are also ordinary words.
_HARMLESS_VALUE = (
    r"(?i)true|false|none|null|enabled|disabled|required|optional|default|masked|\d{1,7}"
    r"|postgres|mysql|redis|root|admin|guest|user|pass|password|secret|changeme|example"
    r"|test|testing|development|dummy|placeholder"
)
_SHORTEST_SECRET = 6  # masking "1" or "yes" everywhere would make output unreadable
_SHORTEST_PIECE = 10  # of a value that pytest shortened with "..."
_LONGEST_PIECE = 120

_END_OF_COLOUR = r"[\d\[]m"
_KEY_LABEL = r"[A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_LINES = r"(?:(?:\s|\\[nr])*+(?:[A-Za-z0-9+/=]{16,}+|[A-Z][\w-]{3,12}: [\w,-]++))*+"
_GAP = r"\n\[\.\.\. \d+ bytes left out \.\.\.\]\n"  # where the middle of huge output was dropped
_LONGEST_TOKEN = 8_000


def _word_start(prefix: str) -> str:
    """`prefix`, though not inside a word. A colour code or an escaped newline is no word."""
    after = rf"(?<=\\[nrt]{prefix})|(?<={_END_OF_COLOUR}{prefix})|(?<=%[23][0D]{prefix})"
    return rf"{prefix}(?:(?<![A-Za-z0-9]{prefix})|{after})"


# Each pattern is tried only on text that holds one of its lower-case cues. The group `keep` is
# not secret. The group `skip` steps over a near miss, which keeps the search linear.
_SHAPES = {
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"): r"gh[pousr]_[A-Za-z0-9]{30,}",
    ("github_pat_",): r"github_pat_\w{30,}",
    ("glpat-",): r"glpat-[\w-]{20,}",
    ("sk-",): _word_start("sk-") + r"(?:[\w-]*?[A-Za-z0-9]{16}[\w-]*|(?P<skip>[\w-]*))",
    ("k_live_", "k_test_"): _word_start("[sr]k_") + r"(?:live|test)_[A-Za-z0-9]{16,}",
    ("xox",): r"xox[abeprs]-[A-Za-z0-9-]{10,}",
    ("hooks.slack.com",): r"(?P<keep>hooks\.slack\.com/services/)[\w/]{20,}",
    ("akia", "asia"): _word_start("A[KS]IA") + r"[A-Z0-9]{16}\b",
    ("aiza",): r"AIza[\w-]{35}",
    ("npm_",): r"npm_[A-Za-z0-9]{36}",
    ("pypi-age",): r"pypi-AgE[\w-]{30,}",
    ("hf_",): _word_start("hf_") + r"[A-Za-z0-9]{30,}",
    ("eyj",): r"eyJ[\w-]{8,}+(?:\.eyJ[\w-]{8,}+\.[\w-]{8,}|(?P<skip>))",
    ("private key",): (
        rf"-----BEGIN{_KEY_LABEL}"
        rf"(?:(?:[^-]++|-(?!----))*+-----END{_KEY_LABEL}|(?=[\s\\]++\w){_KEY_LINES})"
    ),
    ("://",): r"(?P<keep>://[^\s/:@]{0,100}+:)(?![$\[{<*%]|\d+[?#,\"'])[^\s/@]{3,200}+(?=@)",
    ("bearer ",): r"(?P<keep>[Bb]earer )(?=[\w.~+/=-]{0,200}?(?:\d|[a-z][A-Z]))[\w.~+/=-]{16,}",
    ("authorization",): r"(?i)(?P<keep>authorization[\"']?: [\"']?(?:basic|token) )[\w.+/=-]{12,}",
    ("secret", "passw", "passphrase", "credential", "token", "key"): (
        # NAME=value as a shell has it, unless the value is a reference, a path or a stand-in.
        rf"(?P<keep>(?:{_SECRET_WORDS})=[\"']?)"
        r"(?![$\[{<`/.~]|(?i:test|dummy|fake|example))(?=[^\s\"']{0,200}?\d)[^\s\"']{12,}"
    ),
    ("secret", "passw", "token", "key"): (
        # In JSON, YAML, code or a query, only a value that looks random: the rest are names.
        rf"(?i)(?P<keep>(?:{_SECRET_WORDS})[\"']? ?[:=] ?[\"']?)"
        r"(?:(?=[a-z0-9+/]{0,40}?\d[a-z])[a-z0-9+/]{20}[\w+/=-]*+(?![(.]\w)|(?P<skip>[\w+/-]{20,}))"
    ),
}


@functools.cache
def _is_secret_name(name: str) -> bool:
    name = name.upper()
    return bool(re.search(_SECRET_NAME, name)) and not re.search(_HARMLESS_NAME, name)


@functools.lru_cache(maxsize=256)
def _spellings(value: str) -> frozenset[str]:
    """A secret as programs print it: whole, line by line, escaped, or inside a URL."""
    import json
    from urllib.parse import quote

    if value.startswith("/") and os.path.lexists(value):
        return frozenset()  # says where the secret is kept
    parts = {part.strip() for part in (value, *value.splitlines())}
    return frozenset(
        spelling
        for part in parts
        if len(part) >= _SHORTEST_SECRET and not re.fullmatch(_HARMLESS_VALUE, part)
        for spelling in (
            part,
            repr(part)[1:-1],
            json.dumps(part)[1:-1],
            quote(os.fsencode(part), safe=""),
            os.fsencode(part).decode(errors="replace"),
        )
    )


def _mask_values(text: str) -> str:
    names = filter(_is_secret_name, os.environ)
    values = {spelling for name in names for spelling in _spellings(os.environ[name])}
    for value in sorted(values, key=lambda value: (-len(value), value)):
        text = _mask_shortened(value, text.replace(value, MASK))
    return text


def _mask_shortened(value: str, text: str) -> str:
    """Hide the start or the end of `value` where it stands beside "..."."""
    if "..." in text and (value[:_SHORTEST_PIECE] in text or value[-_SHORTEST_PIECE:] in text):
        for size in range(min(len(value), _LONGEST_PIECE), _SHORTEST_PIECE - 1, -1):
            text = text.replace(f"{value[:size]}...", f"{MASK}...")
            text = text.replace(f"...{value[-size:]}", f"...{MASK}")
    return text


def _mask_cut(text: str) -> str:
    """Hide both edges of a gap in the output: half a secret matches nothing."""
    gap = re.search(_GAP, text) if " bytes left out ...]" in text else None
    if gap is None:
        return text
    start = max(text.rfind("\n", 0, gap.start()) + 1, gap.start() - _LONGEST_TOKEN)
    rest = re.compile(
        rf"(?s:[^-]{{0,{_LONGEST_TOKEN}}}+)-----END{_KEY_LABEL}|.{{0,{_LONGEST_TOKEN}}}"
    )
    return text[:start] + MASK + gap[0] + rest.sub(MASK, text[gap.end() :], count=1)


def _hidden(match: re.Match[str]) -> str:
    groups = match.groupdict()
    kept = groups.get("keep", "")
    if groups.get("skip") is not None or re.fullmatch(_HARMLESS_VALUE, match[0][len(kept) :]):
        return match[0]
    return kept + MASK


def mask(text: str) -> str:
    """Hide the values of secret-named variables, and well-known token shapes."""
    text = _mask_values(_mask_cut(text))
    lowered = text.lower()
    for cues, pattern in _SHAPES.items():
        if any(cue in lowered for cue in cues):
            text = re.sub(pattern, _hidden, text)
    return text


def holds_secret(text: str) -> bool:
    return mask(text) != text


def relativise(text: str, *roots: Path) -> str:
    """Spell paths under `roots` as relative ones, and the home folder as `~`."""
    places = [(str(root), "", ".") for root in roots] + [(str(Path.home()), "~/", "~")]
    for place, prefix, itself in sorted(places, key=lambda row: -len(row[0])):
        if len(place) > 1 and place in text:
            name = re.escape(place)
            whole = rf"{name}(?:(?<![\w.~-]{name})|(?<={_END_OF_COLOUR}{name}))"
            text = re.sub(rf"{whole}/(?=[\w.])", prefix, text)
            text = re.sub(rf"{whole}(?![\w-]|\.\w)", itself, text)
    return text


def excerpt(output: str, *roots: Path) -> str:
    """Output that is fit for a receipt. Masking comes first: a cut could split a secret."""
    text = relativise(mask(output), *roots)
    if len(text) <= _EXCERPT_CHARACTERS:
        return text
    head = text[: _EXCERPT_CHARACTERS // 4]
    tail = text[-(_EXCERPT_CHARACTERS * 3 // 4) :]
    return f"{head}\n[... {len(text) - len(head) - len(tail)} characters left out ...]\n{tail}"
