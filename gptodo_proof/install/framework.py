"""Our entry in the configuration of pre-commit, which prek reads too."""

import json
from pathlib import Path
from typing import Any

import yaml

from gptodo_proof.install.blocks import marked, read_text, with_block, without_block, write_text
from gptodo_proof.install.git_hook import PURPOSE, portable_call
from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.policy import Policy

HOOK_ID = "gptodo-proof"
_COMMIT_STAGES = {"pre-commit", "commit"}


def find_entry(config: Path) -> dict[str, Any] | None:
    """The hook that calls us, whoever added it."""
    document = _load(config, read_text(config))
    for repo in document.get("repos") or ():
        hooks = repo.get("hooks") if isinstance(repo, dict) else None
        for hook in hooks if isinstance(hooks, list) else ():
            if isinstance(hook, dict) and HOOK_ID in f"{hook.get('id')} {hook.get('entry')}":
                default = document.get("default_stages") if repo.get("repo") == "local" else None
                return {"stages": default, **hook}
    return None


def runs_on_commit(entry: dict[str, Any]) -> bool:
    return not entry["stages"] or not _COMMIT_STAGES.isdisjoint(map(str, entry["stages"]))


def with_entry(config: Path, policy: Policy) -> str:
    """The file's text with our entry last, so that it judges what formatters leave."""
    text = read_text(config)
    if find_entry(config):
        return text
    if "repos" not in _load(config, text):
        return with_block(text, marked(["repos:", *_entry_lines(policy)], PURPOSE))
    document: Any = yaml.compose(text)
    key, repos = next(pair for pair in document.value if pair[0].value == "repos")
    end = repos.end_mark
    if isinstance(repos, yaml.SequenceNode) and repos.flow_style:
        (entry,) = yaml.safe_load("\n".join(_entry_lines(policy)))
        head = text[: end.index - 1]
        comma = ", " if repos.value and not head.rstrip().endswith(",") else ""
        edited = head + comma + json.dumps(entry) + text[end.index - 1 :]
    else:
        listed = isinstance(repos, yaml.SequenceNode)
        line = text[repos.start_mark.index - repos.start_mark.column :] if listed else ""
        indent = " " * (len(line) - len(line.lstrip(" ")) if listed else key.start_mark.column)
        at_line_start = not text[end.index - end.column : end.index].strip()
        position = end.index - end.column if at_line_start else text.find("\n", end.index) + 1
        edited = with_block(text, marked(_entry_lines(policy), PURPOSE, indent), position or None)
    _load(config, edited)
    return edited


def remove_entry(config: Path) -> None:
    text = without_block(read_text(config))
    # In a flow sequence there is no line for a marking comment.
    start = text.find(json.dumps({"repo": "local", "hooks": [{"id": HOOK_ID}]})[:-3])
    if start >= 0:
        end = json.JSONDecoder().raw_decode(text, start)[1]
        text = text[:start].removesuffix(", ") + text[end:]
    write_text(config, text)


def _entry_lines(policy: Policy) -> list[str]:
    first, *middle, last = (line.replace("'", "'\\''") for line in portable_call(policy))
    return [
        "- repo: local",
        "  hooks:",
        f"    - id: {HOOK_ID}",
        f"      name: {HOOK_ID}",
        "      entry: >-",
        *(f"        {line}" for line in (f"sh -c '{first}", *middle, f"{last}'")),
        "      language: system",
        "      always_run: true",
        "      pass_filenames: false",
        "      verbose: true",
        "      stages: [pre-commit]",
    ]


def _load(config: Path, text: str) -> dict[str, Any]:
    try:
        document = yaml.safe_load(text) or {}
    except (yaml.YAMLError, ValueError) as error:
        raise FormatError(f"{config.name}: not valid YAML: {error}") from error
    if not isinstance(document, dict) or not isinstance(document.get("repos") or [], list):
        raise FormatError(f"{config.name}: expected a `repos` list")
    return document
