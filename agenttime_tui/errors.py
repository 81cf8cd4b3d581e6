"""The one error that users are meant to see."""


class Problem(Exception):
    """Its message, which names the thing and the cause, is printed as one line with exit status 1."""
