"""How many agents Claude Code lets a run have at once."""

import os
from collections.abc import Sequence

from agenttime_tui.logs.client_settings import settings_in, settings_path
from agenttime_tui.timing.jobs import MOST_SLOTS, SLOTS_VARIABLE


def slots_set(project: str, configs: Sequence[str]) -> int | None:
    """By the client's settings, the most particular first, or else by the environment."""
    own = os.path.join(project, ".claude")
    paths = [os.path.join(own, "settings.local.json"), *map(settings_path, [own, *configs[:1]])]
    for variables in [*(settings_in(path).get("env") for path in paths), dict(os.environ)]:
        value = str(variables.get(SLOTS_VARIABLE)) if isinstance(variables, dict) else ""
        if len(value) < 4 and value.isdecimal() and 1 <= int(value) <= MOST_SLOTS:
            return int(value)
    return None


def default_slots() -> int:
    return min(16, max(2, (os.cpu_count() or 0) - 2))
