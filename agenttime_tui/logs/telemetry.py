"""What Claude Code measures itself: OTLP JSON as a Collector's file exporter writes it, and hook records."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from agenttime_tui.logs.tail import MALFORMED, Cursor, Json
from agenttime_tui.logs.values import count, epoch, key_of
from agenttime_tui.text import clean

_MAX_ASKING = 100


class Measure(NamedTuple):
    """One entry of a session's `Measures`."""

    session: str
    field: Literal["ran", "waits", "retries", "compactions"]
    key: str
    value: Any
    is_rough: bool = False  # it must not replace one that is known


def otlp_measures(lines: Iterable[Json], cursor: Cursor) -> Iterator[Measure]:
    for line in lines:
        try:
            if not line.keys() & {"resourceSpans", "resourceLogs", "resourceMetrics"}:
                raise ValueError
            for signal, items, read in (("Spans", "spans", _span), ("Logs", "logRecords", _log_record)):
                for resource in line.get(f"resource{signal}", ()):
                    for scope in resource.get(f"scope{signal}", ()):
                        for item in scope.get(items, ()):
                            yield from read(item)
        except MALFORMED:
            cursor.skip("malformed")


def _attributes(item: Json) -> Json:
    """Whole numbers come as text from a Collector, and as numbers from the client."""
    pairs = item.get("attributes", ())
    return {pair["key"]: next(iter(pair.get("value", {}).values()), None) for pair in pairs}


def _moment(nanoseconds: Any) -> float:
    if moment := epoch(int(nanoseconds), 1e9):
        return round(moment, 3)
    raise ValueError


def _span(span: Json) -> Iterator[Measure]:
    name = span.get("name", "").removeprefix("claude_code.")
    if name not in ("llm_request", "tool.blocked_on_user", "tool.execution"):
        return
    given = _attributes(span)
    session = clean(given.get("session.id"), 60)
    if name == "llm_request":
        yield from _retries(session, given, span["spanId"])
    elif "tool_use_id" in given:
        call = str(key_of(given["tool_use_id"]))
        start, end = _moment(span["startTimeUnixNano"]), _moment(span["endTimeUnixNano"])
        if name == "tool.execution":
            yield Measure(session, "ran", call, (round(end - start, 3), _failed(given)))
        elif _asked(given):
            yield Measure(session, "waits", call, (start, end))


def _log_record(record: Json) -> Iterator[Measure]:
    given = _attributes(record)
    name, session = given.get("event.name"), clean(given.get("session.id"), 60)
    if name == "api_error":
        yield from _retries(session, given, record.get("spanId") or str(record["timeUnixNano"]))
    elif name == "tool_result" and "tool_use_id" in given:
        ran = count(float(given["duration_ms"])) / 1000
        yield Measure(session, "ran", str(key_of(given["tool_use_id"])), (ran, _failed(given)))
    elif name == "tool_decision" and "tool_use_id" in given and _asked(given):
        yield Measure(
            session,
            "waits",
            str(key_of(given["tool_use_id"])),
            (0.0, _moment(record["timeUnixNano"])),
            is_rough=True,
        )


def _retries(session: str, given: Json, fallback: str) -> Iterator[Measure]:
    if (attempts := count(int(given.get("attempt") or 1))) > 1:
        yield Measure(session, "retries", str(key_of(given.get("request_id") or fallback)), attempts - 1)


def _asked(given: Json) -> bool:
    """Other decisions come from the settings or a hook, at once."""
    return str(given.get("source")).startswith("user")


def _failed(given: Json) -> bool:
    return str(given.get("success")).lower() == "false"


def hook_measures(session: str, lines: Iterable[Json], cursor: Cursor) -> Iterator[Measure]:
    """A permission request names no call: it is that agent's next to end with that tool."""
    asking: dict[str, float] = cursor.memo.setdefault("asking", {})
    for line in lines:
        try:
            at, what, who = float(line["at"]), line["event"], f"{line.get('agent')} {line.get('tool')}"
            if what == "compaction":
                yield Measure(session, "compactions", str(at), at)
            elif what == "permission" and len(asking) < _MAX_ASKING:
                asking[who] = at
            elif what == "call" and line["ms"] is not None:
                call, ran = str(key_of(line["call"])), count(line["ms"]) / 1000
                yield Measure(session, "ran", call, (ran, bool(line["failed"])))
                if asking.get(who, at) < at - ran:
                    yield Measure(session, "waits", call, (asking.pop(who), round(at - ran, 3)))
        except MALFORMED:
            cursor.skip("malformed")
