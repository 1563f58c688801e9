"""The error that users are meant to read."""


class Step1XError(Exception):
    """A fault that the user can put right. The message names the cause, then the remedy."""
