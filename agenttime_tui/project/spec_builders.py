"""How many builders and waves a spec has. Where its statements disagree or hedge, there is no count."""

import re
from collections import Counter
from collections.abc import Sequence

from agenttime_tui.project.markdown import Line
from agenttime_tui.project.spec_lists import Builder, Form, Listing, Wave
from agenttime_tui.project.stated_counts import (
    DOUBTFUL,
    Mention,
    Stated,
    Unclear,
    agreed,
    in_fields,
    in_prose,
    sentences,
    with_values,
)

_FIRM_FORMS: tuple[Form, ...] = ("headings", "JSON", "table")
_BUILDER_IN_WAVE = re.compile(r"\b(?:builders?\b|b\d).*\b(?:in|is|are|form) wave (\d)\b")


def count_waves(lines: Sequence[Line], listed: Listing) -> Stated | Unclear | None:
    fields, prose = in_fields(lines, "wave"), in_prose(lines, "wave")
    from_list = _listed_waves(lines, listed)
    statements = with_values(fields)
    if isinstance(from_list, Stated):
        statements.append(from_list)
    if from_list and not statements:
        return from_list
    return agreed("wave", statements or with_values(prose)) or _hedged("wave", [*fields, *prose])


def count_builders(lines: Sequence[Line], listed: Listing, waves: int | None) -> Stated | Unclear | None:
    fields, prose = in_fields(lines, "builder"), in_prose(lines, "builder")
    in_all = [mention for mention in fields if mention.line.number not in listed.wave_of]
    statements = _totals(in_all, waves) + _sum_over_waves([*fields, *prose], listed, waves)
    in_sentences = _totals([one for one in prose if one.line.number not in listed.wave_of], waves)
    from_list = _listed_builders(listed.builders)
    only_named_in_passing = len(listed.builders) == 1 and listed.builders[0].form not in _FIRM_FORMS
    if isinstance(from_list, Stated) and not (only_named_in_passing and (statements or in_sentences)):
        # A sentence may count some of those that are listed, but not more than all.
        more = [] if statements else [one for one in in_sentences if one.value > from_list.value]
        statements += [from_list, *more]
    if statements:
        return agreed("builder", statements)
    if isinstance(from_list, Unclear):
        return from_list
    # "Four builders. Three more builders follow."
    return (
        _hedged("builder", [*fields, *prose], waves)
        or agreed("builder", in_sentences)
        or _hedged_wave(fields + prose)
    )


def _totals(mentions: Sequence[Mention], waves: int | None) -> list[Stated]:
    totals = []
    for mention in mentions:
        if mention.value and not mention.per_wave:
            totals.append(Stated(mention.value, mention.place))
        elif mention.value and waves:
            totals.append(Stated(mention.value * waves, f"{mention.place}: {mention.value} a wave"))
    return totals


def _sum_over_waves(mentions: Sequence[Mention], listed: Listing, waves: int | None) -> list[Stated]:
    """`Wave 1: 4 builders`, and so on for every wave."""
    by_wave: dict[int, set[int]] = {}
    own = [mention for mention in mentions if mention.value and mention.line.number in listed.wave_of]
    for mention in own:
        by_wave.setdefault(listed.wave_of[mention.line.number], set()).add(mention.value or 0)
    if not own or len(by_wave) != waves or any(len(values) > 1 for values in by_wave.values()):
        return []
    return [Stated(sum(map(sum, by_wave.values())), f"the sum over its waves, from {own[0].place}")]


def _hedged(noun: str, mentions: Sequence[Mention], waves: int | None = None) -> Unclear | None:
    for mention in mentions:
        if mention.value is None:
            return Unclear(f"{mention.place} gives no one number of {noun}s")
        if mention.per_wave and not waves:
            return Unclear(f"{mention.place} gives the {noun}s of a wave, and the waves are not known")
    return None


def _hedged_wave(mentions: Sequence[Mention]) -> Unclear | None:
    return Unclear(f"{mentions[0].place} gives the builders of only one wave") if mentions else None


