"""Reads the figures of an `estimate.md`. One reader serves saved and typed files, so an edit counts."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from agenttime_tui.project.estimate_parts import BUILD, CHECK
from agenttime_tui.project.files import fault, read_lines
from agenttime_tui.project.labelled_times import LabelledTime, labelled_times
from agenttime_tui.project.markdown import Line, outline
from agenttime_tui.project.stated_counts import in_fields, in_prose, with_values
from agenttime_tui.stats import Range
from agenttime_tui.text import rough
from agenttime_tui.timing.model import Run
from agenttime_tui.timing.stage_titles import family, role

_ROUNDING_S = 90.0  # of two or three figures that are each written to the minute
_MOST_TOTALS = 20
_ROUGHLY = 0.05
_RELEASE = r"(?:the |a |any )?(?:release|deploy(?:ment)?|shipping)"
_BEFORE_RELEASE = re.compile(
    rf"(?:before|without|w/o|exclud(?:ing|es)|exclusive of|excl?\.?|ex\.?|not (?:counting|including|incl\.?)|"
    rf"(?:doesn't|does not) include|minus|less|no|prior to|up to|until|"
    rf"apart from|pre|plus|\+)[ -]?{_RELEASE}|"
    rf"{_RELEASE}(?: time)?(?: is)? (?:excluded|not (?:included|counted)|apart|separate|extra|on top)"
)
_WITH_RELEASE = re.compile(rf"(?:with|includ(?:ing|es)|incl?\.?|after) {_RELEASE}|{_RELEASE} included")
_ON_TOP = re.compile(
    r"not (?:included|counted|in (?:the )?total)|excluded|on top|extra|separate|afterwards|more\b|\+ ?\d"
)
_SAID_OF_THE_TOTAL = re.compile(
    rf"^\D*\b(?:totals?|estimate|figures?|times) [a-z ]*(?:{_BEFORE_RELEASE.pattern})\D*$"
)
_AFTERWARDS = re.compile(r"actuals?\b|audit\b|outcome|what happened|(?:previous|old|earlier) estimate")
_REVISED = {"revised", "updated", "new", "final", "corrected"}
_SURE_TOTAL = {"total", "overall", "working"}
_LIKELY_TOTAL = {"estimate", "estimated", "expected", "duration", "time", "effort", "eta"}
_FILLER = {
    "grand", "work", "run", "of", "in", "the", "my", "our", "all", "is", "at", "about", "around", "roughly",
    "approx", "likely", "most", "p50", "median", "hours", "h", "min", "minutes", "project", "workflow",
}  # fmt: skip


class SavedEstimate(NamedTuple):
    path: str
    before_release: Range  # its ends equal its middle where it gives no range
    release_s: float
    rows: dict[str, float]  # every labelled duration, by its label in lower case
    counts: dict[str, int]  # builders, waves and fix_rounds, where it states them
    remarks: tuple[str, ...] = ()  # on how it was read

    def for_run(self, run: Run) -> Range:
        """What to set the run's own working time against: with the release, if that is one of its stages."""
        titles = [*(stage.name for stage in run.stages if not stage.waits), *run.to_come]
        releases = any(role(title) == "release" for title in titles[1:])
        return self.before_release.plus(self.release_s) if releases else self.before_release


class _Total(NamedTuple):
    time: LabelledTime
    figure: Range
    release: Literal["without", "with", "unsaid"]


def read_estimate(path: str) -> SavedEstimate:
    lines = outline(read_lines(path), aligned_rows=True)
    lines = [
        line for line in lines if not any(one.level > 1 and _AFTERWARDS.match(one.text) for one in line.under)
    ]
    times = list(labelled_times(lines))
    rows: dict[str, float] = {}
    for time in times:
        if time.figure:
            rows.setdefault(time.label, time.figure.middle)
    totals = _totals(path, times)
    if any(_SAID_OF_THE_TOTAL.search(line.text) for line in lines):
        totals = [one._replace(release="without") if one.release == "unsaid" else one for one in totals]
    release = next((time for time in times if _is_release(time.label) and time.figure), None)
    release_s = rows[release.label] if release else max(total.time.release_s for total in totals)
    figure, remarks = _before_release(path, totals, release, release_s, times)
    parts_s = _parts_s(times)
    if parts_s and abs(parts_s - figure.middle) > _ROUGHLY * figure.middle:
        remarks.append(f"Its parts add up to {rough(parts_s)}; its total counts, not they.")
    return SavedEstimate(path, figure, release_s, rows, _counts(lines), tuple(remarks))


