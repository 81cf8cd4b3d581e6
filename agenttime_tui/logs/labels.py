"""Keeps prompts out of labels.

The client labels an agent that has no label with the first 60 characters of its prompt. A label is
therefore kept only once it is known to differ from the prompt, of which we remember only checksums.
"""

from agenttime_tui.logs.values import key_of
from agenttime_tui.text import clean

_CLIENT_CUT = 60
_OPENING = 32  # signs, spaces apart; this still matches if the client cuts elsewhere
UNKNOWN_PROMPT = -1  # among the checksums, where the prompt may have been in a line that did not read
_NAME_SIGNS = frozenset("abcdefghijklmnopqrstuvwxyz0123456789:_-.#")
_COMPUTED_TASK = "[Workflow harness — computed task]"


def fingerprint(prompt: str) -> list[int]:
    prompt = prompt[:4000]
    if prompt.startswith(_COMPUTED_TASK):  # a one-line preface, then the prompt, indented
        prompt = prompt.partition("\n  ")[2].replace("\n  ", "\n")
    marks = []
    for text in {prompt, prompt.rpartition("</system-reminder>")[2].lstrip()}:
        units = text.encode("utf-16-le", "ignore")[: 2 * _CLIENT_CUT]  # JavaScript cuts by these
        cut = units.decode("utf-16-le", "ignore")
        marks += [key_of(_squeezed(cut)), key_of(_squeezed(text)[:_OPENING])]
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


def _squeezed(text: str) -> str:
    """Without spaces, and without the half of an emoji that a cut can leave."""
    return "".join(text.split()).encode(errors="ignore").decode().rstrip("\ufffd")
