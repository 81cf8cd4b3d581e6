"""Sets the live runs of each account against its usage windows."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal
from zlib import crc32

from agenttime_tui.alerts.rules import with_limits_ahead
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.forecast.demand import demand_of
from agenttime_tui.forecast.gauges import Gauge, Period, gauges_of, with_sessions_going_on
from agenttime_tui.forecast.limits import LimitForecast, LiveRun
from agenttime_tui.forecast.outlook import Finish, Usage
from agenttime_tui.forecast.windows import Demand
from agenttime_tui.library.account_use import AccountUse
from agenttime_tui.library.library import Library
from agenttime_tui.logs.client_settings import status_line_connected
from agenttime_tui.logs.places import Account, account_of_run
from agenttime_tui.timing.model import Run, project_name
from agenttime_tui.timing.readings import LOOK_BACK_S

# How the other runs' and the sessions' use is come by: a little at a time, from the summary that a
# background process keeps, all at once, or all at once and as it stood at a past moment.
Purpose = Literal["watch", "status", "still", "past"]

_QUIET_S = 5.0  # between forecasts while nothing is written
_SLICE_S = 0.05
_EVERY_S = (5.0, 120.0)  # the least and the most between a watch's looks at the store
_REST = 1000  # times the CPU time that the last look took
_CLIENTS = {"claude": "Claude Code", "codex": "Codex"}


class UsageMeter:
    def __init__(self, library: Library, purpose: Purpose) -> None:
        self._library, self._purpose = library, purpose
        self._accounts: dict[Account, _AccountMeter] = {}
        self._live: list[Snapshot] = []
        self._now, self._history_read = 0.0, False

    def update(self, snapshots: Iterable[Snapshot | None], now: float, reading_history: bool = False) -> None:
        """Give it every live run and session, and then ask `applied` of any."""
        live = [own for own in snapshots if own and own.run.live]
        self._live, self._now = sorted(live, key=lambda own: (own.run.start, own.run.id)), now
        self._history_read = self._history_read or not reading_history
        for meter in self._accounts.values():
            meter.is_current = False

    def applied(self, snapshot: Snapshot) -> Snapshot:
        """With the account's windows, the waits in its finish time, and any warning."""
        account = account_of_run(snapshot.run)
        return self._meter(account).applied(snapshot) if account else snapshot

    def standing(self, account: Account) -> tuple[list[Gauge], list[Demand]]:
        """What `forecast.windows.new_run` needs."""
        return self._meter(account).standing()

    def _meter(self, account: Account) -> "_AccountMeter":
        if account not in self._accounts:
            self._accounts[account] = _AccountMeter(self._library, account, self._purpose)
        meter = self._accounts[account]
        if not meter.is_current:
            live = [own for own in self._live if account_of_run(own.run) == account]
            meter.update(live, self._now, self._history_read)
        return meter


