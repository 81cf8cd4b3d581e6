"""What the running clients show of one run: who works on it, has died, or waits for a permission."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from agenttime_tui.logs.clients import ClientProcess, is_alive
from agenttime_tui.timing.engine import Engine
from agenttime_tui.timing.facts import Client, Fact
from agenttime_tui.timing.permissions import next_prompt


class Sighting(NamedTuple):
    alive: bool
    facts: list[Fact]


def sighting(
    engine: Engine, sessions: Collection[str], clients: Sequence[ClientProcess], now: float
) -> Sighting:
    known, changes, now = engine.facts.processes, engine.facts.client, round(now, 3)
    # A client that exits removes its file, and one that starts a new session renames itself.
    own = [client for client in clients if client.session in sessions or client.process in known]
    gone = {change.pid for change in changes if change.state == "gone"}
    processes = {client.process for client in own} | {process for process in known if process.pid not in gone}
    run = engine.snapshot(now, alive=True) if processes else None
    if not run or run.ended_by in ("record", "background"):
        return Sighting(False, [])
    lives = {process: is_alive(process) for process in sorted(processes)}
    if (
        engine.kind == "session"
    ):  # a run goes on in a client that takes up another session; a session does not
        lives |= {client.process: False for client in own if client.session not in sessions}
    # A client that began after the last line may have the session, but has not taken up the run.
    launched = max([run.last_line, *(own.at for own in engine.facts.breaks if own.cause == "launch")])
    living = [process for process, alive in lives.items() if alive and process.started_at <= launched]
    dead = [process for process, alive in lives.items() if alive is False and process.pid not in gone]
    if dead and not living:
        return Sighting(False, [Client(max(now, run.last_line), "gone", process.pid) for process in dead])
    present = [client for client in own if lives[client.process] is not False]
    return Sighting(bool(living), [*living, *_permission_change(engine, present, now)])


def _permission_change(engine: Engine, clients: Sequence[ClientProcess], now: float) -> list[Client]:
    changes = engine.facts.client
    was_asking = changes[-1] if changes and changes[-1].state == "permission" else None
    asking = next((client for client in clients if client.asking), None)
    if asking and not (was_asking and (asking.changed_at or 0.0) <= was_asking.at):
        return [Client(asking.changed_at or now, "permission", asking.process.pid)]
    if asking:
        further = next_prompt(engine.facts, engine.states, now)
        return [Client(further, "permission", asking.process.pid)] if further else []
    if was_asking:
        answered = min((client.changed_at for client in clients if client.changed_at), default=now)
        return [
            Client(
                answered if answered > was_asking.at else max(now, was_asking.at + 0.001),
                "busy",
                was_asking.pid,
            )
        ]
    return []
