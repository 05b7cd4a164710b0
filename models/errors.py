"""The error for requests that cannot be met."""


class InputError(ValueError):
    """Something the user can fix. The commands print its message as one line, without a traceback."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(message.splitlines()))


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)
