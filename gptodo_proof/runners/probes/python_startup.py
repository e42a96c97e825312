"""Installed as sitecustomize.py: loads unittest_probe.py if, and when, unittest is imported.

Every Python process of a run starts with it, so it imports nothing that is not there already.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class UnittestWatcher:
    """An import hook that finds nothing. unittest imports `main` last, when the rest is ready."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "unittest.main" and FOLDER in sys.path:
            try:
                __import__("gptodo_proof_unittest").attach()
            except (ImportError, SyntaxError):  # too old a Python, whose output is read instead
                return


def load_shadowed_module() -> None:
    """Run the sitecustomize.py that this one hides, if there is one."""
    ours: Any = sys.modules.pop(__name__)
    position = sys.path.index(FOLDER)
    del sys.path[position]
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = ours
    finally:
        sys.path.insert(position, FOLDER)


FOLDER = __file__.rpartition("/")[0]
sys.meta_path.insert(0, UnittestWatcher())
load_shadowed_module()
