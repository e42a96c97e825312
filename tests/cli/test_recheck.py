import pytest


@pytest.fixture
def runs(tmp_path):
    return tmp_path / "runs"


@pytest.fixture
def closed(project, runs):
    """Three closed tasks, two of which cite the same command."""
    project.write("prove.sh", f'echo "$1" >> {runs}\ngrep -q yes "$1"\n')
    for task, file in (("a", "shared"), ("b", "shared"), ("c", "own")):
        project.write(file, "yes")
        project.task(task, state="done", checks="[red_green]")
        project.manifest(f"command: sh prove.sh {file}", task=task)
    project.task("still-open")
    project.task("ungated", state="done", checks="")
    project.commit("Close three tasks")
    return project


def verdicts(result):
    return {verdict["task_id"]: verdict["overall"] for verdict in result.json}


def test_runs_each_distinct_command_once_and_writes_nothing(closed, runs):
    result = closed.cli("recheck", "--json")
    assert (result.exit, verdicts(result)) == (0, dict.fromkeys("abc", "pass"))
    assert sorted(runs.read_text().split()) == ["own", "shared"]
    assert closed.git("status", "--porcelain") == ""


def test_shows_the_proofs_that_no_longer_hold(closed):
    closed.write("own", "no")
    result = closed.cli("recheck")
    assert result.exit == 1
    assert "FAIL  c" in result.stdout
    assert "2 of 3 closed gated tasks still hold" in result.stdout
    assert closed.cli("recheck", "a").exit == 0


def test_nothing_to_recheck_is_no_failure(shop):
    result = shop.cli("recheck", "--json")
    assert (result.exit, result.json) == (0, [])


def test_shards_cover_every_task_once(closed):
    shards = [closed.cli("recheck", "--json", "--shard", f"{number}/2") for number in (1, 2)]
    assert sorted(task for shard in shards for task in verdicts(shard)) == ["a", "b", "c"]


@pytest.mark.parametrize("shard", ["0/2", "3/2", "half"])
def test_a_malformed_shard_is_a_usage_error(closed, shard):
    result = closed.cli("recheck", "--shard", shard)
    assert (result.exit, "I/N" in result.stderr) == (3, True)


def test_bisect_names_the_commit_and_leaves_the_checkout_alone(closed):
    closed.git("switch", "-qc", "side")
    for number in range(6):
        closed.write("log", str(number))
        closed.write("own", "yes" if number < 2 else "no")
        commit = closed.commit(f"Step {number}")
        if number == 2:
            culprit = commit
    closed.git("switch", "-q", "main")
    closed.write("other", "work")
    closed.commit("Other work")
    closed.git("merge", "-q", "--no-edit", "side")
    closed.write("other", "unsaved")
    before = closed.git("reflog"), closed.git("status", "--porcelain")

    result = closed.cli("recheck", "--bisect")

    assert result.exit == 1
    assert f"broken by {culprit} (Step 2)" in result.stdout
    assert (closed.git("reflog"), closed.git("status", "--porcelain")) == before


def test_bisect_blames_no_commit_for_an_uncommitted_change(closed):
    closed.write("own", "no")
    assert "an uncommitted change" in closed.cli("recheck", "c", "--bisect").stdout
