import subprocess
import sys

import pytest

from gptodo_proof.model.task import Criterion, Task
from gptodo_proof.trackers.task_file import parse_task


def task(body):
    return parse_task("t.md", f"---\nstate: active\n---\n{body}".encode())


def boxes(body):
    return [(box.text, box.ticked) for box in task(body).criteria]


@pytest.mark.parametrize(
    "body",
    [
        "1. [ ] a *b*",
        "2) [ ] a *b*",
        "+ [ ] a *b*",
        "> - [ ] a *b*",
        "- list\n  - list\n\t- [ ] a *b*",
        "- [ ] a\n      *b*",
        "- [ ] a\r\n*b*\r\n",
        "- [ ] a\n\n  *b*\n  - a note\n\nProse",
        "- 🏃 a *b*",
        "<!-- AC:BEGIN -->\n- [ ] #1 a *b*\n<!-- AC:END -->",
        "<details>\n- [ ] a *b*\n\n</details>",
    ],
)
def test_an_open_box_is_read_whole(body):
    assert boxes(body) == [("a *b*", False)]


def test_a_nested_box_is_a_criterion_of_its_own():
    assert boxes("- [x] a\n  - [ ] b\n- ✅ c") == [("a", True), ("b", False), ("c", True)]


@pytest.mark.parametrize(
    "body",
    [
        "```\n- [ ] a\n```",
        "> ~~~\n> - [ ] a\n> ~~~",
        "Like this:\n\n    - [ ] a",
        "- ```\n  [ ] a\n  ```",
        "<!--\n- [ ] a\n\n- [ ] b\n-->",
        "<pre>\n- [ ] a\n</pre>",
        "- [x](https://example.org)",
        "[ ] a",
    ],
)
def test_examples_comments_and_links_are_no_boxes(body):
    assert boxes(body) == []


def test_tasks_compare_by_their_boxes_and_not_by_their_prose():
    by_hand = Task("t.md", states=("active",), criteria=(Criterion("a", ticked=False),))
    assert len({task("- [ ] a"), task("Prose\n\n* [ ] a"), by_hand}) == 1
    assert task("- [ ] a") != task("- [x] a")


@pytest.mark.parametrize(
    ("checks", "loads"), [("worker_proof_packet", False), ("acceptance_criteria", True)]
)
def test_markdown_is_parsed_only_for_the_check_that_needs_it(project, checks, loads):
    project.task(checks=f"[{checks}]", body="- [ ] a\n")
    project.commit("Start")
    project.task(checks=f"[{checks}]", body="- [x] a\n")
    project.manifest("command: test -d tasks")
    code = (
        "import sys, gptodo_proof; gptodo_proof.close_check('fix-discount', '.');"
        "print('markdown_it' in sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", code], cwd=project.root, text=True)
    assert said.strip() == str(loads)
