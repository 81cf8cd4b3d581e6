"""A snapshot with its project's, run's and agents' names replaced."""

from zlib import crc32

from agenttime_tui.alerts.overview import Overview
from agenttime_tui.alerts.rules import alerts_of
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.forecast.outlook import THIS_RUN, Usage
from agenttime_tui.timing.model import Agent


def anonymous(snapshot: Snapshot) -> Snapshot:
    """Stage titles stay, unless they come from labels. The user's own notes and paths go."""
    run = snapshot.run
    titles = {agent.stage: agent.stage for agent in run.agents}
    for number, title in enumerate(titles, 1):
        labels = (agent.label for agent in run.agents if agent.stage == title)
        if title not in run.titles and all(label.partition(":")[0].strip() == title for label in labels):
            titles[title] = f"stage {number}"
    numbers = {job: number for number, job in enumerate(dict.fromkeys(a.job for a in run.agents), 1)}

    def renamed(agent: Agent) -> Agent:
        return agent._replace(
            label=f"agent {numbers[agent.job]}",
            stage=titles[agent.stage],
            tool=_tool(agent.tool),
            longest_call=(agent.longest_call[0], _tool(agent.longest_call[1])),
            failing=agent.failing and agent.failing._replace(tool=_tool(agent.failing.tool)),
        )

    run = run._replace(
        id="run",
        name="run",
        project="project",
        stages=tuple(
            stage._replace(
                name=titles[stage.name] if snapshot.by == "stage" else f"group {number}",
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
    usuals = {titles.get(title, title): usual for title, usual in snapshot.outlook.stages.items()}
    items = [
        item._replace(name=f"item {number}", verdict="", first_stage="", stage=titles.get(item.stage, ""))
        for number, item in enumerate(snapshot.outlook.items, 1)
    ]
    progress = snapshot.outlook.progress
    if progress:
        named = (own for own in progress.stages if own.name in titles or own.name in run.titles)
        progress = progress._replace(
            stages=tuple(own._replace(name=titles.get(own.name, own.name)) for own in named)
        )
    slip = snapshot.outlook.slip.partition(":")[0]  # its cause can name a stage
    outlook = snapshot.outlook._replace(stages=usuals, items=tuple(items), progress=progress, slip=slip)
    outlook = outlook._replace(usage=outlook.usage and _usage(outlook.usage))
    shown = {alert.kind for alert in snapshot.alerts}
    alerts = tuple(alert for alert in alerts_of(run, outlook) if alert.kind in shown)
    return snapshot._replace(
        run=run,
        outlook=outlook,
        alerts=alerts,
        notes=(),
        resume_note="",
        resume_point=None,
        worktree="",
        work="",
        warnings=(),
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
