"""A stage's time so far, drawn against its p50 and p90."""

from functools import lru_cache

from agenttime_tui.forecast.outlook import StageOutlook
from agenttime_tui.views.lines import Line, Piece, runs_of

_P50_AT, _P90_AT = 0.42, 0.74  # of a bar's width, so that the marks of all stages line up


def history_bar(usual: StageOutlook, colour: str, width: int) -> Line:
    """Thick as far as the stage has come, with a mark at its p50 and, given enough runs, at its p90."""
    p50, spent = max(usual.p50_s or 0.0, 0.001), usual.spent_s
    p90 = max(usual.p90_s or 2 * p50, p50 + 0.001)
    if spent <= p50:
        reached = _P50_AT * spent / p50
    elif spent <= p90:
        reached = _P50_AT + (_P90_AT - _P50_AT) * (spent - p50) / (p90 - p50)
    else:
        reached = _P90_AT + (1 - _P90_AT) * min(1.0, (spent - p90) / p90)
    middle = int(_P50_AT * width)
    end = int(_P90_AT * width) if usual.p90_s else middle
    filled = int(reached * width)
    if spent > p50 or (spent > 0 and not filled):  # a mark that it has passed is covered
        filled += 1
    if usual.p90_s and spent <= p90:
        filled = min(filled, end)
    return _bar(width, filled, middle, end, colour)


@lru_cache(maxsize=128)
def _bar(width: int, filled: int, middle: int, end: int, colour: str) -> Line:
    marks = {end: ("╋", "┨"), middle: ("┿", "┼" if end > middle else "┤")}
    signs: list[Piece] = []
    for index in range(width):
        thick, thin = marks.get(index, ("━", "─" if index < end else " "))
        signs.append((thick, colour) if index < filled else (thin, "faint"))
    return runs_of(signs)
