"""Several simulated runs at once, for the tests of the overview."""

from runs import HOUR, MINUTE, PLAN, write_history

from agenttime_tui.demo.item_run import DEMO_ITEMS, item_run
from agenttime_tui.demo.logs import RunLog
from agenttime_tui.demo.sessions import SessionLog

HOTFIX = "/srv/shop/.claude/worktrees/hotfix"


def three_runs_of_which_one_stalls(config, now):
    """Nothing of the three is written yet. `stuck` has had no answer for nine minutes."""
    write_history(config)
    healthy = RunLog(config, "wf_healthy", "build-queue", PLAN)
    for number in range(2):
        healthy.agent(f"build:B{number + 1}", "Build", now - 12 * MINUTE + number).work(29 * MINUTE).done()
    stuck = RunLog(config, "wf_stuck", "build-queue", PLAN, HOTFIX)
    built = stuck.agent("build:B1", "Build", now - 45 * MINUTE).work(31 * MINUTE).done()
    stuck.agent("verify", "Verify", built.at).work(5 * MINUTE)
    return healthy, stuck, item_run(config, "/srv/api", now - 150 * MINUTE, DEMO_ITEMS)


def night_of_a_limit(config, evening):
    """Three runs start at `evening`. A limit comes 3 hours in and resets after 2.

    It ends `migrate`, and holds `port`, which goes on to hour 14. `docs` has completed by then.
    """
    hit, reset = evening + 3 * HOUR, evening + 5 * HOUR
    migrate = RunLog(config, "wf_migrate", "migrate", PLAN, HOTFIX)
    for number in range(3):
        migrate.agent(f"build:B{number + 1}", "Build", evening + number).work(3 * HOUR).limit(reset).failed()
    migrate.record()
    port = RunLog(config, "wf_port", "port", PLAN, "/srv/api")
    builder = port.agent("build", "Build", evening + 60).work(hit - evening).limit(reset)
    builder.request(reset - builder.at + 60).work(HOUR).done()
    port.agent("verify", "Verify", builder.at).work(8 * HOUR).done()
    docs = RunLog(config, "wf_docs", "docs", PLAN, "/srv/site")
    at = evening + 120
    for stage in PLAN:
        at = docs.agent(stage.lower(), stage, at).work(40 * MINUTE).done().at
    docs.record()
    return migrate, port, docs


def asking_session(config, since, project="/srv/blog"):
    session = SessionLog(config, "chat", since - 105, project).prompt().work(100)
    session.call("AskUserQuestion")
    return session.write()


def write_all(logs, until):
    for log in logs:
        log.write(until)