def _is_release(label: str) -> bool:
    return bool(re.fullmatch(rf"(?:plus |\+ ?|then )?{_RELEASE}(?: time| script)?(?: ?[(,].*)?", label))


def _totals(path: str, times: Sequence[LabelledTime]) -> list[_Total]:
    """Those that are most surely totals; of these, only the revised ones if there are any."""
    found: list[LabelledTime] = []
    for marks in (_SURE_TOTAL, _LIKELY_TOTAL):
        found = found or [time for time in times if _words_of_total(time) & marks]
    found = [time for time in found if _words_of_total(time) & _REVISED] or found
    if len(found) > _MOST_TOTALS:
        raise fault(path, found[_MOST_TOTALS].line.number, f"more than {_MOST_TOTALS} totals; keep one")
    totals = []
    for time in found:
        if time.figure is None:
            raise fault(
                path, time.line.number, "the total has several durations; write one, as “12h (10h to 14h)”"
            )
        if re.match(r"\D*[\d.,– -]+(?:d|days?)\b", time.text.removeprefix(time.label)):
            raise fault(path, time.line.number, "a day may be 8 hours or 24; write the total in hours")
        if time.figure.middle > 0:
            totals.append(_Total(time, _with_its_range(time, time.figure, times), _says_of_release(time)))
    if not totals:
        near = next((time.line.number for time in times if time.label.startswith("total")), None)
        raise fault(path, near, "no total found; write it as “Total working time: 12h (10h to 14h)”")
    return totals


def _words_of_total(time: LabelledTime) -> set[str]:
    """Empty where its label has any other word: "Build total" and "Total elapsed" are not the total."""
    is_sentence = time.line.kind != "row" and not re.search(
        "[:=]", time.line.text.split(",")[0][: len(time.label) + 2]
    )
    if is_sentence and re.match(
        r"(?:it|this|that|i|we|the (?:run|work|whole)|expect|about|roughly)\b", time.label
    ):
        said = re.search(r"\b(total|overall|working)\b", time.text)
        if said and not re.search(r"elapsed|took|previous|last", time.text):
            return {said[1]}
    label, qualified = re.subn(f"{_BEFORE_RELEASE.pattern}|{_WITH_RELEASE.pattern}", " ", time.label)
    words = set(
        re.findall(
            r"[^\W_]+", re.sub(r"\d+ (?:builders?|waves?|fix rounds?)|(?<=estimate) for \S+$", " ", label)
        )
    )
    if not words <= _SURE_TOTAL | _LIKELY_TOTAL | _REVISED | _FILLER:
        return set()
    return words | {"total"} if qualified else words


def _says_of_release(time: LabelledTime) -> Literal["without", "with", "unsaid"]:
    titles = [parent.text for parent in time.line.under[-1:]]
    for text in (time.text, *time.line.header, *titles):
        if _BEFORE_RELEASE.search(text) or (time.release_s and re.search(r"\+|plus|exclud|not ", text)):
            return "without"
        if _WITH_RELEASE.search(text) or time.release_s:
            return "with"
    return "unsaid"


def _with_its_range(time: LabelledTime, figure: Range, times: Sequence[LabelledTime]) -> Range:
    """The range may have the next line to itself."""
    following = next((other for other in times if other.line.number > time.line.number), None)
    if figure.low == figure.high and following and following.figure and following.label.endswith("range"):
        low, _, high = following.figure
        if low <= figure.middle <= high:
            return Range(low, figure.middle, high)
    return figure


