import codecs

import pytest

from gptodo_proof.trackers.task_file import parse_task

CLEAN = """\
---
title: Café prices
state: done
closeout_checks: [worker_proof_packet]
---
# Prices

- [x] clamp
"""
GATE = "closeout_checks: [worker_proof_packet]"


def read(content):
    return parse_task("tasks/t.md", content if isinstance(content, bytes) else content.encode())


def with_key(line):
    return CLEAN.replace("state:", f"{line}\nstate:")


SAVED = {
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "two-boms": codecs.BOM_UTF8 * 2 + CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16-be": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "utf-16-no-mark": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "latin-1": CLEAN.encode("latin-1"),
    "blank-first-line": "\n  \n" + CLEAN,
    "dots-close": CLEAN.replace("---\n#", "...\n#"),
    "comment-on-fence": CLEAN.replace("---\n", "--- # front\n"),
    "spaces-on-fence": CLEAN.replace("---\n", "---  \n"),
    "no-break-space": CLEAN.replace(": ", ":\xa0"),
    "at-sign": with_key("assignee: @ada"),
    "two-colons": with_key("summary: a: b"),
    "open-quote": with_key('summary: "never closed'),
    "open-list": with_key("depends: [a, b"),
    "tab": with_key("depends:\n\t- a"),
    "content-key": with_key("content: x\nhandler: y\non: z"),
    "impossible-date": with_key("created: 2026-02-31"),
    "unknown-tag": with_key("owner: !person ada"),
    "unknown-alias": with_key("owner: *nobody"),
    "control-character": with_key("note: \x07"),
    "same-key-twice": with_key("state: done"),
    "status-in-body": CLEAN + "\nstatus: todo\nstate: active\n",
    "comments": CLEAN.replace("done", "done  # at last").replace("]\n---", "] # gate\n---"),
    "quoted": CLEAN.replace("state: done", "'state': \"done\""),
    "capital-keys": CLEAN.replace("state:", "State:").replace("closeout_", "Closeout-"),
    "camel-case": CLEAN.replace("closeout_checks", "closeoutChecks"),
    "no-space": CLEAN.replace("checks: ", "checks:"),
    "one-name": CLEAN.replace("[worker_proof_packet]", "worker_proof_packet"),
    "block-list": CLEAN.replace(" [worker_proof_packet]", "\n- worker_proof_packet"),
    "spelt-list": CLEAN.replace("[worker_proof_packet]", "'[worker_proof_packet]'"),
    "label": CLEAN.replace(GATE, "labels:\n  - shop\n  - Needs-Proof"),
    "tag": CLEAN.replace(GATE, "tags: shop, needs-proof"),
    "label-in-invalid-yaml": CLEAN.replace(GATE, "assignee: @ada\nlabels: [needs-proof, @x]"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(content):
    assert read(content) == read(CLEAN)
    assert (read(content).checks, read(content).state) == (("worker_proof_packet",), "done")


IN_DOUBT = {
    "unclosed": (CLEAN.replace("---\n#", "#"), 1),
    "no-opening-fence": (CLEAN.removeprefix("---\n"), 3),
    "no-fences": (f"state: done\n{GATE}\n# Prices\n", 2),
    "heading-first": ("# Prices\n\n" + CLEAN, 6),
    "comment-first": ("<!-- generated -->\n" + CLEAN, 5),
    "label-after-heading": ("# P\n---\nstatus: Done\nlabels:\n  - needs-proof\n---\n", 5),
    "typographic-fences": (CLEAN.replace("---", "—"), 4),
    "in-a-code-block": (f"```markdown\n{CLEAN}```\n", 5),
    "under-the-fence": (f"---\nstate: done\n---\n{GATE}\n# Prices\n", 4),
    "second-front-matter": ("---\nstate: done\n---\n\n" + CLEAN, 8),
    "nested": (CLEAN.replace(GATE, f"meta:\n  {GATE}"), 5),
    "indented": (CLEAN.replace(GATE, f"  {GATE}"), 4),
    "toml": ('+++\nstate = "done"\ncloseout_checks = ["tests"]\n+++\n', 3),
    "json": ('{\n  "state": "done",\n  "closeout_checks": ["tests"]\n}\n', 3),
    "two-states": (with_key("state: active"), 4),
    "two-gates": (with_key("closeout_checks: []"), 5),
    "conflict": (with_key("<<<<<<< HEAD\nstate: active\n======="), 6),
}


@pytest.mark.parametrize(("content", "line"), IN_DOUBT.values(), ids=IN_DOUBT)
def test_an_opt_in_in_doubt_is_gated_and_names_its_line(content, line):
    task = read(content)
    assert task.gated
    assert task.problem.startswith(f"tasks/t.md:{line}: ")
    assert task.is_done(("done",))


PLAIN = "---\nstate: done\n---\n# Write the manual\n\n"
NOT_OPTED_IN = {
    "empty-file": "",
    "mention": PLAIN + f"Explain `{GATE}` and needs-proof.\n",
    "key-on-its-own-line": PLAIN + f"The opt-in is:\n{GATE}\n",
    "label-on-its-own-line": PLAIN + "labels: needs-proof\n- needs-proof\n",
    "example-in-code-block": PLAIN + f"```yaml\n{CLEAN}```\n",
    "example-without-front-matter": f"# Notes\n```\n{CLEAN}```\n",
    "key-without-front-matter": f"# Notes\nThe opt-in is:\n{GATE}\n",
    "rule": "# Notes\n\n---\n\nWe should use closeout_checks.\n",
    "rule-first": "---\n\nWe should use closeout_checks and needs-proof.\n",
    "two-rules": "---\nThink about closeout checks.\n---\nMore.\n",
    "commented-out": CLEAN.replace(GATE, f"# {GATE}"),
    "empty-list": CLEAN.replace(GATE, "closeout_checks: []"),
    "null": CLEAN.replace(GATE, "closeout_checks:"),
    "title": CLEAN.replace(GATE, "summary: Add closeout_checks: everywhere"),
    "block-text": CLEAN.replace(GATE, f"summary: |\n  {GATE}"),
    "other-label": CLEAN.replace(GATE, "tags: [needs-proofreading]"),
    "other-list": CLEAN.replace(GATE, "depends:\n  - needs-proof"),
    "broken-and-ungated": "---\nstate: done\nstate: active\ntitle: [\n",
}


@pytest.mark.parametrize("content", NOT_OPTED_IN.values(), ids=NOT_OPTED_IN)
def test_a_task_that_did_not_opt_in_feels_nothing(content):
    assert not read(content).gated


@pytest.mark.parametrize("spelt", ["4.10", "010", "BACK-4.10", "1e3", "no"])
def test_an_id_is_text(spelt):
    assert read(with_key(f"id: {spelt}")).id == spelt


@pytest.mark.parametrize(
    ("front", "done"),
    [
        ("status: Done", True),
        ("state: COMPLETED", True),
        ("state: active\nstatus: done", True),
        ("state: cancelled", False),
        ("state: ready_for_review", False),
        ("title: done", False),
    ],
)
def test_done_is_state_or_status_in_any_case(front, done):
    assert read(f"---\n{front}\n---\nstatus: done\n").is_done(("done", "completed")) is done


@pytest.mark.parametrize(
    ("front", "checks"),
    [
        ("closeout_checks: tests, lint", ("tests", "lint")),
        ("closeout_checks: \"['tests', 'lint']\"", ("tests", "lint")),
        ("closeout_checks:\n  - command: make e2e", ("command: make e2e",)),
        ("closeout_checks: command: make e2e", ("command: make e2e",)),
        ("labels: [needs-proof:red_green]\ncloseout_checks: lint", ("lint", "red_green")),
        (
            "closeout_checks: [{type: tests, timeout: 1.5}]",
            ('{"type": "tests", "timeout": 1.5}',),
        ),
    ],
)
def test_the_spellings_of_checks(front, checks):
    assert read(f"---\n{front}\n---\n").checks == checks


LAUGHS = "a0: &a0 [x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30)
)
PAST_LIMITS = {
    "nests deeper than 32 levels": with_key("deep: " + "[" * 200 + "]" * 200),
    "more than 200 aliases": with_key(LAUGHS),
    "larger than 256 KB": with_key("long: " + "x" * 300_000),
    "larger than 4 MB": CLEAN + "x" * (5 << 20),
}


@pytest.mark.parametrize("reason", PAST_LIMITS)
def test_past_a_limit_the_refusal_says_which(reason):
    assert reason in read(PAST_LIMITS[reason]).problem


@pytest.mark.parametrize("opening", ["[", "{a: ", "- "])
def test_nesting_that_would_overflow_a_stack_leaves_the_gate_standing(opening):
    assert read(with_key("deep:\n " + opening * 50_000)).checks == ("worker_proof_packet",)


def test_an_opt_in_beyond_what_is_read_is_not_missed():
    assert read(with_key("long: " + "x" * (5 << 20))).gated


@pytest.mark.parametrize(
    "front",
    [
        "<<: {state: done, closeout_checks: [tests]}",
        "a: &a {state: done}\nb: &b {<<: *a, closeout_checks: tests}\n<<: [*b, {state: new}]",
        "<<: {state: new}\nstate: done\ncloseout_checks: tests",
        "state: done\0\ncloseout_checks: tests",
    ],
)
def test_merge_keys_and_padding_hide_nothing(front):
    task = parse_task("tasks/a.md", f"---\n{front}\n---\n".encode())
    assert (task.states, task.checks, task.problem) == (("done",), ("tests",), "")


@pytest.mark.parametrize(
    ("rest", "said"),
    [("a: " + "[" * 100_000, "nests deeper"), ("k: v\n" * 3000, "2000 keys")],
    ids=["brackets", "keys"],
)
def test_more_front_matter_past_the_limits(rest, said):
    data = f"---\nstate: done\ncloseout_checks: tests\n{rest}\n---\n".encode()
    assert said in parse_task("tasks/a.md", data).problem
