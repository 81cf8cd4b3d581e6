"""An answer's score by the rubric, and the figures that were read from it."""

from collections.abc import Sequence

from agenttime_tui.sessions.answer_text import Passage
from agenttime_tui.sessions.final_figures import Figure, FinalFigures
from agenttime_tui.sessions.rubric import PLAN_FROM, Row
from agenttime_tui.text import clean, counted, listed, span
from agenttime_tui.views.lines import cut
from agenttime_tui.views.tables import Result, Table


def score_result(rows: Sequence[Row], figures: FinalFigures) -> Result:
    score, most = sum(row.points for row in rows), 2 * len(rows)
    verdict = (
        "That is enough to plan from." if score >= PLAN_FROM else f"Under {PLAN_FROM}, do not plan from it."
    )
    cells = []
    for row in rows:
        first, *more = [_quote(passage, 60) for passage in row.evidence] or [""]
        cells += [(row.name, str(row.points), row.meaning, first), *(("", "", "", quote) for quote in more)]
    heads = [{"row": row.name, "points": row.points, "meaning": row.meaning} for row in rows]
    quotes = [[_quote(passage, 200) for passage in row.evidence] for row in rows]
    document = {
        "score": score,
        "out_of": most,
        "usable": score >= PLAN_FROM,
        "machine_p50_s": figures.p50.seconds if figures.p50 else None,
        "machine_p90_s": figures.p90.seconds if figures.p90 else None,
        "steps": figures.steps,
        "read": figures_read(figures),
        "rows": [head | {"evidence": own} for head, own in zip(heads, quotes, strict=True)],
    }
    tables = [
        Table(f"Score: {score} of {most}", notes=[verdict, figures_read(figures)]),
        Table("", ("Row", "Points", "Found", "Evidence"), cells),
    ]
    records = [head | {"evidence": "; ".join(own)} for head, own in zip(heads, quotes, strict=True)]
    return Result(tables, document, records)


def figures_read(figures: FinalFigures) -> str:
    if not figures.p50:
        return f"It {why_no_figure(figures)}."
    found = [f"a machine time of {_placed(figures.p50)}"]
    if figures.p90:
        found.append(f"a p90 of {_placed(figures.p90)}")
    if figures.steps:
        found.append(counted(figures.steps, "step"))
    return f"It gives {listed(found)}."


def why_no_figure(figures: FinalFigures) -> str:
    if figures.rivals:
        return f"gives no one machine time: it has {listed([*map(_placed, figures.rivals)], most=4)}"
    return "gives no one machine time"


def _placed(figure: Figure) -> str:
    line = figure.passage.line
    return f"{span(figure.seconds)} (line {line})" if line else span(figure.seconds)


def _quote(passage: Passage, most: int) -> str:
    text = cut(" ".join(clean(passage.text, 600).split()), most)
    return f"line {passage.line}: {text}" if passage.line else text
