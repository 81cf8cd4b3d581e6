"""Reads a workflow's name and planned stages from its script, without running it."""

import re

from agenttime_tui.text import clean
from agenttime_tui.timing.facts import Outline

MAX_SCRIPT_BYTES = 4 << 20
_MAX_DEPTH = 32
_TOKEN = r"""(?s)//[^\n]*|/\*.*?(?:\*/|$)|(["'`])((?:(?!\1)[^\\]|\\.)*+)\1?|[\w$]+|[{}\[\]:,]"""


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
            word = re.sub(r"\\(u[0-9a-fA-F]{4}|.)", _unescaped, token[2]) if token[1] else text
            if token[1] and in_value and path == ["name"]:
                name = clean(word)
            elif token[1] and (path == ["phases", "["] or (in_value and path == ["phases", "[", "title"])):
                stages.append(clean(word))
        if not 0 < len(path) < _MAX_DEPTH:
            break
    return Outline(name, tuple(dict.fromkeys(filter(None, stages))))


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if len(escape[1]) == 5 else escape[1]
