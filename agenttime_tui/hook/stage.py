"""How the stage of a workflow's agent stands against its history, for the hook."""

from collections.abc import Iterator
from contextlib import closing

from agenttime_tui.forecast.forecaster import Forecaster
from agenttime_tui.forecast.outlook import Outlook
from agenttime_tui.history.store import SHORT_PATIENCE_S, Store
from agenttime_tui.library import background_plans, background_upgrade
from agenttime_tui.library.library import QUICK_HISTORY, Library
from agenttime_tui.library.plans import stored_plans
from agenttime_tui.logs import places
from agenttime_tui.logs.find import Roots
from agenttime_tui.project.settings import config_path, data_folder, read_settings
from agenttime_tui.text import counted, rough
from agenttime_tui.timing.model import NO_STAGE, Run


def stage_standing(transcript: str, agent: str, now: float) -> Iterator[str]:
    """Reads this one run, and takes history as the store has it. Empty outside a workflow."""
    if not (source := places.run_of_agent(transcript, agent)):
        return
    with closing(Store(data_folder(), SHORT_PATIENCE_S)) as store:
        library = Library(Roots((), ()), store, read_settings(config_path()), in_a_hurry=True)
        reader = library.reader(source)
        reader.read(now)
        if not (run := reader.snapshot(now)):
            return
        past = library.past(library.summaries("workflow", QUICK_HISTORY))
        plans = stored_plans(library, run.id)
        outlook = Forecaster(past, library.rules.wait_stages).stages(run, plans and plans.latest)
        if not library.catching_up.is_behind:  # or it might say that a stage has no history
            yield from _words(run, outlook, agent)
        background_upgrade.start_if_behind(library)
        if not reader.can_wait_to_save(now):
            reader.save(now)  # last, as it may have to wait for a lock
        background_plans.start_if_behind(library, [(reader, plans)])


def _words(run: Run, outlook: Outlook, agent: str) -> list[str]:
    stage = next((stage for stage in run.stages if any(own.id == agent for own in stage.agents)), None)
    if not stage or stage.waits or stage.name == NO_STAGE:
        return []
    usual = outlook.stages.get(stage.name)
    spent = f'Stage "{stage.name}" has worked {rough(usual.spent_s if usual else stage.clocks.working_s)}'
    if not usual or usual.p50_s is None or not usual.past:
        return [f"{spent}; it has no history yet."]
    p90 = f", p90 {rough(usual.p90_s)}" if usual.p90_s is not None else ""
    history = f"p50 {rough(usual.p50_s)}{p90} in {counted(len(usual.past), 'similar run')}"
    if usual.outlier:
        spent += ", past its p90"
    return [f"{spent} ({history})."]
