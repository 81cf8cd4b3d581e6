"""What a label says of the item that its agent works on."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from agenttime_tui.timing.stage_titles import role, stage_key

_PARTS = r"[:/|#\s]+"
_ROUND = r"(?i)[-_(\s]*(?:r|round|rnd|pass|try|attempt|iter|v)?[-_\s]*\d{1,2}\)?"
_ROUND_WORDS = ("round", "pass", "attempt", "try")
_ONLY_A_NUMBER = r"(?i)(?:r|round|pass|try|attempt|iter)?[-_:]?\d*"
_LABELS_KEPT = 4096


def item_names(labels: Sequence[tuple[str, str]]) -> list[str]:
    """What is left of each label, given with its stage, once the words for its role and round are gone."""
    parts = [label_parts(label) for label, _ in labels]
    uses = Counter((stage, part) for own, (_, stage) in zip(parts, labels, strict=True) for part in set(own))
    stems = Counter(
        (stage, stem) for own, (_, stage) in zip(parts, labels, strict=True) for stem in set(map(_stem, own))
    )

    def score(own: _RoleWord, stage: str) -> tuple[bool, int, int, bool]:
        return own.names_stage, stems[stage, _stem(own.word)], uses[stage, own.word], own.is_known_role

    names = []
    for own, (label, stage) in zip(parts, labels, strict=True):
        if len(own) < 2:
            names.append("")
            continue
        first, last = _role_words(label, stage)
        names.append(last.rest if score(last, stage) > score(first, stage) else first.rest)
    return names


def _stem(word: str) -> str:
    """`review1` and `review2` are one role."""
    return word.rstrip("0123456789") or word


class _RoleWord(NamedTuple):
    """A word at one end of a label, which may be the one that names the agent's role."""

    word: str
    names_stage: bool
    is_known_role: bool
    rest: str  # the item's name, if it is


@lru_cache(_LABELS_KEPT)
def _role_words(label: str, stage: str) -> tuple[_RoleWord, _RoleWord]:
    parts = label_parts(label)
    if len(parts) > 2 and re.fullmatch(_ROUND, parts[-1]):
        parts = parts[:-2] if len(parts) > 3 and parts[-2].lower() in _ROUND_WORDS else parts[:-1]
    joint = ":" if re.search(_PARTS, label) else "-"

    def role_word(word: str, others: Sequence[str]) -> _RoleWord:
        stem, title = stage_key(word).rstrip("0123456789"), stage_key(stage)
        names_stage = len(stem) > 2 and (stem in title or title[:4] == stem[:4])
        rest = re.sub(r"(?i)[-_]+(?:r|round)\d{1,2}$", "", joint.join(others))
        return _RoleWord(word, names_stage, bool(role(word)), rest)

    return role_word(parts[0], parts[1:]), role_word(parts[-1], parts[:-1])


@lru_cache(_LABELS_KEPT)
def label_parts(label: str) -> tuple[str, ...]:
    parts = re.split(_PARTS, label.strip())
    return tuple(filter(None, parts if len(parts) > 1 else label.replace("_", "-").split("-")))


def is_only_a_number(name: str) -> bool:
    """Such a name may count rounds or judges, and not things. So may none at all."""
    return bool(re.fullmatch(_ONLY_A_NUMBER, name))


def shared_name(names: Sequence[str]) -> str:
    """`cart:style` and `cart:logic` are both about `cart`."""
    first, *others = dict.fromkeys(names)
    if not others:
        return first
    shared = [part for part in label_parts(first) if all(part in label_parts(name) for name in others)]
    return (":" if re.search(_PARTS, first) else "-").join(shared)


def wider_names(name: str) -> list[str]:
    """Those of the things that it may be an aspect of, the narrowest first."""
    cuts = [sign.start() for sign in re.finditer("[:_-]", name)]
    return [*(name[:cut] for cut in reversed(cuts)), *(name[cut + 1 :] for cut in cuts)]
