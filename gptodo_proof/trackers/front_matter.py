"""A task's front matter, read as far as it can be: real files are often not valid YAML."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml
from frontmatter.default_handlers import YAMLHandler

LARGEST = 256 << 10
DEEPEST = 32
MOST_ALIASES = 200
MOST_KEYS = 2000

# The base loaders keep every scalar as text, so `id: 4.10` and `on:` survive.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_FENCE = r"(?:-{3,}|\.\.\.)(?:[ \t]+#[^\r\n]*)?[ \t]*(?=[\r\n]|\Z)"
_HANDLER = YAMLHandler(fm_boundary=re.compile(rf"(?<![^\r\n]){_FENCE}"))
_OPENING = re.compile(rf"\s*(?=-)({_FENCE})")
_HEADING = re.compile(r"[\r\n]#{1,6} |\Z")
_KEY = re.compile(r"""(?<![^\r\n])["']?(\w[\w -]{0,80}?)["']?[ \t]*:""")
_TRAILING_COMMENT = re.compile(r"(?<=\s)#.*")
# Same length as what they replace, so that offsets hold.
_LOOKALIKES = str.maketrans("\xa0\ufeff\u200b\u2028\u2029\x85\0", "       ")
_TOO_DEEP = f"the front matter nests deeper than {DEEPEST} levels"
_QUOTES = "\"'“”‘’"


class YamlField(NamedTuple):
    key: str  # lower case, with underscores
    value: Any  # text, or lists and dicts of text
    start: int  # where its lines are in the file
    end: int


class FrontMatter(NamedTuple):
    fields: tuple[YamlField, ...]  # a repeated key appears twice
    start: int  # between the fences
    end: int
    flaw: str = ""  # why the fields may be incomplete

    def named(self, *keys: str) -> list[YamlField]:
        return [field for key in keys for field in self.fields if field.key == key]


def normalised(text: str) -> str:
    """With a plain space for each character that only looks like one."""
    return text if text.isascii() and "\0" not in text else text.translate(_LOOKALIKES)


def read_front_matter(text: str) -> FrontMatter | None:
    text = normalised(text)
    opening = _OPENING.match(text)
    if opening is None:
        return None
    start = opening.end()
    flaw = ""
    try:
        block = _HANDLER.split(text[opening.start(1) :])[0]
    except ValueError:
        block = _HEADING.split(text[start:], 1)[0]
        flaw = "the front matter is never closed by a `---` line"
    flaw = _too_large(block) or flaw or _too_complex(block)
    fields = _fields(block[:LARGEST], start, use_yaml=not flaw)
    return FrontMatter(tuple(fields), start, start + len(block), flaw)


def _too_large(block: str) -> str:
    if len(block) > LARGEST:
        return f"the front matter is larger than {LARGEST >> 10} KB"
    if block.count(":") > MOST_KEYS and len(_KEY.findall(block)) > MOST_KEYS:
        return f"the front matter has more than {MOST_KEYS} keys"
    return ""


def _fields(block: str, offset: int, *, use_yaml: bool) -> Iterator[YamlField]:
    """Each value comes from the whole block as YAML, else its own lines as YAML, else by eye."""

    def load(source: str) -> dict[str, Any]:
        return _load_mapping(source) if use_yaml else {}

    found = list(_KEY.finditer(block))
    keys = [key_name(match[1]) for match in found]
    whole = load(block)
    for key in whole.keys() - set(keys):  # indented, or in a flow mapping
        yield YamlField(key, whole[key], offset, offset + len(block))
    has_repeats = len(set(keys)) < len(keys)  # of which YAML would keep only the last
    ends = [match.start() for match in found[1:]] + [len(block)]
    for key, match, end in zip(keys, found, ends, strict=False):
        loaded = whole
        if has_repeats or key not in whole:
            loaded = load(block[match.start() : end])
        value = loaded[key] if key in loaded else _read_by_eye(block[match.end() : end])
        yield YamlField(key, value, offset + match.start(), offset + end)


def key_name(key: object) -> str:
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


def _load_mapping(block: str) -> dict[str, Any]:
    """The base loader leaves merge keys alone, but a tracker's reads `<<: {state: done}`."""
    found: dict[str, Any] = {}
    pending = [load_value(block)]
    seen = set()
    while pending:
        loaded = pending.pop()
        if isinstance(loaded, dict) and id(loaded) not in seen:
            seen.add(id(loaded))
            merged = loaded.get("<<")
            pending += merged[::-1] if isinstance(merged, list) else [merged]
            found = {key_name(k): value for k, value in loaded.items() if k != "<<"} | found
    return found


def load_value(source: str) -> Any:
    """None if `source` is not valid YAML."""
    try:
        return None if _too_complex(source) else _HANDLER.load(source, Loader=_LOADER)
    except yaml.YAMLError:
        return None


def _too_complex(block: str) -> str:
    """Checked on the event stream: building a very deep document would overflow the C stack."""
    openers = sum(block.count(opener) for opener in ("[", "{", ":", "?", "*", "- "))
    if openers <= DEEPEST:
        return ""
    return _limit_passed_by_events(block)


def _limit_passed_by_events(block: str) -> str:
    depth = aliases = 0
    try:
        for event in yaml.parse(block, Loader=_LOADER):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            elif isinstance(event, yaml.AliasEvent):
                aliases += 1
            if depth > DEEPEST:
                return _TOO_DEEP
            if aliases > MOST_ALIASES:
                return f"the front matter has more than {MOST_ALIASES} aliases"
    except yaml.YAMLError:  # a scanner can give up before it reports any of a long run of brackets
        if re.search(rf"[\[{{]{{{DEEPEST + 1}}}", block):
            return _TOO_DEEP
    return ""


def _read_by_eye(rest: str) -> str | list[str]:
    """What follows a key, taken as a person would take it."""
    first, *more = [
        _TRAILING_COMMENT.sub("", f" {line}").strip() for line in f"{rest} ".splitlines()
    ]
    if first.startswith("["):
        items = " ".join([first, *more])[1:].partition("]")[0].split(",")
        return [unquoted(item) for item in items]
    if first:
        return unquoted(first)
    return [unquoted(re.sub(r"^[-*•–]", "", line)) for line in more if line]


def unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] in _QUOTES and text[-1] in _QUOTES else text
