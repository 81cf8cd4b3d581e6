"""What is usual in a set of tasks: the inputs of an estimate by steps."""

from collections.abc import Sequence
from typing import NamedTuple

from agenttime_tui.sessions.model import Task
from agenttime_tui.stats import Spread, spread

MIN_TASKS = 3  # fewer give no figure to estimate from
MIN_BUDGET = 20_000


class FixedCost(NamedTuple):
    tool: str
    tasks: int  # that had such a call
    seconds: Spread


class TaskFigures(NamedTuple):
    """Tasks with a compaction count only in the human waits. Steps and retries are of tasks with any step."""

    tasks: int
    steps: Spread | None
    step_s: Spread | None
    retries: Spread | None
    loop_steps: Spread | None
    machine_s: Spread | None
    tokens: Spread | None
    fixed_s: Spread | None  # a task's
    fixed: list[FixedCost]  # the most frequent first
    throttles: float  # 429s a task
    retry_after_s: Spread | None
    permissions: Spread | None  # a task's
    permission_s: Spread | None
    turn_gap_s: Spread | None
    compacted: int
    compacted_s: Spread | None

    def filled_from(self, wider: "TaskFigures") -> "TaskFigures":
        """With each figure that it lacks taken from a wider set of tasks."""
        if self.steps is None and wider.steps:
            return wider
        lacking = [name for name, own in self._asdict().items() if own is None and name != "compacted_s"]
        filled = self._replace(**{name: getattr(wider, name) for name in lacking})
        if (
            self.permission_s is None and wider.permission_s
        ):  # how many there are goes with how long they take
            return filled._replace(permissions=wider.permissions)
        return filled


def figures_of(tasks: Sequence[Task], least: int = 1) -> TaskFigures:
    """A figure that rests on fewer than `least` values is None."""
    ended = [task for task in tasks if not task.open]
    compacted = [task for task in ended if task.compactions]
    plain = [task for task in ended if not task.compactions]
    stepped = [task for task in plain if task.steps]
    long_calls: dict[str, list[tuple[Task, float]]] = {}
    for task in stepped:
        for tool, seconds in task.long_calls:
            long_calls.setdefault(tool, []).append((task, seconds))
    fixed = [
        FixedCost(tool, len({task.id for task, _ in calls}), usual)
        for tool, calls in long_calls.items()
        if (usual := spread([seconds for _, seconds in calls]))
    ]
    delays = [delay for task in stepped for delay in task.throttles]
    return TaskFigures(
        tasks=len(plain),
        steps=spread([task.steps for task in stepped], least),
        step_s=spread([max(0.0, task.step_s) for task in stepped], least),
        retries=spread([len(task.loops) for task in stepped], least),
        loop_steps=spread([steps for task in stepped for steps in task.loops]),
        machine_s=spread([task.machine_s for task in plain], least),
        tokens=spread([task.tokens for task in plain], least),
        fixed_s=spread([task.fixed_s for task in stepped], least),
        fixed=sorted(fixed, key=lambda cost: (-cost.tasks, cost.tool)),
        throttles=len(delays) / max(1, len(stepped)),
        retry_after_s=spread(delays),
        permissions=spread([len(task.permissions) for task in stepped], least),
        permission_s=spread([wait for task in ended for wait in task.permissions], least),
        turn_gap_s=spread([task.gap_s for task in ended if task.gap_s is not None], least),
        compacted=len(compacted),
        compacted_s=spread([task.machine_s for task in compacted]),
    )


def token_budget(figures: TaskFigures) -> int:
    return max(MIN_BUDGET, round(figures.tokens.p99) if figures.tokens else 0)
