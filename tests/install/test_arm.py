import hashlib
import json
import shutil
import sys
from pathlib import Path

import pytest

from gptodo_proof.agents.clients import DEFAULT_CLIENT
from gptodo_proof.install.arming import arm, armed_events, disarm, is_armed
from gptodo_proof.model.errors import GateError
from gptodo_proof.store.layout import proof_home

hook_group = DEFAULT_CLIENT.hook_group
THEIRS = {"hooks": [{"type": "command", "command": "say done"}]}
FULL = {"model": "é", "hooks": {"Stop": [THEIRS], "PreToolUse": []}, "env": {"A": "}],"}}
ORIGINALS = [
    b"",
    b"{}",
    b"{\n}\n",
    b'{"hooks": { }}',
    b'{"hooks":{"Stop":[ ],"SessionStart":[]}}',
    b'{\n  "number": 1.50,\n  "escaped": "\\u00e9"\n}',
    json.dumps(FULL).encode(),
    json.dumps(FULL, indent="\t", ensure_ascii=False).encode(),
    json.dumps(FULL, indent=4).replace("\n", "\r\n").encode("utf-8-sig"),
    json.dumps(FULL, indent=2).encode("utf-16"),
]


@pytest.mark.parametrize("original", ORIGINALS)
def test_arm_keeps_every_setting_and_disarm_restores_the_bytes(tmp_path, original):
    file = tmp_path / "settings.json"
    file.write_bytes(original)
    assert arm(file) and is_armed(file) and not arm(file)
    assert arm(file, subagents=True)

    expected = json.loads(original or "{}")
    for event in ("SessionStart", "Stop", "SubagentStop"):
        expected.setdefault("hooks", {}).setdefault(event, []).append(hook_group(event))
    assert json.loads(file.read_bytes()) == expected
    assert file.read_bytes().startswith(original[:1])

    assert disarm(file) and not is_armed(file) and not disarm(file)
    assert file.read_bytes() == original


@pytest.mark.parametrize("indent", [2, 4, "\t"])
def test_the_addition_is_laid_out_like_the_file(tmp_path, indent):
    file = tmp_path / "settings.json"
    file.write_text(json.dumps(FULL, indent=indent))
    arm(file)
    assert file.read_text() == json.dumps(json.loads(file.read_text()), indent=indent)


@pytest.mark.parametrize("action", [arm, disarm, is_armed])
@pytest.mark.parametrize(
    "text", ['{"a": 1,}', "[]", '// note\n{"a": 1}', '{"hooks": null}', '{"hooks": {"Stop": {}}}']
)
def test_a_file_that_cannot_be_parsed_is_left_alone(tmp_path, action, text):
    file = tmp_path / "settings.json"
    file.write_text(text)
    with pytest.raises(GateError, match=r"settings\.json"):
        action(file)
    assert file.read_text() == text


def test_disarm_keeps_a_hook_that_was_added_beside_ours(tmp_path):
    file = tmp_path / "settings.json"
    group = {"hooks": hook_group("Stop")["hooks"] + THEIRS["hooks"]}
    file.write_text(json.dumps({"hooks": {"Stop": [group]}}))
    disarm(file)
    assert json.loads(file.read_text()) == {"hooks": {"Stop": [THEIRS]}}


def test_an_empty_list_of_the_user_outlasts_later_edits(tmp_path):
    file = tmp_path / "settings.json"
    file.write_text('{"model": "a", "hooks": {"Stop": [ ]}}')
    arm(file)
    file.write_text(file.read_text().replace('"a"', '"b"'))
    disarm(file)
    assert file.read_text() == '{"model": "b", "hooks": {"Stop": [ ]}}'


def test_disarm_also_removes_hooks_that_came_with_the_file(tmp_path):
    file = tmp_path / "settings.json"
    file.write_text(json.dumps({"model": "a", "hooks": {"Stop": [hook_group("Stop")]}}))
    arm(file)
    disarm(file)
    assert json.loads(file.read_text()) == {"model": "a"}


@pytest.mark.parametrize(
    ("note", "original"),
    [
        ({"absent": "folder"}, None),
        ({"": "{ }"}, "{ }"),
        ({"hooks": "{ }"}, '{"hooks": { }}'),
        ({"hooks.Stop": "[ ]"}, '{"hooks": {"Stop": [ ]}}'),
        ({}, '{"model": "a"}'),
    ],
)
def test_the_note_of_an_earlier_version_is_honoured(tmp_path, note, original):
    file = tmp_path.resolve() / "client" / "settings.json"
    file.parent.mkdir()
    file.write_text(original or "")
    arm(file)
    (proof_home() / "armed" / hashlib.sha256(bytes(file)).hexdigest()).write_text(json.dumps(note))
    disarm(file)
    assert (file.read_text() if file.parent.exists() else None) == original


def test_arm_works_where_its_journal_cannot_be_written(tmp_path, monkeypatch):
    monkeypatch.setenv("PROOF_HOME", "/dev/null/proof")
    file = tmp_path / "settings.json"
    file.write_text('{"model": "a"}')
    assert arm(file) and disarm(file)
    assert file.read_text() == '{"model": "a"}'


def test_a_linked_file_stays_a_link(tmp_path):
    (tmp_path / "dotfile").write_text("{}")
    (tmp_path / "settings.json").symlink_to("dotfile")
    arm(tmp_path / "settings.json")
    assert armed_events(tmp_path / "dotfile") == ["SessionStart", "Stop"]


def test_the_commands_work_from_a_subfolder_and_leave_nothing_behind(shop):
    assert shop.cli("status", cwd="tests").stdout == "disarmed\n"
    assert shop.cli("arm", cwd="tests").exit == 0
    assert shop.cli("status").stdout == "armed\n"
    assert shop.cli("status", "--json").json["events"] == ["SessionStart", "Stop"]
    assert shop.cli("disarm", "--settings", ".claude/settings.json").exit == 0
    assert not (shop.root / ".claude").exists()


def test_a_broken_file_is_a_usage_error(shop):
    shop.write(".claude/settings.json", '{"a": 1,}')
    result = shop.cli("arm")
    assert result.exit == 3
    assert "settings.json:1: not valid JSON" in result.stderr


def test_the_command_finds_an_inactive_environment_and_says_when_there_is_none(shop, tmp_path):
    shop.cli("arm")
    text = shop.read(".claude/settings.json")
    assert str(Path(sys.executable).parent) not in text and str(tmp_path) not in text
    command = json.loads(text)["hooks"]["Stop"][0]["hooks"][0]["command"]
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "git").symlink_to(shutil.which("git"))
    bare = {"PATH": str(tmp_path / "bin")}
    event = json.dumps({"session_id": "s", "last_assistant_message": "Hello."})

    here = shop.run("/bin/sh", "-c", command, env=bare, stdin=event)
    assert (here.exit, here.text) == (0, "")
    teammate = shop.run("/bin/sh", "-c", command, env=bare | {"HOME": str(tmp_path)}, stdin=event)
    assert teammate.exit == 0
    assert "not installed" in teammate.json["systemMessage"]
