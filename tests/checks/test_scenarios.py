import pytest

from scenarios import SCENARIOS


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_scenario(project, scenario):
    result = scenario.play(project)
    assert scenario.is_right(result), result.text
