import pytest

from gptodo_proof.model.policy import Policy
from gptodo_proof.system.git import Repo
from gptodo_proof.system.trees import GitTree
from gptodo_proof.trackers.changes import earlier_version
from internals import closed_between, warnings_between

BODY = "Prices must never go below zero, whatever the discount is."
OTHER = "Something else entirely, in other words."


def task(state, checks="", body=BODY, **fields):
    fields |= {"closeout_checks": checks} if checks else {}
    return (
        f"---\nstate: {state}\n"
        + "".join(f"{k}: {v}\n" for k, v in fields.items())
        + f"---\n{body}\n"
    )


OPEN, CLOSED, FREED = task("active", "tests"), task("done", "tests"), task("done")


def trees(project, *states):
    commits = []
    for files in states:
        project.git("rm", "-rq", "--ignore-unmatch", ".")
        for path, content in files.items():
            project.write(path, content)
        commits.append(project.commit())
    return [GitTree.of_commit(Repo.containing(project.root), commit) for commit in commits]


CASES = {
    "closed in place": ({"tasks/a.md": OPEN}, {"tasks/a.md": FREED}, ["tasks/a.md"]),
    "renamed": ({"tasks/a.md": OPEN}, {"tasks/b.md": FREED}, ["tasks/b.md"]),
    "moved and rewritten": (
        {"tasks/a.md": OPEN},
        {"tasks/old/a.md": task("done", body=OTHER)},
        ["tasks/old/a.md"],
    ),
    "only the id stays": (
        {"tasks/a.md": task("active", "tests", id="T-1")},
        {"backlog/b.md": task("done", body=OTHER, id="T-1")},
        ["backlog/b.md"],
    ),
    "moved out of the folders": ({"tasks/a.md": OPEN}, {"done/a.md": FREED}, ["done/a.md"]),
    "moved over a done namesake": (
        {"tasks/a.md": OPEN, "tasks/old/a.md": task("done", body=OTHER)},
        {"tasks/old/a.md": FREED},
        ["tasks/old/a.md"],
    ),
    "a done task moved over it": (
        {"tasks/a.md": OPEN, "tasks/b.md": task("done", body=OTHER, id="b")},
        {"tasks/a.md": task("done", body=OTHER, id="b")},
        ["tasks/a.md"],
    ),
    "born done beside an archived lookalike": (
        {"tasks/a.md": CLOSED},
        {"tasks/old/a.md": CLOSED, "tasks/b.md": CLOSED},
        ["tasks/b.md"],
    ),
    "archived": ({"tasks/a.md": CLOSED}, {"tasks/old/a.md": CLOSED + "More\n"}, []),
    "done, and renamed": ({"tasks/a.md": CLOSED}, {"tasks/b.md": CLOSED}, []),
    "done, and moved into the folders": ({"issues/a.md": CLOSED}, {"tasks/a.md": CLOSED}, []),
    "an ungated lookalike beside a moved gated task": (
        {"tasks/a.md": OPEN},
        {"tasks/now/a.md": OPEN, "tasks/b.md": FREED},
        [],
    ),
    "never gated": ({"tasks/a.md": task("active")}, {"tasks/a.md": FREED}, []),
}


@pytest.mark.parametrize(("before", "after", "closed"), CASES.values(), ids=CASES)
def test_what_a_change_closes(project, before, after, closed):
    old, new = trees(project, before, after)
    found = closed_between(old, new)
    assert [task.path for task in found] == closed
    assert all("tests" in task.checks for task in found)


def test_a_newcomer_does_not_take_the_past_of_a_moved_lookalike(project):
    old, new = trees(project, {"tasks/a.md": OPEN}, {"tasks/x/a.md": OPEN, "tasks/b.md": CLOSED})
    (newcomer,) = closed_between(old, new)
    assert earlier_version(newcomer, old, new, Policy()) is None


@pytest.mark.parametrize(
    ("before", "after", "warning"),
    [
        (OPEN, None, "is deleted while it is open and gated"),
        (OPEN, task("active"), "no longer demands tests"),
        (OPEN, task("active", "worker_proof_packet"), "no longer demands tests"),
        (task("active", "tets"), task("active"), "no longer demands worker_proof_packet"),
        (task("active", "tets"), OPEN, None),
        (task("active", "worker_proof_packet"), OPEN, None),
        (task("cancelled", "tests"), None, None),
        (CLOSED, None, None),
    ],
)
def test_dropped_gates(project, before, after, warning):
    old, new = trees(project, {"tasks/a.md": before}, {"tasks/a.md": after} if after else {})
    messages = [finding.message for finding in warnings_between(old, new)]
    assert messages == ([f"tasks/a.md {warning}"] if warning else [])
