"""The manifests of one tree, by the task that they name."""

import re
from collections import defaultdict
from functools import cached_property

from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.packet import Manifest
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.task import Task
from gptodo_proof.store import layout
from gptodo_proof.store.caches import names_by_path
from gptodo_proof.store.manifests import link_name, links, parse_manifest
from gptodo_proof.store.schemas import is_vetted, note_vetted
from gptodo_proof.system.trees import Tree
from gptodo_proof.trackers.folders import policy_of
from gptodo_proof.trackers.tasks import task_names


class ManifestIndex:
    """The manifests of one tree, by the task that they name."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    @cached_property
    def _links(self) -> dict[str, list[str]]:
        stamps = self.tree.find([layout.STATE], (layout.MANIFEST_SUFFIX,))
        return names_by_path(self.tree, "manifests", stamps, links)

    @cached_property
    def _paths(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path, names in self._links.items():
            for name in names:
                paths[name].append(path)
        return paths

    @cached_property
    def nameless(self) -> list[str]:
        """Unreadable manifests in which no task's name can be made out."""
        return sorted(path for path in self._paths.get("", ()) if len(self._links[path]) == 1)

    @cached_property
    def strays(self) -> list[str]:
        """Those of `nameless` whose path does not say whose they are either."""
        return [
            path
            for path in self.nameless
            if not (path.startswith(f"{layout.MANIFESTS}/") and path.count("/") > 2)
            and not path_mentions(path, list(self._tasks))
        ]

    @cached_property
    def _tasks(self) -> set[str]:
        try:
            policy = policy_of(self.tree)
        except FormatError:  # of an old commit; the policy in force was read before
            policy = Policy()
        return {
            name for known in task_names(self.tree, policy.task_dirs).values() for name in known
        }

    def paths_for(self, task: Task) -> list[str]:
        """Those that name the task: in their content, or by their path where that says nothing."""
        names = set(map(link_name, (*task.names, *task.tracking)))
        named = {
            path
            for name in names
            for path in self._paths.get(name, ())
            # Two tasks can track one issue. A runner's own job id, though, names no other task.
            if (first := self._links[path][0]) in names or not first or first not in self._tasks
        }
        own_names = [layout.file_name(task.id).casefold(), task.stem.casefold()]
        return sorted(named | {p for p in self.nameless if path_mentions(p, own_names)})

    def parse(self, path: str, data: bytes) -> Manifest:
        is_new = not is_vetted(self.tree.repo, "manifest", data)
        manifest = parse_manifest(path, data, validate=is_new)
        if is_new and not manifest.problems and not self.tree.read_only:
            note_vetted(self.tree.repo, "manifest", data)
        return manifest


def path_mentions(path: str, names: list[str]) -> bool:
    """Whether a folder or the file is called `NAME`, or that with a number, as in `NAME-2`."""
    parts = path.casefold().removesuffix(layout.MANIFEST_SUFFIX).split("/")[1:]
    return any(
        re.fullmatch(rf"(?:[\dtz.:_-]+[._-])?{re.escape(name)}(?:[._-][\da-ftz.:_-]+)?", part)
        for part in parts
        for name in names
        if name in part
    )
