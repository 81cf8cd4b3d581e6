"""Keeps prompts out of labels.

The client labels an agent that has no label with the first 60 characters of its prompt. A label is
therefore kept only once it is known to differ from the prompt, of which we remember only checksums.
"""

from agenttime_tui.logs.claude_text import as_the_script_gave_it
from agenttime_tui.logs.values import key_of
from agenttime_tui.text import clean

_CLIENT_CUT = 60
_OPENING = 32  # signs, spaces apart; this still matches if the client cuts elsewhere
UNKNOWN_PROMPT = -1  # among the checksums, where the prompt may have been in a line that did not read
_NAME_SIGNS = frozenset("abcdefghijklmnopqrstuvwxyz0123456789:_-.#")


def fingerprint(prompt: str) -> list[int]:
    prompt = as_the_script_gave_it(prompt[:4000])
    marks = []
    for text in {prompt, prompt.rpartition("</system-reminder>")[2].lstrip()}:
        units = text.encode("utf-16-le", "ignore")[: 2 * _CLIENT_CUT]  # JavaScript cuts by these
        cut = units.decode("utf-16-le", "ignore")
        marks += [key_of(_squeezed(cut)), key_of(_opening(text))]
    return marks


def own_label(label: object, prompt: list[int]) -> str:
    """The label, or nothing if it is the prompt's opening. With no prompt to go by, only a plain name."""
    if not isinstance(label, str):
        return ""
    name, mark, attempt = label.rpartition(" (retry ")  # the record adds it
    if mark and attempt.removesuffix(")").isdigit():
        label = name
    squeezed = _squeezed(label)
    is_name = len(label) < _OPENING and _NAME_SIGNS.issuperset(label.lower())
    if (not prompt or UNKNOWN_PROMPT in prompt) and not is_name:
        return ""
    return "" if key_of(squeezed) in prompt or key_of(squeezed[:_OPENING]) in prompt else clean(label)


def _opening(text: str) -> str:
    """Nearly always it lies in the first few lines, and squeezing all of a prompt is slow."""
    squeezed = _squeezed(text[: 8 * _OPENING])
    if len(squeezed) < _OPENING:
        squeezed = _squeezed(text)
    return squeezed[:_OPENING]


def _squeezed(text: str) -> str:
    """Without spaces, and without the half of an emoji that a cut can leave."""
    return "".join(text.split()).encode(errors="ignore").decode().rstrip("\ufffd")
