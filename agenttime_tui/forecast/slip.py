"""Says when a run has come to look much longer than it did at launch, and why."""

from agenttime_tui.forecast.outlook import Finish
from agenttime_tui.forecast.situation import Situation
from agenttime_tui.stats import median
from agenttime_tui.text import counted, rough
from agenttime_tui.timing.stage_titles import stage_key

_SLIPPED = 1.3  # times the working time that was expected at launch
_LEAST_S = 600.0


def slip_of(
    at_launch: Situation, launch_finish: Finish, now: Situation, worked_s: float, finish: Finish
) -> str:
    expected_s, total_s = launch_finish.p50_left_s, worked_s + finish.p50_left_s
    if total_s < _SLIPPED * expected_s or total_s - expected_s < _LEAST_S:
        return ""
    longer = rough(round((total_s - expected_s) / 300) * 300)
    return f"{longer} longer than expected at launch: {_cause(at_launch, launch_finish, now, finish)}"


def _cause(at_launch: Situation, launch_finish: Finish, now: Situation, finish: Finish) -> str:
    """The stage that has grown most, and whether by more agents or by slower ones."""
    before, left = dict(launch_finish.agent_s_left), dict(finish.agent_s_left)
    spent = {stage: sum(round_.agent_s for round_ in own) for stage, own in now.rounds.by_stage.items()}

    def growth(key: str) -> float:
        return spent.get(key, 0.0) + left.get(key, 0.0) - before.get(key, 0.0)

    stage = max(now.progress.stages, key=lambda own: growth(stage_key(own.name)))
    key, planned = stage_key(stage.name), at_launch.progress.of(stage.name)
    past = [other for other, _ in at_launch.similar.whole]
    agents, expected = stage.total or stage.at_least, planned.total if planned else None
    if expected is None and past:
        expected = round(median([other.agents_in(key) for other in past]))
    usual_items = round(median([other.run.items for other in past])) if past else 0
    if usual_items and now.rounds.run.items >= _SLIPPED * usual_items and not at_launch.items:
        return f"{now.rounds.run.items} items, not {usual_items}"
    if expected is not None and agents >= _SLIPPED * expected and agents > expected:
        count = f"{'' if stage.exact else 'about '}{counted(agents, 'agent')}"
        return (
            f"{stage.name} has {count}, not {expected}"
            if expected
            else f"{stage.name} is needed, with {count}"
        )
    if max(now.slots) < min(at_launch.slots) and now.progress.run.queued:
        return f"only {max(now.slots)} agents work at once"
    if expected and before.get(key) and agents:
        each_s = (spent.get(key, 0.0) + left.get(key, 0.0)) / agents
        now_words, then_words = (rough(round(own, -1)) for own in (each_s, before[key] / expected))
        return f"an agent of {stage.name} takes about {now_words}, not {then_words}"
    return f"{stage.name} takes longer"
