"""Reads a workflow's name and planned stages from its script, without running it."""

import re

from agenttime_tui.text import clean
from agenttime_tui.timing.facts import Outline

MAX_SCRIPT_BYTES = 4 << 20
_MAX_DEPTH = 32
_ESCAPE = r"(?s)\\(u[0-9a-fA-F]{4}|u\{[0-9a-fA-F]{1,5}\}|x[0-9a-fA-F]{2}|.)"
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_TOKEN = r"""(?s)//[^\n]*|/\*.*?(?:\*/|$)|(["'`])((?:(?!\1)[^\\]|\\.)*+)\1?|[\w$]+|[{}\[\]:,]"""


def read_outline(path: str) -> Outline | None:
    with open(path, encoding="utf-8-sig", errors="replace") as script:
        return outline_in(script.read(MAX_SCRIPT_BYTES))


def outline_in(script: str) -> Outline | None:
    opening = re.search(r"(?m)^\s{0,80}(?:export\s+)?(?:const|let|var)\s+meta\b[^={]{0,80}=\s*\{", script)
    if not opening:
        return None
    name, stages = "", []
    path = [""]  # the key being filled in each open object; "[" for an array
    word, in_value = "", False
    for token in re.compile(_TOKEN).finditer(script, opening.end()):
        text = token[0]
        if text in "{[":
            path.append("[" if text == "[" else "")
            in_value = False
        elif text in "}]":
            path.pop()
        elif text == ":":
            path[-1], in_value = word, True
        elif text == ",":
            in_value = False
        elif not text.startswith("/"):
            word = _text_of(token[2]) if token[1] else text
            if token[1] and in_value and path == ["name"]:
                name = clean(word)
            elif token[1] and (path == ["phases", "["] or (in_value and path == ["phases", "[", "title"])):
                stages.append(clean(word))
        if not 0 < len(path) < _MAX_DEPTH:
            break
    return Outline(name, tuple(dict.fromkeys(filter(None, stages))))


def reads_args(script: str) -> bool:
    return bool(re.search(r"\bargs\b", script))


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code.strip("ux{}"), 16)) if len(code) > 1 else _CONTROLS.get(code, code)


def _text_of(literal: str) -> str:
    """Two escapes can be the halves of one sign."""
    text = re.sub(_ESCAPE, _unescaped, literal)
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
