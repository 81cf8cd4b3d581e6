"""Which call a permission prompt was for. The client says only that it waits, and since when."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from agenttime_tui.timing.agent_state import AgentState, PromptedCall
from agenttime_tui.timing.intervals import Interval
from agenttime_tui.timing.run_facts import PROMPT_LAG_S, RunFacts
from agenttime_tui.timing.tools import QUICK_TOOLS

_REACH_S = 60.0  # a command that began earlier is at work, and the prompt is for someone else


class Prompts(NamedTuple):
    waits: dict[str, list[Interval]]  # by agent; an open one has no end
    unexplained_since: float | None  # when the call that the open prompt was for ended


def prompts_seen(facts: RunFacts, states: Mapping[str, AgentState]) -> Prompts:
    waits: dict[str, list[Interval]] = {}
    unexplained_since = None
    for index, change in enumerate(facts.client):
        if change.state != "permission":
            continue
        answered = next((later.at for later in facts.client[index:] if later.state != "permission"), inf)
        calls = [
            (call, agent)
            for agent, state in states.items()
            for call in _open_at(state, round(change.at + PROMPT_LAG_S, 3))
            if call.tool in QUICK_TOOLS or change.at - call.start < _REACH_S
        ]
        unexplained_since = None
        if calls:
            # A quick tool that is still open is waiting; else the call nearest to the prompt asked.
            call, agent = min(
                calls, key=lambda pair: (pair[0].tool not in QUICK_TOOLS, abs(change.at - pair[0].start))
            )
            waits.setdefault(agent, []).append((call.start, min(call.end, answered)))
            if answered == inf and call.end < inf:
                unexplained_since = call.end
    return Prompts(waits, unexplained_since)


def _open_at(state: AgentState, moment: float) -> list[PromptedCall]:
    calls = [call for call in state.prompted if call.prompt_at == moment]
    return calls + [
        PromptedCall(moment, start, inf, tool) for start, tool in state.calls.values() if start <= moment
    ]


def next_prompt(facts: RunFacts, states: Mapping[str, AgentState], now: float) -> float | None:
    """When a further prompt began, if the client still waits though the call that it asked about has ended.

    The client keeps the first prompt's time for as long as any is open.
    """
    since = prompts_seen(facts, states).unexplained_since
    if since is None or now - since < PROMPT_LAG_S:
        return None
    first = max(change.at for change in facts.client if change.state == "permission")
    calls = [
        (tool not in QUICK_TOOLS, start)
        for state in states.values()
        for start, tool in state.calls.values()
        if first - PROMPT_LAG_S <= start <= since + PROMPT_LAG_S
    ]
    return max(min(calls)[1], first + 0.001) if calls else None
