"""Moves history between stores."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Literal

from agenttime_tui.history import exchange
from agenttime_tui.history.exchange import Copy
from agenttime_tui.library import revisions
from agenttime_tui.library.known_run import Extent, KnownRun
from agenttime_tui.library.library import Library
from agenttime_tui.library.run_reader import try_to_save
from agenttime_tui.logs.find import Source
from agenttime_tui.timing.events import Event, time_of
from agenttime_tui.timing.facts import Damage, Entry, Fact, Origin, Record, Recorded
from agenttime_tui.timing.run_summary import RunSummary

Outcome = Literal["changed", "unchanged", "forgotten"]

_RUNS_A_SAVE = 25


def export_lines(library: Library, runs: Iterable[RunSummary]) -> Iterator[bytes]:
    return exchange.file_lines(line for run in runs for line in _lines_of(library, run))


def _lines_of(library: Library, run: RunSummary) -> Iterator[bytes]:
    notes = {name: note for name, topic in library.notes.exported.items() if (note := topic.get(run.id))}
    return exchange.run_lines(run.id, run.kind, library.chunks(run.id), notes)


def check_file(library: Library, path: str) -> None:
    for _ in _copies(library, path):
        pass


def _copies(library: Library, path: str) -> Iterator[Copy]:
    return exchange.copies_in(path, {name: topic.shape for name, topic in library.notes.exported.items()})


def import_file(library: Library, path: str) -> Counter[Outcome]:
    """Call `check_file` first. What the store already has adds nothing."""
    outcomes, copies = dict[str, Outcome](), _copies(library, path)
    has_sessions = False
    while some := list(islice(copies, _RUNS_A_SAVE)):
        outcomes |= _import(library, some)
        has_sessions = has_sessions or any(copy.kind == "session" for copy in some)
    if has_sessions:
        library.catching_up.drop_later_files(
            [_stored_source(library, name) for name in library.heads("session")]
        )
    return Counter(outcomes.values())


def _stored_source(library: Library, session: str) -> Source:
    origins = [fact for fact in library.facts(session) if isinstance(fact, Origin)]
    return Source(session, "session", tuple(origins))


def _import(library: Library, copies: Sequence[Copy]) -> dict[str, Outcome]:
    outcomes: dict[str, Outcome] = {}
    while copies:
        forgotten, readers = library.forgotten(), []
        for copy in copies:
            if copy.id in forgotten:
                outcomes[copy.id] = "forgotten"
                continue
            head = library.head(copy.id)
            readers.append(library.stored(copy.id, head.kind if head else copy.kind))
            _merge(readers[-1].known, copy)
            if _merge_notes(library, copy) or readers[-1].known.rows.changed:
                outcomes[copy.id] = "changed"
            outcomes.setdefault(copy.id, "unchanged")
        refused = try_to_save(readers, library.clock())
        copies = [copy for copy in copies if any(reader.id == copy.id for reader in refused)]
    return outcomes


def _merge(known: KnownRun, copy: Copy) -> None:
    """The run is whole afterwards if either side has all of it."""
    here = None if known.engine.facts.damage else known.extent()
    origins = set(map(exchange.shared_fact, known.engine.facts.origins))
    for revision in sorted({*copy.facts, *copy.events}, key=lambda own: own != revisions.REVISION):
        offered = copy.facts.get(revision, ())
        facts = [fact for fact in offered if not isinstance(fact, Damage) and fact not in origins]
        events = {agent: _to_add(known, agent, own) for agent, own in copy.events.get(revision, {}).items()}
        if revision == revisions.REVISION:
            known.learn(facts)
            for agent, own in events.items():
                known.add_events(agent, own)
        else:
            known.add_older_facts(revision, facts)
            known.add_older_events(revision, events)
    theirs, damage = _extent_of(copy), _damage_of(copy)
    if not damage:
        known.mend_with(theirs)
    elif not (here and known.lies_within(here, damage)):
        known.learn([damage])


def _to_add(known: KnownRun, agent: str, offered: list[Event]) -> list[Event]:
    """An event that is here with its path keeps it. Older ones are replaced, even by their equals."""
    ours = {exchange.shared_event(event): event for event in known.events(agent)}
    if agent in known.rows.older:
        return [ours.get(event, event) for event in offered]
    return [event for event in offered if event not in ours]


def _all_facts(copy: Copy) -> list[Fact]:
    return [fact for own in copy.facts.values() for fact in own]


def _extent_of(copy: Copy) -> Extent:
    events = [pair for by_agent in copy.events.values() for pair in by_agent.items()]
    times = [max(map(time_of, own)) for _, own in events]
    times += [fact.at for fact in _all_facts(copy) if isinstance(fact, Record)]
    sessions = {fact.session for fact in _all_facts(copy) if isinstance(fact, Origin)}
    return Extent({agent for agent, _ in events}, sessions, max(times, default=0.0))


def _damage_of(copy: Copy) -> Damage | None:
    """An export of format 1 was cut if it lacks an agent that returned, and that no record stands in for."""
    facts = _all_facts(copy)
    if marked := [fact for fact in facts if isinstance(fact, Damage)]:
        return max(marked)
    returned = {fact.agent for fact in facts if isinstance(fact, Entry) and fact.what == "result"} - {""}
    recorded = {fact.agent for fact in facts if isinstance(fact, Recorded)}
    if copy.may_be_cut and returned - recorded - set(_extent_of(copy).agents):
        return Damage(0.0)
    return None


def _merge_notes(library: Library, copy: Copy) -> bool:
    """Whether any had something new."""
    changed = False
    for name, theirs in copy.notes.items():
        topic = library.notes.exported[name]
        ours = topic.get(copy.id)
        if (joined := _joined(ours, theirs)) != ours:
            topic.set(joined, copy.id)
            changed = True
    if changed:
        library.notes.session_summaries.update({copy.id: None})
    return changed


def _joined(ours: Any, theirs: Any) -> Any:
    """Where both have a value, ours stands."""
    if ours is None:
        return theirs
    if isinstance(ours, dict):
        return {key: _joined(ours.get(key), theirs.get(key, ours.get(key))) for key in {**ours, **theirs}}
    return ours
