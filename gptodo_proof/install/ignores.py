"""`.gitignore` exceptions that let proof into git, and nothing else that was ignored."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from gptodo_proof.install.blocks import block_in, marked, read_text, with_block
from gptodo_proof.install.journal import Journal
from gptodo_proof.store import layout
from gptodo_proof.system.checkout import ignore_rules
from gptodo_proof.system.files import inside
from gptodo_proof.system.git import Repo
from gptodo_proof.system.trees import WorkTree

_ANY_TASK = "any-task-0"
_FUTURE_PROOF = (
    f"{layout.MANIFESTS}/{_ANY_TASK}/0{layout.MANIFEST_SUFFIX}",
    f"{layout.RECEIPTS}/{_ANY_TASK}.json",
    f"{layout.RECEIPTS}/{_ANY_TASK}.md",
    f"{layout.ACCEPTANCES}/{_ANY_TASK}/0.json",
)
_PROOF_PATTERNS = (
    f"/{layout.STATE}/**/*{layout.MANIFEST_SUFFIX}",
    f"/{layout.RECEIPTS}/*.json",
    f"/{layout.RECEIPTS}/*.md",
    f"/{layout.ACCEPTANCES}/*/*.json",
)
_DEEPEST_NESTING = 4  # of .gitignore files, each of which can overrule the one above
_GLOB_ESCAPES = str.maketrans({char: f"\\{char}" for char in "\\*?["})


def ignored_proof(repo: Repo) -> dict[str, str]:
    """Proof that exists or will, and that git ignores; each with the file of the rule."""
    manifests = WorkTree(repo).find([layout.STATE], (layout.MANIFEST_SUFFIX,))
    return ignore_rules(repo, [*_FUTURE_PROOF, *sorted(manifests)])


def let_proof_in(repo: Repo, journal: Journal) -> list[str]:
    """Returns the files that were changed."""
    changed = []
    for _ in range(_DEEPEST_NESTING):
        by_folder = defaultdict(list)
        for path, source in ignored_proof(repo).items():
            nested = source.startswith(f"{layout.STATE}/")
            by_folder[source.rpartition("/")[0] if nested else ""].append(path)
        for folder, paths in by_folder.items():
            name = f"{folder}/.gitignore".lstrip("/")
            file = inside(repo.root, name)
            text, exceptions = read_text(file), _exceptions(folder)
            lines = [*block_in(text).splitlines()[1:-1], *_openings(repo, paths, folder)]
            lines = [*dict.fromkeys(line for line in lines if line not in exceptions), *exceptions]
            # At the end, since the last matching line wins.
            rest = text.replace(block_in(text), "")
            if journal.write(file, with_block(rest, marked(lines, "proof belongs in git"))):
                changed.append(name)
    return list(dict.fromkeys(changed))


def _exceptions(folder: str) -> list[str]:
    if not folder:
        return [f"!{pattern}" for pattern in _PROOF_PATTERNS]
    below = [
        p.removeprefix(f"/{folder}") for p in _PROOF_PATTERNS[1:] if p.startswith(f"/{folder}/")
    ]
    return [f"!{pattern}" for pattern in (f"*{layout.MANIFEST_SUFFIX}", *below)]


def _openings(repo: Repo, paths: list[str], folder: str) -> Iterator[str]:
    """Git never looks into an ignored folder: open it, and ignore its files one by one instead."""
    chains = [[str(parent) for parent in PurePosixPath(path).parents[-2::-1]] for path in paths]
    with _folders_of_future_proof(repo):
        shut = ignore_rules(
            repo, sorted({name for chain in chains for name in chain}), tracked_too=True
        )
    for chain in chains:
        if outermost := next((name for name in chain if name in shut), None):
            relative = f"/{outermost}".removeprefix(f"/{folder}" if folder else "")
            pattern = relative.translate(_GLOB_ESCAPES).replace(_ANY_TASK, "*")
            yield from (f"!{pattern}/", f"{pattern}/**", f"!{pattern}/**/")


@contextlib.contextmanager
def _folders_of_future_proof(repo: Repo) -> Iterator[None]:
    """A rule such as `state/` matches only what is a folder on disk."""
    with contextlib.ExitStack() as stack:
        for path in _FUTURE_PROOF:
            for folder in inside(repo.root, path).parents[::-1]:
                if not folder.exists():
                    folder.mkdir()
                    stack.callback(folder.rmdir)
        yield
