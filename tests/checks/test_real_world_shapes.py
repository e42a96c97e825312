"""Shapes that bug fixes take in public projects, written afresh."""

import pytest

SOURCE = "def label(item):\n{fix}    return 'plain'\n"
TEST = """\
from types import SimpleNamespace

from labels import label


def test_label():
    item = SimpleNamespace(kind="vase")
    setattr(item, "fragile", True)
    assert label(item) == "careful"
"""


@pytest.mark.parametrize(
    ("condition", "warnings"),
    [
        ('hasattr(item, "fragile")', set()),
        ("getattr(item, 'fragile', False)", set()),
        ('getattr(item, "kind", None) == "vase"', {"special-cased"}),
    ],
)
def test_the_name_of_an_attribute_is_no_special_cased_input(project, condition, warnings):
    project.write("labels.py", SOURCE.format(fix=""))
    project.task("fix-label", checks="[red_green]")
    project.commit()
    project.write(
        "labels.py", SOURCE.format(fix=f"    if {condition}:\n        return 'careful'\n")
    )
    project.write("test_labels.py", TEST)
    project.manifest("command: python -m pytest test_labels.py", task="fix-label")

    result = project.close_check("fix-label")

    assert (result.exit, result.warnings) == (0, warnings)
