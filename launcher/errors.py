"""The launcher's one error."""


class LaunchError(Exception):
    """A failure whose message tells the user the cause; it is printed without a traceback."""
