"""Each run's plans: when they are out of date, how they are made, and how they are kept."""

import zlib
from binascii import a2b_base64, b2a_base64
from collections.abc import Sequence
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson

from agenttime_tui.history.chunks import as_json
from agenttime_tui.library.library import Library
from agenttime_tui.library.run_reader import RunReader
from agenttime_tui.timing.events import time_of
from agenttime_tui.timing.facts import Naming, Origin
from agenttime_tui.timing.plan import AgentCall, Future, Plan, Step

if TYPE_CHECKING:
    from agenttime_tui.timing.recording import Recording

_CHECKPOINTS, _MANY_CHECKPOINTS, _FEW_AGENTS = 12, 40, 60


class Stamp(NamedTuple):
    """What a plan was made from. An appended line changes none of it."""

    launches: int
    ended_calls: int
    over: bool


class Plans(NamedTuple):
    stamp: Stamp
    launch: Plan
    latest: Plan


class Request(NamedTuple):
    """All that a replay needs, so that it can be made on another thread."""

    run_id: str
    origins: Sequence[Origin]
    stamp: Stamp
    checkpoints: int
    launch: Plan | None = None  # if the plan at launch need not be made again

    def replay(self) -> list[Plan]:
        from agenttime_tui.logs.plan import read_plans

        return read_plans(self.origins, self.run_id, self.checkpoints)


def stored_plans(library: Library, run_id: str) -> Plans | None:
    note = library.notes.plans.get(run_id) if library.settings.read_ahead else None
    if not note:
        return None
    launch, latest = _unpacked(note["plans"])
    return Plans(Stamp(**note["stamp"]), launch, latest)


def request_for(library: Library, reader: RunReader, known: Plans | None) -> Request | None:
    """None if the known plans still hold, or no better ones can be made."""
    facts, origins = reader.engine.facts, [origin for origin in reader.engine.facts.origins if origin.folder]
    if (
        reader.kind != "workflow"
        or not library.settings.read_ahead
        or not origins
        or not reader.engine.states
    ):
        return None
    launches = sum(own.cause == "launch" for own in facts.breaks) + (1 if facts.outline else 0)
    stamp = Stamp(launches, sum(entry.what != "started" for entry in facts.entries), not reader.head.live)
    if known and known.stamp.launches != launches:
        known = None  # a resume may bring another script
    if known and (known.stamp == stamp or known.latest.trouble in ("too_slow", "too_large", "invalid")):
        return None
    if stamp.over:
        return Request(reader.id, origins, stamp, _checkpoints_for(reader))
    if known and known.stamp.ended_calls and not known.launch.trouble:
        return Request(reader.id, origins, stamp, 1, known.launch)
    return Request(reader.id, origins, stamp, 2)


def _checkpoints_for(reader: RunReader) -> int:
    return _MANY_CHECKPOINTS if len(reader.engine.states) <= _FEW_AGENTS else _CHECKPOINTS


def keep(
    library: Library, reader: RunReader, request: Request, made: list[Plan], known: Plans | None
) -> Plans:
    if known and made[-1].trouble == "missing" and not known.latest.trouble:
        # The script or the logs are gone, and what was known holds.
        plans = known._replace(stamp=request.stamp)
    else:
        plans = Plans(request.stamp, request.launch or made[0], made[-1])
        if request.stamp.over and len(made) > 1:
            library.notes.checkpoints.set(_packed(made), reader.id)
    library.notes.plans.set(
        {"stamp": plans.stamp._asdict(), "plans": _packed([plans.launch, plans.latest])}, reader.id
    )
    # Old clients name their agents only at the end, and the script names them now.
    unnamed = [
        call for call in plans.latest.calls if call.agent and not any(reader.engine.facts.naming(call.agent))
    ]
    if reader.learn(
        Naming(call.agent, call.label, call.stage) for call in unnamed if call.label or call.stage
    ):
        reader.save(library.clock())
    return plans


def fresh_plans(library: Library, reader: RunReader) -> Plans | None:
    """Waits for a replay if the stored plans are out of date."""
    known = stored_plans(library, reader.id)
    request = request_for(library, reader, known)
    return keep(library, reader, request, request.replay(), known) if request else known


class PlanHistory:
    """A run's plans as they were known at each moment."""

    def __init__(self, library: Library, reader: RunReader, recording: "Recording") -> None:
        made: list[Plan] = []
        if plans := fresh_plans(library, reader):
            made = [plans.launch, plans.latest]
            if reader.head.live and not plans.latest.trouble:
                made = Request(
                    reader.id, reader.engine.facts.origins, plans.stamp, _checkpoints_for(reader)
                ).replay()
            elif note := library.notes.checkpoints.get(reader.id):
                made = _unpacked(note)
        ends = {agent: time_of(own[-1]) for agent, own in recording.events.items()}
        self._dated = [(_known_from(plan, ends), plan) for plan in made]

    def at(self, moment: float) -> Plans | None:
        known = [plan for since, plan in self._dated if since <= moment]
        return Plans(Stamp(0, 0, False), known[0], known[-1]) if known else None

    def latest_at(self, moment: float) -> Plan | None:
        plans = self.at(moment)
        return plans.latest if plans else None


def _known_from(plan: Plan, ends: dict[str, float]) -> float:
    """An agent can end with no line in the journal, as at a limit, and after the last one that has one."""
    if not plan.after:
        return -inf
    returned = [ends.get(call.agent, -inf) for call in plan.calls if call.state == "done"]
    return max([ends.get(plan.after, inf), *returned])


def _packed(plans: Sequence[Plan]) -> str:
    return b2a_base64(zlib.compress(as_json(plans)), newline=False).decode()


def _unpacked(text: str) -> list[Plan]:
    return [_plan(Plan(*row)) for row in orjson.loads(zlib.decompress(a2b_base64(text)))]


def _plan(stored: Any) -> Plan:
    """JSON has made lists of its tuples."""
    futures = [
        Future(weight, tuple([Step(stage, tuple(waits_on)) for stage, waits_on in steps]), whole)
        for weight, steps, whole in stored.futures
    ]
    if_all_pass = None if stored.if_all_pass is None else tuple(map(tuple, stored.if_all_pass))
    calls = tuple([_call(AgentCall(*call)) for call in stored.calls])
    joins = tuple(map(tuple, stored.joins))
    return Plan(
        stored.after, calls, tuple(futures), tuple(stored.guessed), stored.trouble, if_all_pass, joins
    )


def _call(stored: AgentCall) -> AgentCall:
    return stored if stored.waits_on is None else stored._replace(waits_on=tuple(stored.waits_on))
