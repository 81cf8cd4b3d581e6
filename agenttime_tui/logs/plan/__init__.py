"""Replays a workflow's script against its journal, in a sandbox, to learn what is left of the run.

Each function blocks, may be called from any thread, and answers a bad script or log with a plan's `trouble`.
"""

from collections.abc import Sequence

import orjson

from agenttime_tui.logs.plan.journal import Journal, TooLarge
from agenttime_tui.logs.plan.launches import Launch, launches_of
from agenttime_tui.logs.plan.replay import replay, without_plan
from agenttime_tui.logs.plan.scripts import config_folders, read_script, saved_workflow
from agenttime_tui.timing.facts import Origin
from agenttime_tui.timing.plan import Plan

__all__ = ["plan_before_launch", "read_plans", "saved_workflow"]


def read_plans(origins: Sequence[Origin], run_id: str, checkpoints: int = 1) -> list[Plan]:
    """At most `checkpoints` plans, oldest first. The last is of the run as it stands."""
    folders = [origin.folder for origin in origins]
    try:
        journal = Journal(folders)
    except TooLarge:
        return [without_plan("too_large")]
    launches = launches_of(folders, run_id, journal)
    return replay(launches, journal, config_folders(folders), max(1, checkpoints))


def plan_before_launch(script_path: str, args: object, project: str) -> Plan:
    """`args` is a JSON value, or None if there are none."""
    launch = Launch(at=0.0, script=read_script(script_path), args=_as_launched(args), project=project)
    return replay([launch], Journal([]), config_folders([]), 1)[0]


def _as_launched(args: object) -> object:
    """The client parses a string that holds a JSON object or array."""
    if isinstance(args, str) and args.lstrip().startswith(("{", "[")):
        try:
            return orjson.loads(args)
        except ValueError:
            pass
    return args
