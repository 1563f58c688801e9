"""The error that users are meant to read."""


class Step1XError(Exception):
    """A fault that the user can put right. The message names the cause, then the remedy."""


def missing_extra(extra: str, purpose: str) -> Step1XError:
    return Step1XError(f'{purpose} needs the {extra} extra. In this pack\'s folder, run: pip install ".[{extra}]"')
