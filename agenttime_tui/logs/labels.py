"""Keeps prompts out of labels.

The client labels an agent that has no label with the first 60 characters of its prompt. A label is
therefore kept only once it is known to differ from the prompt, of which we remember two checksums.
"""

from agenttime_tui.logs.values import key_of
from agenttime_tui.text import clean

_CLIENT_CUT = 60
_OPENING = 32  # signs, spaces apart; this still matches if the client cuts elsewhere
_COMPUTED_TASK = "[Workflow harness — computed task]"


def fingerprint(prompt: str) -> list[int]:
    prompt = prompt[:4000]
    if prompt.startswith(_COMPUTED_TASK):  # a one-line preface, then the prompt, indented
        prompt = prompt.partition("\n  ")[2].replace("\n  ", "\n")
    cut = prompt.encode("utf-16-le", "ignore")[: 2 * _CLIENT_CUT].decode(
        "utf-16-le", "ignore"
    )  # as in JavaScript
    return [key_of(_squeezed(cut)), key_of(_squeezed(prompt)[:_OPENING])]


def own_label(label: object, prompt: list[int]) -> str:
    """The label, or nothing if it is the prompt's opening. With no prompt to go by, no sentence."""
    if not isinstance(label, str):
        return ""
    squeezed = _squeezed(label)
    if not prompt:
        return "" if label.count(" ") > 2 or len(squeezed) >= _OPENING else clean(label)
    return "" if key_of(squeezed) in prompt or key_of(squeezed[:_OPENING]) in prompt else clean(label)


def _squeezed(text: str) -> str:
    """Without spaces, and without the half of an emoji that a cut can leave."""
    return "".join(text.split()).encode(errors="ignore").decode().rstrip("\ufffd")
