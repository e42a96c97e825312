"""One side's code with the other side's tests."""

import contextlib
import json
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from gptodo_proof.gate.checks.work import Side, Work
from gptodo_proof.system.git import Repo
from gptodo_proof.system.listing import FILE, Entry, Listing

_RUNNER_FILE = re.compile(
    r"\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|\.mocharc\..*|(?:jest|vitest)\.(?:config|setup)\..*"
    r"|setupTests\..*|phpunit\.xml.*|\.rspec"
)
_RUST_TESTS = re.compile(r"^#\[cfg\(test\)\]\s*mod \w+ \{", re.MULTILINE)


def with_tests_of(work: Work, tests: Side, code: Side, also: Iterable[str] = ()) -> Listing:
    """`code`, with the tests, their data and the runner's settings as they are in `tests`."""
    listing = dict(code.listing)
    for path in {*work.changed_tests, *changed_settings(work), *also}:
        listing.pop(path, None)
        if path in tests.listing:
            listing[path] = tests.listing[path]
    inline = {
        path: _split_rust(code.text(path))[0] + _split_rust(tests.text(path))[1]
        for path in work.changed_sources
        if path.endswith(".rs") and path in code.listing and path in tests.listing
    }
    return with_texts(
        work.lab.repo, listing, {p: t for p, t in inline.items() if t != code.text(p)}
    )


def with_texts(repo: Repo, listing: Listing, texts: Mapping[str, str]) -> Listing:
    """A snapshot is built from objects, so each text becomes one that git will later prune."""
    stored = {
        path: repo.run("hash-object", "-w", "--stdin", stdin=text.encode(errors="replace"))
        for path, text in texts.items()
    }
    return {**listing, **{path: Entry(FILE, oid.decode().strip()) for path, oid in stored.items()}}


def changed_settings(work: Work) -> list[str]:
    """The files in which the work changed how tests are run."""
    return [
        path
        for path in work.changed_sources
        if _settings(path, work.old) != _settings(path, work.new)
    ]


def named_files(command: str, cwd: str, paths: Iterable[str]) -> list[str]:
    """Those of `paths` that a command line names."""
    words = {str(PurePosixPath(cwd, word)) for word in re.findall(r"[^\s'\";&|<>()=]+", command)}
    modules = {f"{word.replace('.', '/')}.py" for word in re.findall(r"-m +([\w.]+)", command)}
    return [path for path in paths if path in words or path in modules]


def _settings(path: str, side: Side) -> object:
    """What a file says about running tests. Some hold other things too, even the fix."""
    name = PurePosixPath(path).name
    if _RUNNER_FILE.fullmatch(name):
        return side.listing.get(path)
    with contextlib.suppress(ValueError, AttributeError):
        if name == "pyproject.toml":
            return tomllib.loads(side.text(path)).get("tool", {}).get("pytest")
        if name == "setup.cfg":
            return re.findall(r"(?ms)^\[tool:pytest\].*?(?=^\[|\Z)", side.text(path))
        if name == "package.json":
            package = json.loads(side.text(path))
            scripts = {k: v for k, v in package.get("scripts", {}).items() if "test" in k}
            return scripts, package.get("jest"), package.get("mocha")
    return None


def _split_rust(text: str) -> tuple[str, str]:
    """Rust keeps unit tests in a module at the end of the file that they test."""
    tests = _RUST_TESTS.search(text)
    return (text[: tests.start()], text[tests.start() :]) if tests else (text, "")
