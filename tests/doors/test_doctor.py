import pytest

from committing import allowed, everything_in, executable, install


@pytest.fixture
def shop(shop):
    return install(shop)


def test_a_sound_set_up_passes_and_stays_as_it_is(shop):
    shop.task("history", state="done", checks="[long_gone]")
    before = everything_in(shop.root)
    assert "The gate is on" in allowed(shop.cli("doctor"))
    assert everything_in(shop.root) == before


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        ("rm .git/hooks/pre-commit", "hook-missing"),
        ("printf '#!/bin/sh\\n' > .git/hooks/pre-commit", "hook-missing"),
        ("chmod -x .git/hooks/pre-commit", "hook-not-called"),
        ("git config core.hooksPath .githooks", "hook-not-called"),
        ("git config core.hooksPath /dev/null", "hook-not-called"),
        ("echo 'repos: []' > .pre-commit-config.yaml; pre-commit install -f", "hook-missing"),
        ("echo '*.json' > .gitignore", "proof-ignored"),
        ("git rm -q --cached tasks/*; echo tasks/ > .gitignore", "task-ignored"),
        ("gptodo-proof shim install --dir ~/.proof/bin", "wrong-gptodo"),
    ],
)
def test_each_printed_fix_works(shop, damage, code):
    allowed(shop.run("sh", "-c", damage))
    result = shop.cli("doctor", "--json")
    (found,) = (f for f in result.json["findings"] if f["severity"] == "error")
    assert (result.exit, found["code"]) == (1, code)
    allowed(shop.run("sh", "-c", f"{found['remedy'].splitlines()[0]} && gptodo-proof doctor"))


@pytest.mark.parametrize(
    ("path", "content", "said"),
    [
        ("tasks/a.md", "---\ncloseout_checks: [red_gren]\n---\n", "did you mean red_green?"),
        ("tasks/a.md", "---\ncloseout_cheks: [tests]\n---\n", "rename it to closeout_checks"),
        ("tasks/a.md", "---\nstate: new\n---\ncloseout_checks: [tests]\n", "tasks/a.md:4"),
        (".proof.toml", '[gate]\nchecks = ["lnit"]\n', "did you mean lint?"),
        (".proof.toml", "[gate\n", "not valid TOML"),
        (".claude/settings.json", "{,}", "settings.json"),
    ],
)
def test_misspellings(shop, path, content, said):
    shop.write(path, content)
    result = shop.cli("doctor")
    assert result.exit == 1
    assert said in result.stdout


def test_a_hook_written_by_hand_counts(shop):
    executable(shop, ".git/hooks/pre-commit", "#!/bin/sh\nexec gptodo-proof hook pre-commit\n")
    allowed(shop.cli("doctor"))
