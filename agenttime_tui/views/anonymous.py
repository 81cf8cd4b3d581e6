"""A snapshot with its project's, run's and agents' names replaced."""

from zlib import crc32

from agenttime_tui.alerts.overview import Overview
from agenttime_tui.alerts.rules import alerts_of
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.forecast.outlook import THIS_RUN, Outlook, Usage
from agenttime_tui.timing.model import Agent, GroupBy, Run


def anonymous(snapshot: Snapshot) -> Snapshot:
    """Stage titles stay, unless they come from labels. The user's own notes and paths go."""
    titles = _titles(snapshot.run)
    run, outlook = _run(snapshot.run, titles, snapshot.by), _outlook(snapshot.outlook, titles)
    shown = {alert.kind for alert in snapshot.alerts}
    return snapshot._replace(
        run=run,
        outlook=outlook,
        alerts=tuple(alert for alert in alerts_of(run, outlook) if alert.kind in shown),
        notes=(),
        resume_note="",
        resume_point=None,
        worktree="",
        work="",
        warnings=(),
    )


def _titles(run: Run) -> dict[str, str]:
    """What to call each stage that has started or that the script names."""
    titles = {title: title for title in run.titles}
    for number, title in enumerate(dict.fromkeys(agent.stage for agent in run.agents), 1):
        labels = (agent.label for agent in run.agents if agent.stage == title)
        is_of_labels = all(label.partition(":")[0].strip() == title for label in labels)
        titles.setdefault(title, f"stage {number}" if is_of_labels else title)
    return titles


def _run(run: Run, titles: dict[str, str], by: GroupBy) -> Run:
    numbers = {job: number for number, job in enumerate(dict.fromkeys(a.job for a in run.agents), 1)}

    def renamed(agent: Agent) -> Agent:
        return agent._replace(
            label=f"agent {numbers[agent.job]}",
            stage=titles[agent.stage],
            tool=_tool(agent.tool),
            longest_call=(agent.longest_call[0], _tool(agent.longest_call[1])),
            failing=agent.failing and agent.failing._replace(tool=_tool(agent.failing.tool)),
        )

    return run._replace(
        id="run",
        name="run",
        project="project",
        stages=tuple(
            stage._replace(
                name=titles[stage.name] if by == "stage" else f"group {number}",
                agents=tuple(map(renamed, stage.agents)),
            )
            for number, stage in enumerate(run.stages, 1)
        ),
        flight=tuple(map(renamed, run.flight)),
        lost=tuple(map(renamed, run.lost)),
        episodes=tuple(
            (renamed(agent), episode._replace(tool=_tool(episode.tool))) for agent, episode in run.episodes
        ),
        gaps=tuple(gap._replace(tool=_tool(gap.tool)) for gap in run.gaps),
    )


def _outlook(outlook: Outlook, titles: dict[str, str]) -> Outlook:
    items = [
        item._replace(name=f"item {number}", verdict="", first_stage="", stage=titles.get(item.stage, ""))
        for number, item in enumerate(outlook.items, 1)
    ]
    progress = outlook.progress
    if progress:
        stages = [own._replace(name=titles[own.name]) for own in progress.stages if own.name in titles]
        progress = progress._replace(stages=tuple(stages))
    return outlook._replace(
        stages={titles.get(title, title): usual for title, usual in outlook.stages.items()},
        items=tuple(items),
        progress=progress,
        slip=outlook.slip.partition(":")[0],  # its cause can name a stage
        usage=outlook.usage and _usage(outlook.usage),
    )


def anonymous_overview(overview: Overview) -> Overview:
    """Runs and projects are numbered, so that they can still be told apart."""
    entries = []
    projects: dict[str, int] = {}
    for number, entry in enumerate(overview.entries, 1):
        project = projects.setdefault(entry.snapshot.run.project, len(projects) + 1)
        snapshot = anonymous(entry.snapshot)
        run = snapshot.run._replace(id=f"run {number}", name=f"run {number}", project=f"project {project}")
        entries.append(entry._replace(snapshot=snapshot._replace(run=run)))
    return overview._replace(entries=tuple(entries))


def _usage(usage: Usage) -> Usage:
    """It names the runs that share its windows."""
    windows = [
        window._replace(spenders=tuple(("a run", points) for _, points in window.spenders))
        for window in usage.windows
    ]
    ahead = [
        own._replace(
            pause=own.pause if own.pause in ("", THIS_RUN) else "another run",
            failing=("Another run",) if own.failing else (),
        )
        for own in usage.ahead
    ]
    return usage._replace(
        account=f"account {crc32(usage.account.encode()) % 100}", windows=tuple(windows), ahead=tuple(ahead)
    )


def _tool(name: str) -> str:
    """An MCP tool's name holds its server's."""
    return "MCP" if name.startswith("mcp__") else name
