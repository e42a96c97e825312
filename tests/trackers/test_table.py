"""The places that cannot import the table of trackers must agree with it."""

import re

import pytest

from gptodo_proof.model.policy import Policy
from gptodo_proof.model.task import Task
from gptodo_proof.store import watch
from gptodo_proof.system.files import shipped
from gptodo_proof.trackers import backlog_md, gptodo
from gptodo_proof.trackers.states import is_active, is_cancelled, is_in_review
from gptodo_proof.trackers.table import TRACKERS, tracker_of

FOLDERS = tuple(tracker.FOLDER for tracker in TRACKERS)
VARIABLES = tuple(tracker.FOLDER_VARIABLE for tracker in TRACKERS if tracker.FOLDER_VARIABLE)


def test_the_default_policy_covers_every_tracker():
    assert Policy().task_dirs == FOLDERS
    for tracker in TRACKERS:
        assert set(tracker.STATES.done) <= set(Policy().done_states)


def test_the_silent_stop_hook_looks_where_every_tracker_does():
    assert watch.TASK_FOLDERS == FOLDERS
    assert watch.FOLDER_VARIABLES == VARIABLES


def test_the_commit_hook_looks_where_every_tracker_does():
    script = shipped("hooks/pre-commit").read_text()
    assert re.findall(r"folders='(.*?)'", script) == ['"'.join(FOLDERS)]
    assert tuple(re.findall(r"extra=\$\{(\w+):-\}", script)) == VARIABLES


@pytest.mark.parametrize(
    ("path", "config", "owner"),
    [
        ("tasks/a.md", "other.yml", gptodo),
        ("backlog/tasks/a.md", "other.yml", backlog_md),
        (".backlog/tasks/a.md", "other.yml", backlog_md),
        ("plan/tasks/a.md", "plan/config.yml", backlog_md),
        ("plan/tasks/a.md", "backlog.config.yml", backlog_md),
    ],
)
def test_whose_task_it_is(project, path, config, owner):
    project.write(config, "")
    assert tracker_of(project.root, path) is owner


@pytest.mark.parametrize(
    ("state", "meanings"),
    [
        ("In Progress", [is_active]),
        ("in_progress", [is_active]),
        ("WIP", [is_active]),
        ("ready-for-review", [is_in_review]),
        ("Needs Review", [is_in_review]),
        ("Canceled", [is_cancelled]),
        ("cancelled", [is_cancelled]),
        ("inactive", []),
    ],
)
def test_state_words_are_read_in_any_spelling(state, meanings):
    task = Task("tasks/a.md", states=(state,))
    assert [means for means in (is_active, is_in_review, is_cancelled) if means(task)] == meanings