def _listed_waves(lines: Sequence[Line], listed: Listing) -> Stated | Unclear | None:
    waves = [*listed.waves, *_waves_in_sentences(lines)]
    waves += [Wave(one.wave, one.line) for one in listed.builders if one.wave is not None]
    with_builders = {one.wave for one in listed.builders}
    numbers = {wave.number for wave in waves if wave.number or 0 in with_builders}
    if not numbers:
        return None
    if doubtful := next((wave for wave in waves if wave.doubtful), None):
        return Unclear(f"the wave on line {doubtful.line} may or may not run")
    if None in with_builders and 1 not in numbers:  # only the later builders are marked
        numbers.add(1)
    if not _counts_up(numbers):
        return Unclear(f"its waves, from line {waves[0].line}, are not numbered 1, 2, 3 and so on")
    if with_builders and None not in with_builders and (idle := numbers - with_builders):
        return Unclear(f"wave {min(idle)} lists no builder")
    return Stated(len(numbers), f"listed from line {min(wave.line for wave in waves)}")


def _waves_in_sentences(lines: Sequence[Line]) -> list[Wave]:
    """ "Builders 5 to 8 start in wave 2." """
    return [
        Wave(int(match[1]), line.number, bool(DOUBTFUL.search(sentence)))
        for line in lines
        if "wave " in line.text
        for sentence in sentences(line)
        if (match := _BUILDER_IN_WAVE.search(sentence)) and match[1] != "1"  # that says nothing of later ones
    ]


def _listed_builders(builders: Sequence[Builder]) -> Stated | Unclear | None:
    """A spec often lists its builders twice, as in a table and then in headings. The fullest list counts."""
    builders = _without_remarks(builders)
    if not builders:
        return None
    if doubtful := next((one for one in builders if one.doubtful), None):
        return Unclear(f"the builder on line {doubtful.line} may or may not run")
    headings = [one for one in builders if one.form == "headings"]
    if twice := _named_twice(headings):
        return Unclear(f"the builder on line {twice.line} has the number of an earlier one, in no other wave")
    lists = [[one for one in builders if one.form == form] for form in (*_FIRM_FORMS, "list", "lines")]
    numbered = [one._replace(wave=None) for one in builders if one.name.isdigit()]
    counts = [
        Stated(size, f"its {own[0].form}, from line {own[0].line}")
        for own in (*lists, numbered)
        if own and (size := _size(own))
    ]
    if counts:
        return max(counts, key=lambda stated: stated.value)
    if len(builders) == 1 or all(one.name == "?" for one in builders):
        return None
    return Unclear(f"the builders from line {builders[0].line} on are not a whole list")


def _without_remarks(builders: Sequence[Builder]) -> list[Builder]:
    """Where builders have headings, the rest of the spec speaks of them again, and of their parts."""
    top_level: dict[int | None, int] = {}
    for one in builders:
        if one.form == "headings":
            top_level[one.wave] = min(one.level, top_level.get(one.wave, one.level))
    headed = [one for one in builders if one.form == "headings" and one.level == top_level[one.wave]]
    if any(one.name.isdigit() for one in headed):
        names = {one.name for one in headed}
        others = [one for one in builders if one.name.isdigit() and (one.name not in names or one.wave)]
        return headed + [one._replace(form="lines") if one.form == "headings" else one for one in others]
    if any(one.name[:1].isdigit() for one in builders):
        return [one for one in builders if one.name[:1].isdigit() or one.form in ("table", "JSON")]
    return list(builders)


def _named_twice(builders: Sequence[Builder]) -> Builder | None:
    times = Counter((one.wave, one.name) for one in builders)
    return next((one for one in reversed(builders) if times[one.wave, one.name] > 1), None)


def _size(builders: Sequence[Builder]) -> int | None:
    """None where a list's numbers have gaps, or it has entries that may be no builders."""
    names = {one.name for one in builders}
    by_wave: dict[int, set[str]] = {}
    for one in builders:
        if one.wave is not None:
            by_wave.setdefault(one.wave, set()).add(one.name)
    in_waves = sum(map(len, by_wave.values()))
    if "?" in names or any(name[:-1] in names and not name.isdigit() for name in names if name[:1].isdigit()):
        return None
    if not all(map(str.isdigit, names)):
        return max(len(names), in_waves)
    if len(by_wave) > 1 and all(_counts_up(set(map(int, own))) for own in by_wave.values()):
        return max(len(names), in_waves)  # each wave numbers its own from 1
    has_every_one = _counts_up(set(map(int, names))) or (builders[0].form in _FIRM_FORMS and len(names) > 1)
    return len(names) if has_every_one else None


def _counts_up(numbers: set[int]) -> bool:
    return min(numbers) <= 1 and max(numbers) - min(numbers) + 1 == len(numbers)
