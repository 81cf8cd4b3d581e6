"""Outside text made safe to show, and lengths of time and counts as they read in a sentence."""

from collections.abc import Iterable

_SHOWN_AS = {"\x1b": "␛", "\t": " ", "\n": " ", "\r": " ", "\u200d": ""}


def clean(value: object, limit: int = 200) -> str:
    """One printable line: no escape code, control sign, direction mark or lone surrogate survives."""
    if not isinstance(value, str):
        return ""
    text = value[:limit]
    if not text.isprintable():
        text = "".join(sign if sign.isprintable() else _stand_in(sign) for sign in text)
    return text.strip()


def _stand_in(sign: str) -> str:
    return _SHOWN_AS.get(sign, " " if sign.isspace() else "\ufffd")


def span(seconds: float) -> str:
    """With units, and with seconds under an hour: 45s, 9m05s, 3h39."""
    whole = int(max(0.0, seconds) + 0.5)
    if whole < 60:
        return f"{whole}s"
    if whole < 3600:
        return f"{whole // 60}m{whole % 60:02}s"
    return rough(seconds)


def rough(seconds: float) -> str:
    """For figures that are only estimates, or that should not tick: 45s, 9m, 3h39, 12d."""
    minutes = int(max(0.0, seconds) / 60 + 0.5)
    if seconds < 59.5 or (seconds < 300 and minutes * 60 != round(seconds)):
        return span(seconds)
    if minutes < 60:
        return f"{minutes}m"
    return f"{minutes // 60}h{minutes % 60:02}" if minutes < 100 * 60 else f"{round(minutes / 1440)}d"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: list[str], most: int = 3) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def did_you_mean(typed: str, choices: Iterable[str], cutoff: float = 0.7) -> str:
    """A sentence, with a space before it, that offers the nearest choice; empty if none is near."""
    from difflib import get_close_matches

    spelt = {choice.casefold(): choice for choice in choices}
    typed = typed[:200].casefold()
    begun = [name for name in spelt if len(typed) > 2 and name.startswith(typed)]
    near = begun if len(begun) == 1 else get_close_matches(typed, spelt, n=1, cutoff=cutoff)
    return f" Did you mean {clean(spelt[near[0]])}?" if near else ""
