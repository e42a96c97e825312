"""A refusal is data. These exceptions mean that the gate could not work."""


class GateError(Exception):
    """Bad usage, configuration or surroundings. The message names the cause and the fix."""


class FormatError(GateError):
    """A file that cannot be read as what it should be. The message names the place."""
