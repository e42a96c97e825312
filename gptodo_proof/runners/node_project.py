"""The commands of a JavaScript or TypeScript project."""

import re
from pathlib import Path

from gptodo_proof.runners.project_files import (
    WATCHES_OR_REWRITES,
    has,
    nearest,
    read_table,
    read_text,
)

_LOCK_FILES = {
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
}
_ONLY_TALKS = re.compile(r"""(?:(?:echo\b(?:"[^"]*"|'[^']*'|[^&|;])*+|exit \d+|true|:)[ &;]*)*+""")
_CALLED_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn|bun) +(?:run +)?([\w:.-]+)")
_WATCHES_OUTSIDE_CI = re.compile(r"\b(?:react-scripts|craco|react-app-rewired) test\b")


def manager(folder: Path) -> str:
    declared = str(read_table(folder / "package.json").get("packageManager")).partition("@")[0]
    if declared in _LOCK_FILES.values():
        return declared
    return _LOCK_FILES.get(Path(nearest(folder, *_LOCK_FILES)).name, "npm")


def scripts(folder: Path) -> dict[str, str]:
    """Those that do something: npm's "no test specified" does not."""
    return {
        name: body
        for name, body in read_table(folder / "package.json", "scripts").items()
        if isinstance(body, str) and not _ONLY_TALKS.fullmatch(body.strip())
    }


def script(folder: Path, *names: str) -> str:
    """Runs the first of these scripts that ends by itself and leaves the sources alone."""
    known = scripts(folder)
    for name in filter(known.__contains__, names):
        body = "\n".join(known.get(part, "") for part in (f"pre{name}", name, f"post{name}"))
        body += "".join(f"\n{known.get(called, '')}" for called in _CALLED_SCRIPT.findall(body))
        if not WATCHES_OR_REWRITES.search(body):
            tool = manager(folder)
            # `bun test` is Bun's own runner, not the script.
            line = f"{tool} test" if name == "test" and tool != "bun" else f"{tool} run {name}"
            if re.search(r"\bng test$", known[name]):
                return f"{line}{' --' if tool == 'npm' else ''} --watch=false"
            return f"CI=true {line}" if _WATCHES_OUTSIDE_CI.search(body) else line
    return ""


def test_runner(folder: Path) -> str:
    """For a project that has no usable test script."""
    if not has(folder, "package.json"):
        return ""
    named = scripts(folder).get("test", "").split()
    named += read_table(folder / "package.json", "devDependencies")
    for tool, arguments in (("vitest", " run"), ("jest", ""), ("mocha", "")):
        if tool in named:
            return _installed(folder, tool) + arguments
    if "--test" in named:
        return "node --test"
    test_files = (f"{place}*.{word}.[jt]s*" for place in ("", "*/") for word in ("test", "spec"))
    return "bun test" if manager(folder) == "bun" and has(folder, *test_files) else ""


def eslint(folder: Path) -> str:
    in_manifest = read_table(folder / "package.json", "eslintConfig")
    configured = in_manifest or has(folder, "eslint.config.*", ".eslintrc*")
    return f"{_installed(folder, 'eslint')} ." if configured else ""


def tsc(folder: Path) -> str:
    if not has(folder, "tsconfig.json"):
        return ""
    # Without --build, a config that only lists other projects checks nothing and exits 0.
    lists_projects = '"references"' in read_text(folder / "tsconfig.json")
    return f"{_installed(folder, 'tsc')} {'--build' if lists_projects else '--noEmit'}"


def _installed(folder: Path, tool: str) -> str:
    # Not npx, which downloads what is missing.
    if nearest(folder, ".pnp.cjs"):
        return f"yarn run {tool}"
    return nearest(folder, f"node_modules/.bin/{tool}") or tool
