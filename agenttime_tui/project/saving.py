"""Saves an `estimate.md`, with the stamp by which it later finds its run."""

import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from agenttime_tui.project.files import fault, read_lines
from agenttime_tui.project.moments import moments
from agenttime_tui.text import clean

_FIELD = re.compile(r"(?i)\W{0,6}(saved|spec file|workflow|stages)\W{0,3}:\W{0,3}?\s*(.{1,2000})")


class Stamp(NamedTuple):
    """When an estimate was saved, and what it says of the run to come."""

    at: float
    spec: str = ""  # the name of the spec beside it
    workflow: str = ""  # only a run of this workflow is its run
    stages: Sequence[str] = ()
    written: bool = True  # if not, `at` is only when the file last changed


def save_estimate(path: str, markdown: str, stamp: Stamp, *, replace: bool) -> str | None:
    """Returns where the earlier estimate was moved to, if there was one."""
    kept = None
    try:
        os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
        if replace and os.path.lexists(path):
            names = (f"{path.removesuffix('.md')}.{count}.md" for count in range(1, 10_000))
            kept = next(name for name in names if not os.path.lexists(name))
            os.rename(path, kept)
        with open(path, "x", encoding="utf-8") as file:
            file.write(f"{markdown}\n{_as_lines(stamp)}")
    except FileExistsError:
        raise fault(path, None, "already exists; add --replace to set it aside and save a new one") from None
    except OSError as error:
        raise fault(path, None, error.strerror or "cannot be written") from None
    return kept


def read_stamp(path: str) -> Stamp:
    matches = filter(None, map(_FIELD.match, read_lines(path)))
    fields = {match[1].lower(): match[2].strip(" `") for match in matches}
    changed = float(int(os.path.getmtime(path)))
    saved = moments(fields.get("saved"))
    if len(saved) != 1:
        return Stamp(changed, written=False)
    stages = re.split("`, `", fields["stages"]) if "stages" in fields else []
    spec = os.path.basename(fields.get("spec file", ""))
    return Stamp(min(saved[0], changed), spec, fields.get("workflow", ""), stages)


def _as_lines(stamp: Stamp) -> str:
    named = {"Spec file": [stamp.spec], "Workflow": [stamp.workflow], "Stages": stamp.stages}
    lines = [f"- Saved: {datetime.fromtimestamp(stamp.at, UTC):%Y-%m-%dT%H:%M:%SZ}"]
    for label, names in named.items():
        if any(names):
            quoted = (clean(name).replace("`", "'") for name in names)  # in backticks, a name stays text
            lines.append(f"- {label}: `{'`, `'.join(quoted)}`")
    return "\n".join(lines) + "\n"
