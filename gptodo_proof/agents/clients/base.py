"""What the rest of the package needs from a program that runs a coding agent."""

from __future__ import annotations

from abc import ABC, abstractmethod

TYPE_CHECKING = False  # importing typing would take a fifth of the Stop hook's time
if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path
    from typing import Any


class Client(ABC):
    """Every client keeps a log, and runs commands in a shell."""

    title: str  # as shown to a person
    shell_variables: tuple[str, ...]  # set in the shells that it starts


class HookClient(Client):
    """A client that can also run our hooks."""

    project_settings: str  # the committed file that `arm` edits, relative to the root
    events: Mapping[str, str]  # the client's event -> our `gptodo-proof hook NAME`
    stop_event: str  # settings with our hook on this event are armed
    subagent_event: str  # armed only on request

    @abstractmethod
    def settings_files(self, root: Path) -> list[Path]:
        """Every file from which the client takes hooks for this project."""

    @abstractmethod
    def hook_group(self, event: str, *options: str) -> dict[str, Any]:
        """The entry that runs our hook, to add to the event's list in a settings file."""
