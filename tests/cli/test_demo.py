def test_the_demo_refuses_then_closes_and_leaves_nothing(project, scratch_home):
    result = project.cli(
        "demo", "--root", ".", env={"GPTODO_TASKS_DIR": "absent", "GIT_DIR": ".git"}
    )
    assert result.exit == 0, result.text
    assert 0 < result.stdout.index("FAIL  fix-discount") < result.stdout.index("PASS  fix-discount")
    assert project.git("status", "--porcelain") == ""
    assert not (scratch_home / ".proof").exists()
