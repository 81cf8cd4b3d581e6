"""Commands for the user to paste, in which every word stays a word."""

import re
from collections.abc import Mapping, Sequence

_PLAIN = r"[A-Za-z0-9_./:-]+"
_POWERSHELL_QUOTES = "(['‘’‚‛])"


def posix_command(folder: str, variables: Mapping[str, str], words: Sequence[str]) -> str:
    """For sh, bash, zsh and fish."""
    settings = [f"{name}={_posix_word(value)}" for name, value in variables.items()]
    command = " ".join([*settings, *map(_posix_word, words)])
    return f"cd {_posix_word(folder)} && {command}" if folder else command


def _posix_word(word: str) -> str:
    """Not `shlex.quote`: inside single quotes, fish reads a backslash as an escape."""
    if re.fullmatch(_PLAIN, word):
        return word
    return "'" + re.sub(r"['\\]", lambda sign: f"'\\{sign[0]}'", word) + "'"


def powershell_command(folder: str, variables: Mapping[str, str], words: Sequence[str]) -> str:
    program, *arguments = words
    steps = [f"Set-Location -LiteralPath {_powershell_word(folder)} -ErrorAction Stop"] if folder else []
    steps += [f"$env:{name} = {_powershell_word(value)}" for name, value in variables.items()]
    return "; ".join([*steps, " ".join([program, *map(_powershell_word, arguments)])])


def _powershell_word(word: str) -> str:
    return "'" + re.sub(_POWERSHELL_QUOTES, r"\1\1", word) + "'"
