"""Telling that a file is unchanged without reading it.

The silent Stop hook uses this, so it imports nothing that Python has not loaded already.
"""

# ruff: noqa: PTH118
import os

_SKIPPED_FOLDERS = (".git", "node_modules")
_SECOND = 1_000_000_000  # in nanoseconds


def stat_files(
    root: str, folders: list[str], suffixes: tuple[str, ...]
) -> dict[str, os.stat_result]:
    """The files below `folders` that have one of `suffixes`, by their path from `root`."""
    found = {}
    pending = list(folders)
    for folder in pending:
        prefix = "" if folder == "." else f"{folder}/"
        try:
            # Through a descriptor, so that no `stat` walks the whole path again.
            descriptor = os.open(os.path.join(root, folder), os.O_RDONLY | os.O_DIRECTORY)
        except (FileNotFoundError, NotADirectoryError):
            continue
        try:
            for child in list(os.scandir(descriptor)):
                name = child.name
                if name.lower().endswith(suffixes) and child.is_file():
                    found[prefix + name] = child.stat()
                elif child.is_dir(follow_symlinks=False) and name not in _SKIPPED_FOLDERS:
                    pending.append(prefix + name)
        finally:
            os.close(descriptor)
    return found


def is_settled(changed_ns: int, now_ns: int) -> bool:
    """Within one tick of the file system's clock, a file could change again and keep its time."""
    counts_whole_seconds = changed_ns % _SECOND == 0
    tick = 2 * _SECOND if counts_whole_seconds else _SECOND // 50
    return abs(now_ns - changed_ns) > tick
