"""Cuts a session's span into model, tool and human time, across all of its agents."""

from collections.abc import Iterable, Mapping

from agenttime_tui.sessions.model import HUMAN_CAP_S
from agenttime_tui.timing.calls import CallLog
from agenttime_tui.timing.events import FIRST_ACTIVITY, HARNESS, LIMIT, PROMPT, Event
from agenttime_tui.timing.intervals import Interval, union, without, working_clock
from agenttime_tui.timing.model import MAIN


class SessionClock:
    """A moment is the model's if any agent waits for it, else a tool's if any runs, else the person's."""

    def __init__(self, agents: Mapping[str, list[Event]], waits: Iterable[Interval], gap_s: float) -> None:
        """Events come in order. `waits` are those for a permission, which the logs show as tool time."""
        self.start = min(events[0][0] for events in agents.values())
        self.end = max(events[-1][0] for events in agents.values())
        cut: dict[str, list[Interval]] = {"model": [], "tool": [], "limit": [], "human": [], "idle": []}
        for agent, events in agents.items():
            active = [event for event in events if event[1] >= FIRST_ACTIVITY]
            resets = {event[0]: event[2] for event in active if event[1] == LIMIT}
            for start, end, what in CallLog(active, gap_s).detail(0.0).slices:
                if what == "limit":  # what follows the reset is waiting for the person
                    end = max(start, min(end, resets.get(start) or end))
                if agent == MAIN or what != "human":
                    cut[what].append((start, end))
        # A wait that a notification ends was one for work in the background.
        noticed = {e[0] for e in agents.get(MAIN, ()) if e[1] == PROMPT and e[3] == HARNESS}
        background = [(start, end) for start, end in cut["human"] if end in noticed and end - start <= gap_s]
        self.background = background and without(background, union(cut["model"] + cut["tool"]))
        model = union(cut["model"])
        self.tool = without(union(cut["tool"] + background), union([*model, *waits]))
        machine = union([*model, *self.tool])
        self._human = without([(self.start, self.end)], machine)
        self.model_before, self.tool_before = working_clock(model), working_clock(self.tool)
        self._limit_before = working_clock(without(union(cut["limit"]), machine))

    def between(self, start: float, end: float) -> tuple[float, float, float, float, float]:
        """Model, tool, human, capped human and limit time."""
        clocks = (self.model_before, self.tool_before, self._limit_before)
        model, tool, limit = (round(before(end) - before(start), 3) for before in clocks)
        human = max(0.0, round(end - start - model - tool, 3))
        over = sum(max(0.0, min(b, end) - max(a, start) - HUMAN_CAP_S) for a, b in self._human)
        return model, tool, human, round(human - over, 3), limit