class _AccountMeter:
    def __init__(self, library: Library, account: Account, purpose: Purpose) -> None:
        self._library, self._account, self._purpose = library, account, purpose
        self._use = AccountUse(library, account, is_past=purpose == "past")
        self.is_current = False
        self._live: Sequence[Snapshot] = ()
        self._runs: list[Run] = []
        self._now = 0.0
        self._looks = 0
        self._look_due = 0.0  # on the monotonic clock
        self._since: float | None = None  # as far back as the store has been taken in
        self._settled = purpose != "watch"
        self._connected = account.harness == "codex" or status_line_connected(account.folder)
        self._shown: dict[str, dict[str, float]] = {"workflow": {}, "session": {}}
        self._outcomes: dict[str, tuple[Usage, Finish | None]] | None = None  # by run; "" for any other
        self._periods: Mapping[int, Sequence[Period]] = {}
        self._basis: object = None
        self._applied: dict[str, tuple[Snapshot, Snapshot]] = {}  # each run's last, before and after

    def update(self, live: Sequence[Snapshot], now: float, history_read: bool) -> None:
        if now < self._now:  # a replay has gone back
            self._shown = {"workflow": {}, "session": {}}
        self._live, self._now, self.is_current = live, now, True
        before = self._runs
        self._runs = [own.run for own in live if own.run.kind == "workflow"]
        self._connected = self._connected or self._use.files.connected
        if self._purpose == "watch":
            self._look(history_read)
            if [run.id for run in before] != [run.id for run in self._runs]:
                self._look_due = 0.0  # by the next step, the store has a run that has just begun or ended
        elif self._purpose == "status":
            self._load_summary()
        elif self._since is None or now - LOOK_BACK_S < self._since:
            self._since = now - LOOK_BACK_S
            self._library.catching_up.with_sessions_since(self._account.roots, self._since)
            self._use.take_in(self._since)
        runs = [own.run for own in live]
        self._use.follow(self._runs)
        self._periods = self._use.periods(runs, now)
        basis = (
            self._periods,
            list(map(_what_matters, live)),
            self._settled,
            self._connected,
            now // _QUIET_S,
        )
        if basis != self._basis or self._purpose != "watch":
            self._basis, self._outcomes, self._applied = basis, None, {}

    def _look(self, history_read: bool) -> None:
        self._looks += 1
        is_first_frame = self._looks == 1 and not self._connected
        can_settle = history_read and not self._settled
        if is_first_frame or not (can_settle or time.monotonic() >= self._look_due):
            return
        began = time.thread_time()
        is_done = self._use.take_in(self._now - LOOK_BACK_S, _SLICE_S)
        self._settled = self._settled or (history_read and is_done)
        self._basis = None
        least_s, most_s = _EVERY_S
        rest_s = min(max(_REST * (time.thread_time() - began), least_s), most_s)
        self._look_due = time.monotonic() + (rest_s if is_done else 0.5)

    def _load_summary(self) -> None:
        self._shown["workflow"] = self._use.files.shown()
        if not self._use.load_summary([run.id for run in self._runs], self._now):
            from agenttime_tui.library import background_use

            background_use.start(self._library, self._account)

    def standing(self) -> tuple[list[Gauge], list[Demand]]:
        return self._gauges(), [run.demand for run in self._live_runs("workflow").values()]

    def _gauges(self) -> list[Gauge]:
        """A limit after which a run got replies again holds nobody, whenever it was to reset."""
        runs = [own.run for own in self._live if not own.run.limit]
        passed = {limit.resets_at for run in runs for limit in run.limits}
        return [
            gauge._replace(goes_on=True) if gauge.percent >= 100 and gauge.resets_at in passed else gauge
            for gauge in gauges_of(self._periods, self._use.local_use(), self._now)
        ]

    def applied(self, snapshot: Snapshot) -> Snapshot:
        """The same snapshot gets the same answer, for as long as the forecast stands."""
        run = snapshot.run
        if run.id in self._applied and self._applied[run.id][0] is snapshot:
            return self._applied[run.id][1]
        if self._outcomes is None:
            self._outcomes = self._forecast()
        usage, finish = self._outcomes.get(run.id) or self._outcomes[""]
        outlook = snapshot.outlook._replace(usage=usage)
        if finish and outlook.finish:
            own = outlook.finish._replace(p50_at=finish.p50_at, p90_at=finish.p90_at)
            outlook = outlook._replace(finish=own._replace(limit_wait_s=finish.limit_wait_s))
        alerts = with_limits_ahead(snapshot.alerts, run, outlook, self._library.settings.silence)
        self._applied[run.id] = snapshot, snapshot._replace(outlook=outlook, alerts=alerts)
        return self._applied[run.id][1]

    def _forecast(self) -> dict[str, tuple[Usage, Finish | None]]:
        client = _CLIENTS[self._account.harness]
        usage = Usage(self._account.folder, client, (), connected=self._connected, settled=self._settled)
        if not self._periods:
            return {"": (usage, None)}
        use, gauges, runs = self._use.local_use(), self._gauges(), self._live_runs("workflow")
        use = use._replace(live={_key(run_id): curve for run_id, curve in use.live.items()})
        usage = usage._replace(live_runs=len(runs))
        outcomes: dict[str, tuple[Usage, Finish | None]] = {}
        # A session has no end in sight, so it is kept out of the runs' forecast.
        for kind, own in (("workflow", runs), ("session", self._live_runs("session"))):
            if not own and outcomes:
                continue
            if kind == "session":
                gauges = with_sessions_going_on(gauges, use, self._now)
            forecast = LimitForecast(gauges, use, list((runs | own).values()), self._now, self._shown[kind])
            usage = usage._replace(windows=forecast.windows)
            outcomes.setdefault("", (usage, None))
            for run_id, run in own.items():
                ahead = forecast.ahead(run)
                outcomes[run_id] = (
                    usage._replace(ahead=ahead, fails_at=forecast.fails_at(run)),
                    forecast.finish(run),
                )
            if self._purpose == "status" and forecast.shown != self._shown[kind]:
                self._use.files.keep_shown(forecast.shown)
            self._shown[kind] = forecast.shown
        return outcomes

    def _live_runs(self, kind: str) -> dict[str, LiveRun]:
        found = {}
        for snapshot in self._live:
            run, outlook = snapshot.run, snapshot.outlook
            if run.kind == kind and (demand := demand_of(run, outlook, self._library.prices)):
                demand = demand._replace(id=_key(run.id))
                found[run.id] = LiveRun(self._name(run), demand, outlook.finish, run.clocks.working_s)
        return found

    def _name(self, run: Run) -> str:
        """No longer than it takes to tell it from the others."""
        alike = [other for other in self._runs if other.name == run.name and other is not run]
        if not alike:
            return run.name
        project = project_name(run.project)
        if all(project_name(other.project) != project for other in alike):
            return f"{project} › {run.name}"
        return f"{run.name} ({run.id})"


def _what_matters(snapshot: Snapshot) -> object:
    """While this stays the same, only the run's clocks have moved."""
    run, finish = snapshot.run, snapshot.outlook.finish
    return (
        run.id,
        run.state,
        run.last_line,
        snapshot.outlook.progress,
        finish and (finish.p50_at, finish.p90_at),
    )


def _key(run_id: str) -> str:
    """What was shown is kept in a file, where a run that is forgotten must leave no trace."""
    return f"{crc32(run_id.encode()):08x}"
