"""The one error that a user is expected to see."""

# The logger for what a command tells the user last, where it won't scroll away.
SUMMARY = "mmdpd.summary"


class InputError(Exception):
    """A problem that the user can mend. The message names the file, the cause and the remedy."""
