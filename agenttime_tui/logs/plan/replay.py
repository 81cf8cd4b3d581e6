"""Hands a run to the sandbox, gives it the workflows that the script calls, and takes its plans."""

import json
import os
import re
from collections.abc import Sequence

import orjson

from agenttime_tui.logs.plan.answers import checked_plan, checked_trouble
from agenttime_tui.logs.plan.journal import Journal
from agenttime_tui.logs.plan.launches import Launch
from agenttime_tui.logs.plan.scripts import read_script, saved_workflow
from agenttime_tui.logs.script import MAX_SCRIPT_BYTES, outline_in, reads_args
from agenttime_tui.logs.tail import MALFORMED, Json, parse
from agenttime_tui.timing.plan import Plan, Trouble

_MAX_CHILDREN = 64
_EXPORT = r"(?m)(?:^|(?<=[;/]))[ \t]*export\s+const\s+meta\b"


def without_plan(trouble: Trouble, after: str = "") -> Plan:
    return Plan(after, (), (), (), trouble)


def replay(launches: list[Launch], journal: Journal, configs: Sequence[str], checkpoints: int) -> list[Plan]:
    last = launches[-1]
    plans: dict[int, Plan] = {}  # by the number of journal entries that each knows
    if last.script is None or (last.status == "completed" and not journal.entries):
        trouble: Trouble = "missing"
    elif len(last.script) > MAX_SCRIPT_BYTES:
        trouble = "too_large"
    else:
        trouble = _in_sandbox(launches, journal, configs, checkpoints, plans)
    if len(journal.entries) in plans:
        return [plans[moment] for moment in sorted(plans)]
    if last.unsure_of == "args" and trouble in ("threw", "disagrees") and reads_args(last.script or ""):
        trouble = "missing"
    afters = ["", journal.last_ended()] if checkpoints > 1 else [journal.last_ended()]
    return [without_plan(trouble, after) for after in dict.fromkeys(afters)]


def _in_sandbox(
    launches: list[Launch], journal: Journal, configs: Sequence[str], checkpoints: int, plans: dict[int, Plan]
) -> Trouble:
    """Fills `plans`, and says what to blame if one is lacking."""
    from agenttime_tui.logs.plan.sandbox import NoEngine, sandbox  # slow to import

    try:
        lines = [_encoded(_request(launches, journal, checkpoints))]
    except (TypeError, ValueError, RecursionError):
        return "invalid"
    lines += [entry.line for entry in journal.entries if entry.type == "result"]
    sources = [launch.script or "" for launch in launches]
    agents = {"", *(entry.agent for entry in journal.entries)}
    try:
        with sandbox(sum(map(len, lines)), checkpoints) as child:
            child.send(lines)
            # A moment's facts come first, and again with its futures, in case a stand-in hangs the script.
            for _ in range(2 * checkpoints + _MAX_CHILDREN):
                line = child.receive()
                if not line:
                    return "too_slow"
                answer = parse(line) or {}
                if "trouble" in answer:
                    return checked_trouble(answer["trouble"])
                if "workflow" in answer:
                    source = _child_script(answer["workflow"], launches[-1].project, configs)
                    sources.append(source or "")
                    child.send([_encoded(_script(source))])
                    continue
                moment = range(len(journal.entries) + 1).index(answer["moment"])
                if moment in plans or len(plans) < checkpoints:
                    plans[moment] = checked_plan(answer, agents, sources)
    except NoEngine:
        return "no_engine"
    except MALFORMED:
        return "invalid"
    return "too_large"


def _request(launches: list[Launch], journal: Journal, checkpoints: int) -> Json:
    parts = journal.parts([launch.at for launch in launches])
    return {
        "checkpoints": checkpoints,
        "status": launches[-1].status,
        "launches": [_launch(launch) for launch in launches],
        "parts": [part._asdict() for part in parts],
        "entries": [
            {
                "type": entry.type,
                "key": entry.key,
                "agent": entry.agent,
                "label": entry.label,
                "stage": entry.stage,
                "followsFailure": entry.follows_failure,
            }
            for entry in journal.entries
        ],
        "agents": journal.agents(all_prompts=len(parts) > 1),
    }


def _launch(launch: Launch) -> Json:
    unsure = launch.unsure_of == "script" or (launch.unsure_of == "args" and reads_args(launch.script or ""))
    # As text, so that each replay gets a copy of its own.
    args = None if launch.args is None else json.dumps(launch.args, allow_nan=False)
    return {"script": _script(launch.script), "args": args, "unsure": unsure}


def _script(source: str | None) -> Json | None:
    """The client takes `meta` out, and runs the rest as the body of a function."""
    if source is None or len(source) > MAX_SCRIPT_BYTES:
        return None
    body, exports = re.subn(_EXPORT, "globalThis.meta", source, count=1)
    outline = outline_in(source)
    name, titles = (outline.name, outline.stages) if outline else ("", ())
    return {"body": body if exports else None, "name": name, "titles": titles}


def _child_script(wanted: Json, project: str, configs: Sequence[str]) -> str | None:
    if "path" in wanted:
        path: str | None = os.path.join(project, wanted["path"])
    else:
        path = saved_workflow(str(wanted["name"]), project, configs)
    source = read_script(path, configs) if path else None
    return source if source and outline_in(source) else None


def _encoded(value: object) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:  # half an emoji
        return json.dumps(value).encode()
