"""Changes a JSON text only where its value changes, so that a file stays as its owner laid it out."""

import json
import re
from typing import Any, NamedTuple

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """Of an object or a list. Its texts, one after the other, are all that stands between two commas."""

    space: str
    name: str  # with its colon; empty in a list
    text: str
    key: str
    value: Any


class _Layout(NamedTuple):
    newline: str  # empty in a text of one line
    step: str  # of indentation

    def line(self, depth: int) -> str:
        return self.newline + self.step * depth

    def written(self, value: Any, depth: int) -> str:
        text = json.dumps(value, indent=self.step if self.newline else None, ensure_ascii=False)
        return text.replace("\n", self.line(depth))


def with_value(text: str, value: Any) -> str:
    """`text` is valid JSON with no repeated key. New keys and items go last."""
    body = text.strip(" \t\r\n")
    before, _, after = text.partition(body)
    newline = "\r\n" if "\r\n" in text else "\n"
    if indented := re.search(r"\n([ \t]*)[^\s}]", body):
        layout = _Layout(newline, indented[1])
    else:
        layout = _Layout("", "") if json.loads(body) else _Layout(newline, "  ")
    return before + _changed(body, json.loads(body), value, layout, 0) + after


def _changed(text: str, old: Any, new: Any, layout: _Layout, depth: int) -> str:
    if old == new:
        return text
    if not (old and new and isinstance(old, dict | list) and type(old) is type(new)):
        return layout.written(new, depth)
    members, closing = _members(text)
    kept, fresh = _matched_by_key(members, new) if isinstance(new, dict) else _matched_in_order(members, new)
    parts = [
        own.space + own.name + _changed(own.text, own.value, value, layout, depth + 1) for own, value in kept
    ]
    space = layout.line(depth + 1) if layout.newline else " "
    parts += [space + name + layout.written(value, depth + 1) for name, value in fresh]
    return text[0] + ",".join(parts) + closing


_Matching = tuple[list[tuple[_Member, Any]], list[tuple[str, Any]]]  # members that stay, and new ones by name


def _matched_by_key(members: list[_Member], new: dict[str, Any]) -> _Matching:
    keys = {own.key for own in members}
    fresh = [(f"{json.dumps(key)}: ", value) for key, value in new.items() if key not in keys]
    return [(own, new[own.key]) for own in members if own.key in new], fresh


def _matched_in_order(members: list[_Member], new: list[Any]) -> _Matching:
    kept: list[tuple[_Member, Any]] = []
    to_drop = len(members) - len(new)
    for own in members:
        if to_drop > 0 and (len(kept) == len(new) or own.value != new[len(kept)]):
            to_drop -= 1
        else:
            kept.append((own, new[len(kept)]))
    return kept, [("", value) for value in new[len(kept) :]]


def _members(text: str) -> tuple[list[_Member], str]:
    """Of an object or a list that is not empty, with what follows the last."""
    members, place = [], 1
    while True:
        start = value_start = _past_space(text, place)
        key = ""
        if text[0] == "{":
            key, key_end = _DECODER.raw_decode(text, start)
            value_start = _past_space(text, _past_space(text, key_end) + 1)
        value, end = _DECODER.raw_decode(text, value_start)
        members.append(_Member(text[place:start], text[start:value_start], text[value_start:end], key, value))
        place = _past_space(text, end) + 1
        if text[place - 1] != ",":
            return members, text[end:]


def _past_space(text: str, place: int) -> int:
    found = _SPACE.match(text, place)
    return found.end() if found else place
