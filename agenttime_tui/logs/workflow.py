"""A workflow's own files: the journal, the agents' meta files and the record."""

from collections.abc import Callable, Iterable

from agenttime_tui.logs.labels import fingerprint, own_label
from agenttime_tui.logs.tail import MALFORMED, Cursor, Json
from agenttime_tui.logs.values import count, epoch, key_of, moment_of
from agenttime_tui.text import clean
from agenttime_tui.timing.facts import Entry, Fact, Naming, Record, Recorded, RecordStatus

_STATUSES: dict[object, RecordStatus] = {"completed": "completed", "failed": "failed", "killed": "stopped"}

PromptOf = Callable[[str], list[int] | None]  # an agent's prompt's fingerprint; None until it is known


def journal_facts(lines: Iterable[Json], cursor: Cursor, journal: int, prompt_of: PromptOf) -> list[Fact]:
    """A label that cannot be checked yet is left out, and the memo notes where to read it again."""
    facts: list[Fact] = []
    unchecked = cursor.memo.setdefault("unchecked", {})
    for line in lines:
        what, agent = line.get("type"), clean(line.get("agentId"), 80)
        if what not in ("started", "result", "failed"):
            continue
        job = key_of(str(line.get("key") or agent))
        facts.append(Entry(journal, cursor.offset, what, job, agent, clean(line.get("phase"))))
        if agent and line.get("label"):
            if (prompt := prompt_of(agent)) is None:
                unchecked.setdefault(agent, cursor.offset)
            else:
                unchecked.pop(agent, None)
                facts.append(Naming(agent, own_label(line["label"], prompt), clean(line.get("phase"))))
    return facts


def meta_facts(meta: Json, agent: str, prompt: list[int]) -> list[Fact]:
    naming = Naming(agent, own_label(meta.get("description"), prompt), clean(meta.get("workflowPhase")))
    return [naming] if naming.label or naming.stage else []


def record_facts(record: Json, prompt_of: PromptOf) -> list[Fact] | None:
    """None if the record is malformed."""
    try:
        duration = count(record.get("durationMs")) / 1000
        began = epoch(record.get("startTime"), 1000) or 0.0
        at = epoch(moment_of(record["timestamp"]) if record.get("timestamp") else began + duration)
        if at is None:
            return None
        rows = [row for row in record.get("workflowProgress") or () if row.get("type") == "workflow_agent"]
        facts: list[Fact] = [_row(row, at, prompt_of) for row in rows if row.get("agentId")]
        if status := _STATUSES.get(record["status"]):
            phases = record.get("phases") or ()
            titles = (clean(phase.get("title") if isinstance(phase, dict) else phase) for phase in phases)
            name, stages = clean(record.get("workflowName")), tuple(dict.fromkeys(filter(None, titles)))
            agents, tokens = count(record.get("agentCount")), count(record.get("totalTokens"))
            facts.append(Record(at, status, name, stages, duration, agents, tokens))
    except MALFORMED:
        return None
    return facts


def _row(row: Json, at: float, prompt_of: PromptOf) -> Recorded:
    agent, preview = clean(row["agentId"], 80), row.get("promptPreview")
    prompt = prompt_of(agent)
    label = own_label(row.get("label"), prompt or (fingerprint(preview) if isinstance(preview, str) else []))
    if not prompt and " " in label and " ".join(str(preview).split()).startswith(label):
        label = ""  # the preview is trimmed, so its fingerprint can miss
    start = None if row.get("cached") else epoch(row.get("startedAt"), 1000)
    end = epoch(row.get("lastProgressAt"), 1000)
    if start and not end:
        end = round(start + count(row.get("durationMs")) / 1000, 3)
    stage, model = clean(row.get("phaseTitle")), clean(row.get("model"), 60)
    recorded = Recorded(at, agent, label, stage, row.get("state") == "done", start, end, model)
    if row.get("skipped"):
        return recorded._replace(by_user="skipped")
    if row.get("lastAttemptReason") == "user-retry":
        return recorded._replace(by_user="restarted")
    return recorded
