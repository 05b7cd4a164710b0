"""The error for requests that cannot be met."""


class InputError(ValueError):
    """Something the user can fix. The commands print its message as one line, without a traceback."""