def _before_release(
    path: str,
    totals: list[_Total],
    release: LabelledTime | None,
    release_s: float,
    times: Sequence[LabelledTime],
) -> tuple[Range, list[str]]:
    """With remarks on how that was worked out."""
    smallest, largest = (pick(total.figure.middle for total in totals) for pick in (min, max))
    if release_s and abs(largest - smallest - release_s) <= _ROUNDING_S:  # one is without it, and one with
        totals = [total._replace(release="without") for total in totals if total.figure.middle == smallest]
    without = _only(path, [total for total in totals if total.release == "without"])
    whole = _only(path, [total for total in totals if total.release != "without"])
    if without and (not whole or _outweighs(path, without, whole, release, times)):
        return without.figure, _range_remark(without)
    assert whole
    remarks = _range_remark(whole)
    if not without and whole.release == "unsaid" and _leaves_out(whole, release, times):
        return whole.figure, remarks
    if not 0 < release_s < whole.figure.low:
        return whole.figure, remarks
    remarks.append(
        f"Its total of {rough(whole.figure.middle)} is taken to include its release of {rough(release_s)}."
    )
    return whole.figure.plus(-release_s), remarks


def _only(path: str, totals: Sequence[_Total]) -> _Total | None:
    for total in totals:
        if total.figure.middle != totals[0].figure.middle:
            first = totals[0].time.line.number
            raise fault(
                path, total.time.line.number, f"a second total differs from that on line {first}; keep one"
            )
    return max(totals, key=lambda total: total.figure.high - total.figure.low, default=None)


def _outweighs(
    path: str, without: _Total, whole: _Total, release: LabelledTime | None, times: Sequence[LabelledTime]
) -> bool:
    """Where the totals with and without release disagree, one was edited: it no longer fits the parts."""
    before_s, whole_s, parts_s = without.figure.middle, whole.figure.middle, _parts_s(times, least=1)
    release_s = release.figure.middle if release and release.figure else None
    if release_s is None and whole_s >= before_s:
        return True
    if release and release_s is not None:
        if abs(parts_s + release_s - whole_s) <= _ROUNDING_S or (
            release.off_range and not whole.time.off_range
        ):
            return True
        if abs(parts_s - before_s) <= _ROUNDING_S:
            return False
        if abs(before_s + release_s - whole_s) <= _ROUGHLY * whole_s:
            return True
    cause = f"the total is not the time before release (line {without.time.line.number}) plus the release"
    raise fault(path, whole.time.line.number, f"{cause}; mend or delete one of the two")


def _leaves_out(total: _Total, release: LabelledTime | None, times: Sequence[LabelledTime]) -> bool:
    """The release's line says so, or the other lines add up to the total without it."""
    if release is None or _ON_TOP.search(release.text):
        return True
    if release.line.written.startswith("+") and release.line.number > total.time.line.number:
        return True
    above = [
        time.figure.middle
        for time in times
        if time.figure and time is not release and time.line.number < total.time.line.number
    ]
    return any(abs(seconds - total.figure.middle) <= _ROUNDING_S for seconds in (sum(above), _parts_s(times)))


def _parts_s(times: Sequence[LabelledTime], least: int = 2) -> float:
    """The sum of the two parts before release; 0 if it gives fewer than `least` of them."""
    parts = {family(time.label): time.figure.middle for time in reversed(times) if time.figure}
    given = [parts[family(name)] for name in (BUILD, CHECK) if family(name) in parts]
    return sum(given) if len(given) >= least else 0.0


def _range_remark(total: _Total) -> list[str]:
    return (
        ["Its total lies outside the range beside it, so that range is left out."]
        if total.time.off_range
        else []
    )


def _counts(lines: Sequence[Line]) -> dict[str, int]:
    counts = {}
    for noun in ("builder", "wave", "fix round"):
        mentions = [one for one in (*in_fields(lines, noun), *in_prose(lines, noun)) if not one.per_wave]
        if stated := with_values(mentions):
            counts[f"{noun.replace(' ', '_')}s"] = stated[0].value
    return counts
