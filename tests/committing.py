"""Commits made through the installed hook, and what they leave behind."""

import os

from project import CLAMP


def commit(project, *arguments, **options):
    """Commit what is staged."""
    return project.run("git", "commit", "-m", "Work", *arguments, **options)


def commit_all(project, *arguments, **options):
    project.git("add", "-A")
    return commit(project, *arguments, **options)


def allowed(result):
    assert result.exit == 0, result.text
    return result.text


def refused(result, reason="no manifest holds a proof packet"):
    assert result.exit != 0, result.text
    assert reason in result.text, result.text
    return result.text


def install(project):
    allowed(project.cli("init", "--no-claude"))
    return project


def close_honestly(project, evidence=CLAMP):
    project.fix()
    project.manifest(f"command: {evidence}")
    project.mark_done()


def counting(project):
    """Evidence that needs the fix, and the file to which each of its runs adds a line."""
    log = project.root.parent / "runs.log"
    script = f"open({str(log)!r}, 'a').write('ran\\n')\nassert 'max' in open('pricing.py').read()\n"
    project.write("check.py", script)
    log.touch()
    return "python check.py", log


def executable(project, path, script):
    file = project.write(path, script)
    file.chmod(0o755)
    return file


def everything_in(folder):
    """Each path with its mode and its bytes or target, git's own files included."""

    def content(path):
        return path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()

    paths = (
        folder / parent / name for parent, dirs, files in os.walk(folder) for name in dirs + files
    )
    return {path.relative_to(folder): (path.lstat().st_mode, content(path)) for path in paths}
