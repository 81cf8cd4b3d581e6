"""What a live run has left to spend, and how fast: a fan-out takes far more a minute than a lone agent."""

from agenttime_tui.forecast.cost_curve import weight_of
from agenttime_tui.forecast.outlook import AtLimit, Finish, Outlook
from agenttime_tui.forecast.windows import Demand, Load
from agenttime_tui.timing.jobs import most_at_once
from agenttime_tui.timing.model import Run
from agenttime_tui.timing.prices import Prices
from agenttime_tui.timing.stage_titles import stage_key

_FIRST_CLIENT_THAT_WAITS = (2, 1, 271)
_LATEST = 32  # agents of a stage
_OPEN_ENDED_S = 3600.0  # for which work with no finish time is taken to go on
# An agent's first reply writes its whole prompt to the cache. So a young run is believed to be dearer than
# this, in dollars for a second of agent time, only if it would be with that much more time for each agent.
_DEAR_PER_S = 0.008
_WARM_UP_S = 60.0


def demand_of(run: Run, outlook: Outlook, prices: Prices) -> Demand | None:
    """None for one that is not going on by itself. A session's use counts among the other use."""
    if run.state not in ("running", "limited", "stalled", "waiting"):
        return None
    starts_at = run.resumes_at
    if run.kind == "session":
        return Demand(run.id, (Load(_OPEN_ENDED_S, 0.0),)) if run.state == "running" else None
    usd, agent_s = weight_of(run.clocks.usage, prices), max(run.clocks.agent_s, 1.0)
    if outlook.finish:
        loads = _loads(run, outlook, outlook.finish, usd / agent_s)
    else:
        loads = [Load(_OPEN_ENDED_S, len(run.flight) * usd / agent_s)]
    if loads and run.flight and agent_s < 5 * _WARM_UP_S * len(run.flight):
        most_per_s = max(_DEAR_PER_S, usd / (agent_s + _WARM_UP_S * len(run.flight)))
        share = min(1.0, most_per_s * len(run.flight) / max(loads[0].usd_per_s, 1e-9))
        loads = [Load(load.seconds, load.usd_per_s * share) for load in loads]
    return Demand(run.id, tuple(loads), at_limit(run), starts_at)


def at_limit(run: Run) -> AtLimit:
    if run.headless:
        return "headless"
    parts = run.client_version.split(".")[:3]
    is_old = all(part.isdecimal() for part in parts) and tuple(map(int, parts)) < _FIRST_CLIENT_THAT_WAITS
    return "old_client" if is_old else "waits"


def _loads(run: Run, outlook: Outlook, finish: Finish, own_per_s: float) -> list[Load]:
    """The stages at work go on as wide as they are. The others fill the rest of the time, in their order."""
    left_s = {stage: seconds for stage, seconds in finish.agent_s_left if seconds > 0}
    usd = finish.cost_left.by_stage if finish.cost_left else {}
    usd = {stage: usd.get(stage, own_per_s * seconds) for stage, seconds in left_s.items()}
    progress = {stage_key(own.name): own for own in outlook.progress.stages} if outlook.progress else {}
    open_now = {stage_key(agent.stage) for agent in run.flight}
    open_now.update(stage for stage, own in progress.items() if own.queued and own.done)
    begun = [stage for stage in run.stages if stage_key(stage.name) in open_now & left_s.keys()]
    at_work = {stage_key(stage.name) for stage in begun}
    loads, time_s = [], max(finish.p50_left_s, 1.0)
    if begun:
        # Between one agent and the next, the queue is about to fill the slots that have been seen in use.
        queued = (outlook.progress and outlook.progress.run.queued) or 0
        seen = most_at_once([(own.start, own.end) for stage in begun for own in stage.agents[-_LATEST:]])
        working = sum([stage.clocks.in_flight for stage in begun])
        seconds = sum([left_s[stage] for stage in at_work]) / max(1, working, min(seen, working + queued))
        loads.append(Load(seconds, sum([usd[stage] for stage in at_work]) / seconds))
    for stage in dict.fromkeys([*progress, *left_s]):
        if stage in left_s and stage not in at_work:
            counts = progress.get(stage)
            agents = counts.total - counts.done if counts and counts.total else sum(left_s.values()) / time_s
            seconds = left_s[stage] / max(1.0, min(finish.slots, agents))
            loads.append(Load(seconds, usd[stage] / seconds))
    return _fitted(loads, time_s)


def _fitted(loads: list[Load], time_s: float) -> list[Load]:
    """To the forecast's working time. What that has more is spent waiting for each stage's last agents."""
    busy_s = sum([load.seconds for load in loads])
    if not busy_s:
        return [Load(time_s, 0.0)]
    times = time_s / busy_s
    if times <= 1:
        return [Load(load.seconds * times, load.usd_per_s) for load in loads]
    return [part for load in loads for part in (load, Load(load.seconds * (times - 1), 0.0))]
