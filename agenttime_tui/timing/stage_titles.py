"""What a stage's title says: which stage it is, which round, and what the stage is for."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

Role = Literal["", "build", "check", "fix", "release"]

_NESTED = "▸ "  # begins the stage of a workflow that another one calls
_ROUND_NUMBER = r"(?i)[\s_:#(-]*(?:\b(?:wave|round|pass|attempt)[\s_#-]*)?\d{1,3}\)?$"
_CHECKS = (
    "verif",
    "review",
    "test",
    "check",
    "audit",
    "validat",
    "prove",
    "proving",
    "proof",
    "critiq",
    "judg",
)
_ROLES: dict[Role, tuple[str, ...]] = {
    "fix": ("fix", "repair", "address", "rework", "revis", "correct", "remediat", "debug"),
    "build": ("build", "implement", "develop", "code ", "coding ", "writ"),
    "check": (*_CHECKS, "qa ", *(f"re{check}" for check in _CHECKS)),
    "release": ("releas", "deploy", "publish", "ship"),
}
_AGAIN = ("retry", "rollback", *(f"re{check}" for check in _CHECKS))
_TITLES_KEPT = 4096


@lru_cache(_TITLES_KEPT)
def stage_key(title: str) -> str:
    """Titles match whatever their case and spacing."""
    return "".join(title.casefold().replace("_", " ").replace("-", " ").split())


@lru_cache(_TITLES_KEPT)
def base_title(title: str) -> str:
    """`Build 2` and `Build (wave 2)` are both `Build`, but `Phase 2` is no round of `Phase 1`."""
    if not title.rstrip(")")[-1:].isdigit():
        return title
    base = re.sub(_ROUND_NUMBER, "", title)
    return title if base.casefold() in ("", "phase", "stage", "step", "part") else base


@lru_cache(_TITLES_KEPT)
def family(title: str) -> str:
    """The same for all rounds of a stage, however its title is punctuated."""
    spelt = base_title(title).casefold().replace("&", "and").replace("+", "and")
    return "".join(filter(str.isalnum, spelt)) or title


@lru_cache(_TITLES_KEPT)
def role(title: str) -> Role:
    """The first word that tells decides: "Verify fixes" checks, and "Fix tests" fixes."""
    words = "".join(sign if sign.isalpha() else " " for sign in title.casefold()).split()
    if words[:2] == ["code", "review"]:
        return "check"
    for word in words:
        for name, beginnings in _ROLES.items():
            if f"{word} ".startswith(beginnings):
                return name
    return ""


def runs_on_demand(title: str) -> bool:
    """A fix stage, and the checks after it, run only when something needs mending."""
    return role(title) == "fix" or any(word in stage_key(title) for word in (*_AGAIN, "fix"))


def is_wait_stage(title: str, wait_stages: frozenset[str]) -> bool:
    """`wait_stages` are stage keys. Naming `Base` names `Base 2` too."""
    return bool(wait_stages) and not wait_stages.isdisjoint((stage_key(title), stage_key(base_title(title))))


def stage_of(title: str) -> str:
    """Each call of one nested workflow is a round of one stage: `▸ review #2` is `▸ review`."""
    name, sign, number = title.rpartition(" #")
    return name if title.startswith(_NESTED) and sign and number.isdigit() else title


def not_started(listed: Sequence[str], started: Sequence[str]) -> tuple[str, ...]:
    """The titles in a script's list that no started stage stands for. `started` come in order.

    A nested workflow's agents bear its name, not the title under which it was called. It stands for the
    title that has its name, else for the next one in the list.
    """
    keys = [stage_key(title) for title in listed]
    own = {stage_key(title.removeprefix(_NESTED)) for title in started}
    taken, place = set(own), -1
    for title in started:
        key = stage_key(title.removeprefix(_NESTED))
        if key in keys:
            place = keys.index(key)
        elif title.startswith(_NESTED) and place + 1 < len(keys) and keys[place + 1] not in own:
            place += 1
            taken.add(keys[place])
    return tuple(title for title, key in zip(listed, keys, strict=True) if key not in taken)
