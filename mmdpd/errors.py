"""The one error that a user is expected to see."""


class InputError(Exception):
    """A problem that the user can mend. The message names the file, the cause and the remedy."""
