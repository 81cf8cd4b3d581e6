"""The calls of a plan: which have been made, and how each stands."""

import hashlib
import json
import os
import shutil

import pytest
from conftest import SHARED, needs_shared
from plans import RUN, Workflow, exact_counts, labels, script

from agenttime_tui.logs import find
from agenttime_tui.logs.plan import plan_before_launch, read_plans, saved_workflow
from agenttime_tui.timing.plan import Future

FAN = """
await parallel(args.map(item => () => job('Build', `build:${item}`)))
await job('Ship', 'ship')
"""
PIPELINE = """
await pipeline(['a', 'b', 'c'], item => job('Build', `build:${item}`),
  (_, item) => job('Test', `test:${item}`))
await job('Ship', 'ship')
"""
POOL = """
const queue = ['cart', 'tax', 'mail', 'ship', 'user']
const worker = async () => {
  for (let item; (item = queue.shift()); ) {
    await job('Port', `port:${item}`)
    await job('Test', `test:${item}`)
  }
}
await Promise.all([worker(), worker()])
"""


def test_calls_that_have_not_started_are_queued(user):
    run = Workflow(user, FAN, list("abcd")).start("Build", "build:a", "build:b").end("build:b")
    plan = run.plan()
    assert [(call.label, call.state, call.agent) for call in plan.calls] == [
        ("build:a", "running", run.id("build:a")),
        ("build:b", "done", run.id("build:b")),
        ("build:c", "queued", ""),
        ("build:d", "queued", ""),
    ]
    assert plan.after == run.id("build:b")
    assert exact_counts(plan) == {"Build": 4, "Ship": 1}


def test_a_finished_run_has_nothing_to_come(user):
    plan = Workflow(user, FAN, ["a"]).do("Build", "build:a").do("Ship", "ship").record().plan()
    assert labels(plan, "done") == ["build:a", "ship"]
    assert plan.futures == (Future(1.0, (), True),)


def test_the_queue_follows_the_order_of_the_results(user):
    run = Workflow(user, PIPELINE).start("Build", "build:a", "build:b").end("build:b").end("build:a")
    assert labels(run.plan(), "queued") == ["build:c", "test:b", "test:a"]


def test_a_pool_gives_the_next_item_to_the_worker_that_is_free(user):
    run = Workflow(user, POOL).start("Port", "port:cart", "port:tax").end("port:tax").do("Test", "test:tax")
    plan = run.do("Port", "port:mail").plan()
    assert labels(plan, "queued") == ["test:mail"]
    assert [call.branch for call in plan.calls] == [1, 2, 2, 4, 4]
    assert exact_counts(plan) == {"Port": 5, "Test": 5}


@pytest.mark.parametrize(
    "fan_out",
    [
        "pipeline(items, work)",
        "parallel(items.map(item => () => work(item)))",
        "Promise.all(items.map(work))",
        "parallel([() => pipeline(items, work)])",
        "pipeline(items, async item => { await Promise.resolve(); await work(item) })",
    ],
)
def test_an_items_calls_share_a_branch(user, fan_out):
    body = """
    const items = ['a', 'b']
    const work = async item => {
      await parallel([1, 2].map(n => () => job('Read', `read${n}:${item}`)))
      await job('Write', `write:${item}`)
    }
    await job('Plan', 'plan')
    """
    run = Workflow(user, f"{body}\nawait {fan_out}").do("Plan", "plan")
    assert [call.branch for call in run.plan().calls] == [0, 2, 2, 4, 4]
    run.start("Read", "read1:a", "read2:a", "read1:b", "read2:b").end("read1:b").end("read2:b")
    assert [call.branch for call in run.plan().calls] == [0, 2, 2, 4, 4, 4]


def test_repeated_labels_are_told_apart_by_their_prompts(user):
    body = "await pipeline(['a', 'b'], x => agent(`Read ${x}.`, { label: 'read' }), (_, x) => job('Fix', x))"
    run = Workflow(user, body).start("", "read", prompt="Read b.", key="b")
    run.do("", "read", prompt="Read a.", key="a")
    assert [(call.label, call.state) for call in run.plan().calls] == [
        ("read", "done"),
        ("read", "running"),
        ("a", "queued"),
    ]


def test_an_old_clients_agents_get_their_stage_and_label(user):
    run = Workflow(user, PIPELINE, labels=False).start("", "build:b", "build:a").end("build:b")
    assert [(call.stage, call.label, call.agent) for call in run.plan().calls] == [
        ("Build", "build:a", run.id("build:a")),
        ("Build", "build:b", run.id("build:b")),
        ("Build", "build:c", ""),
        ("Test", "test:b", ""),
    ]


@pytest.mark.parametrize("has_labels", [True, False])
def test_logs_that_are_still_being_written_agree(user, has_labels):
    run = Workflow(user, PIPELINE, labels=has_labels).start("Build", "build:a", "build:b")
    run.transcript("build:b").write_text('{"type": "user", "mess')
    run.transcript("build:a").unlink()
    with run.journal.open("a") as journal:
        journal.write('{"type": "result", "key": "v2:build:a", "resu')
    assert labels(run.plan(), "running") == ["build:a", "build:b"]


def test_a_failed_agent_ends_its_item(user):
    plan = Workflow(user, PIPELINE).start("Build", "build:a").fail("build:a").plan()
    assert labels(plan, "done") == ["build:a"]
    assert exact_counts(plan) == {"Build": 3, "Test": 2, "Ship": 1}


def test_a_failure_may_be_logged_after_the_start_that_it_allowed(user):
    run = Workflow(user, FAN, ["a"]).start("Build", "build:a").start("Ship", "ship").fail("build:a")
    assert labels(run.plan(), "running") == ["ship"]


@pytest.mark.parametrize(("stop_reason", "then"), [("end_turn", "threw"), ("tool_use", "null")])
def test_an_agent_that_answers_without_its_structured_result_throws(user, stop_reason, then):
    body = "await job('B', await job('A', 'ask', LIST).then(String, () => 'threw'))"
    run = Workflow(user, body).start("A", "ask").fail("ask")
    reply = {"content": [], "stop_reason": stop_reason}
    run.line(run.transcript("ask"), type="assistant", message=reply, timestamp=run.timestamp())
    assert labels(run.plan(), "queued") == [then]


def test_an_agent_that_a_limit_ended_needs_no_closing_line(user):
    run = Workflow(user, FAN, ["a"]).start("Build", "build:a").start("Ship", "ship")
    assert run.plan().trouble == "disagrees"
    run.say(run.transcript("build:a"), "assistant", "Limit reached", isApiErrorMessage=True)
    assert labels(run.plan(), "done") == ["build:a"]


@pytest.mark.parametrize("key", ["build:a", "another key"])
def test_a_restart_is_the_same_call(user, key):
    run = Workflow(user, FAN, ["a"]).start("Build", "build:a").start("Build", "build:a", key=key)
    assert [(call.agent, call.state) for call in run.plan().calls] == [(run.id("build:a"), "running")]


def test_finished_agents_that_run_again_are_the_same_calls(user):
    run = Workflow(user, FAN, list("abc")).start("Build", "build:a", "build:b", "build:c")
    plan = run.end("build:a").end("build:b").start("Build", "build:a").plan()
    assert [call.state for call in plan.calls] == ["running", "done", "running"]
    assert plan.calls[0].agent == run.id("build:a")


def stopped_in_the_middle(user, **options):
    """build:b is done, build:a was at work, and build:c and test:b were queued."""
    run = Workflow(user, PIPELINE, **options).start("Build", "build:a", "build:b").end("build:b")
    for key in ("build:c", "test:b") if run.labels else ():
        run.line(run.journal, type="started", key=f"v2:{key}", agentId=f"never-{key}")
    return run.record("killed")


def test_the_calls_that_a_stop_leaves_in_the_queue_have_not_started(user):
    assert labels(stopped_in_the_middle(user).plan(), "queued") == ["build:c", "test:b"]


def test_a_resume_keeps_the_saved_results(user):
    run = stopped_in_the_middle(user).launch(script=script(PIPELINE), resumeFromRunId=RUN)
    assert labels(run.plan(), "queued") == ["build:a", "build:c", "test:b"]
    plan = run.start("Build", "build:a", same_id=True).plan()
    assert (labels(plan, "running"), labels(plan, "done")) == (["build:a"], ["build:b"])


def test_an_old_client_runs_everything_after_the_first_gap_again(user):
    run = stopped_in_the_middle(user, labels=False).launch(script=script(PIPELINE), resumeFromRunId=RUN)
    assert labels(run.start("", "build:a").plan(), "queued") == ["build:b", "build:c"]


@pytest.mark.parametrize("copies_journal", [True, False])
def test_a_resume_in_another_session(user, copies_journal):
    run = stopped_in_the_middle(user)
    earlier = run.journal
    run.move_to("second")
    if copies_journal:
        shutil.copy(earlier, run.journal)
    plan = run.launch(script=script(PIPELINE), resumeFromRunId=RUN).do("Build", "build:a").plan()
    assert labels(plan, "queued") == ["build:c", "test:b", "test:a"]


def test_after_an_edit_the_changed_call_and_all_later_ones_run_again(user):
    run = (
        Workflow(user, FAN, list("abc")).do("Build", "build:a").do("Build", "build:b").do("Build", "build:c")
    )
    run.record("killed").launch(script=script(FAN), args=list("axcd"), resumeFromRunId=RUN)
    plan = run.start("Build", "build:x").plan()
    assert [call.state for call in plan.calls] == ["done", "running", "queued", "queued"]
    launch, *_, last = run.plans(3)
    assert (exact_counts(launch)["Build"], last) == (3, plan)


def test_a_call_that_looks_the_same_can_run_again_under_a_new_key(user):
    run = (
        Workflow(user, FAN, list("abc")).do("Build", "build:a").do("Build", "build:b").do("Build", "build:c")
    )
    run.record("killed").launch(script=script(FAN), args=list("abc"), resumeFromRunId=RUN)
    plan = run.start("Build", "build:b", key="with another model").plan()
    assert [call.state for call in plan.calls] == ["done", "running", "queued"]


def test_a_resume_runs_a_failed_agent_and_those_that_followed_it(user):
    run = Workflow(user, FAN, list("ab")).start("Build", "build:a").fail("build:a").do("Build", "build:b")
    run.start("Ship", "ship").end("ship", followsFailure=True).record()
    run.launch(script=script(FAN), args=list("ab"), resumeFromRunId=RUN)
    assert labels(run.do("Build", "build:a").plan(), "queued") == ["ship"]


def save(folder, file, text):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / file).write_text(text, encoding="utf-8")
    return folder / file


def test_nested_workflows(user):
    body = (
        "await workflow('review', 'a'); await workflow('review', 'b'); await workflow({ scriptPath: 'x.js' })"
    )
    run = Workflow(user, body)
    assert run.plan().trouble == "missing"
    save(user.claude / "workflows", "any.js", script("await job('Own', `scan:${args}`)", name="review"))
    save(run.project, "x.js", script("phase('Own'); await agent('Go.')", name="last"))
    plan = run.do("▸ review", "scan:a").plan()
    assert labels(plan, "queued") == ["scan:b"]
    assert exact_counts(plan) == {"▸ review": 1, "▸ review #2": 1, "▸ last": 1}


def test_a_saved_workflow_is_the_projects_before_the_users(user):
    project = user.home / "shop"
    (project / ".git").mkdir(parents=True)
    users = save(user.claude / "workflows", "audit.js", script("", name="audit"))
    assert saved_workflow("audit", str(project)) == str(users)
    projects = save(project / ".claude" / "workflows", "other.js", script("", name="audit"))
    assert saved_workflow("audit", str(project / "src")) == str(projects)
    assert saved_workflow("other", str(project)) is None


def test_a_workflow_launched_by_name_is_read_from_the_clients_copy(user):
    run = Workflow(user).launch(name="trial", args=["a", "b"])
    save(run.session / "workflows" / "scripts", f"trial-{RUN}.js", script(FAN))
    assert exact_counts(run.plan()) == {"Build": 2, "Ship": 1}
    run.main.unlink()  # and with it, the args
    assert run.plan().trouble == "missing"


@pytest.mark.parametrize(
    ("folder", "trouble"), [("shop", ""), ("claude/workflows", ""), ("claude", "missing")]
)
def test_a_script_given_by_its_path(user, folder, trouble):
    path = save(user.home / folder, "mine.js", script(FAN))
    plan = Workflow(user).launch(scriptPath=str(path), args=["a"]).plan()
    assert (plan.trouble, len(plan.calls)) == (trouble, 0 if trouble else 1)


def test_a_file_that_was_edited_since_the_launch(user):
    path = save(user.home / "shop", "mine.js", script(FAN))
    run = Workflow(user).launch(scriptPath=str(path), args=["a"])
    given = json.dumps([script(FAN), ["a"]], separators=(",", ":"))
    run.line(run.journal, type="launched", inputSha256=hashlib.sha256(given.encode()).hexdigest())
    run.start("Build", "build:a")
    os.utime(run.transcript("build:a"), (run.now, run.now))
    assert exact_counts(run.plan()) == {"Build": 1, "Ship": 1}  # only touched
    path.write_text(script(FAN + "await job('Ship', 'more')"))
    assert set(run.plan().guessed) == {"Build", "Ship"}
    path.write_text(script(PIPELINE.replace("build:", "make:")))
    assert run.plan().trouble == "disagrees"
    path.unlink()
    assert run.plan().trouble == "missing"
    run.end("build:a").do("Ship", "ship").record(script=script(FAN), args=["a"])
    assert labels(run.plan(), "done") == ["build:a", "ship"]
    run.main.unlink()
    assert labels(run.plan(), "done") == ["build:a", "ship"]


def test_the_launch_is_found_in_a_long_session_that_goes_on(user):
    run = Workflow(user)
    for _ in range(3):
        run.say(run.main, "user", f'It said "runId": "{RUN}". ' * 40_000)
    assert run.plan().trouble == "missing"
    assert labels(run.launch(script=script(FAN), args=["a"]).plan(), "queued") == ["build:a"]


def test_timers(user):
    body = """
    const pause = ms => new Promise(go => setTimeout(go, ms))
    await pause(5000)
    const late = pause(3600000).then(() => 'late')
    await job('B', await Promise.race([job('A', 'work'), late]))
    """
    run = Workflow(user, body)
    assert labels(run.plan(), "queued") == ["work"]
    assert labels(run.start("A", "work").start("B", "late").plan(), "running") == ["work", "late"]


def test_a_loop_on_a_token_target_has_no_known_end(user):
    body = "for (let n = 1; budget.total && budget.remaining() > 5e4; n++) await job('Find', `find:${n}`)"
    plan = Workflow(user, body).do("Find", "find:1").plan()
    assert labels(plan, "queued") == ["find:2"]
    assert plan.guessed == ("Find",) and not any(future.whole for future in plan.futures)


def test_intl_and_temporal_do_not_stop_a_script(user):
    body = """
    const day = Temporal.PlainDate.from('2026-01-02').add({ days: 1 })
    log(`${day} ${new Intl.NumberFormat('en').format(1200)} ${new Date(0).toISOString()}`)
    await pipeline(['b10', 'B2', 'a'].sort(Intl.Collator('en', { numeric: true }).compare), x => job('A', x))
    """
    assert labels(Workflow(user, body).plan(), "queued") == ["a", "B2", "b10"]


def test_each_checkpoint_is_the_plan_as_it_was_then(user):
    body = "await pipeline((await job('Plan', 'plan', LIST)).items, item => job('Build', item))"
    run = Workflow(user, body).start("Plan", "plan")
    seen = [run.plan()]
    run.end("plan", {"items": list("abcdefgh")})
    for item in "abcdefgh":
        seen.append(run.start("Build", item).plan())
        run.end(item)
    seen.append(run.plan())
    assert run.plans(50) == seen
    few = run.plans(4)
    assert len(few) == 4 and few[:2] == seen[:2] and few[-1] == seen[-1]  # the launch, and the list's arrival


@pytest.mark.parametrize("args", [["a", "b"], '["a", "b"]'])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_plan_before_the_launch(user, args, encoding):
    (user.home / "mine.js").write_text(script(FAN), encoding=encoding, newline="\r\n")
    assert exact_counts(plan_before_launch("mine.js", args, str(user.home))) == {"Build": 2, "Ship": 1}


@needs_shared
@pytest.mark.parametrize("name", ["fan-out", "item-loop", "skip-and-retry", "no-credit"])
def test_the_queue_of_a_real_client_at_each_result(name):
    capture = SHARED / "real-logs" / "claude-code" / "more" / name
    truth = json.loads((capture / "truth.json").read_text())["calls"]
    (source,) = find.all_sources(find.roots([str(capture)]), "workflow")
    plans = read_plans(source.origins, source.id, 100)
    assert [call.agent for call in plans[-1].calls] == [call["agentId"] for call in truth]
    assert len(plans) == len(truth) + 1
    for plan in plans:
        started = [real["startedAt"] for real, call in zip(truth, plan.calls, strict=False) if call.agent]
        waiting = [
            real["index"] for real in truth if real["calledAt"] <= max(started) < real["startedAt"] - 0.05
        ]
        assert set(waiting) <= {place for place, call in enumerate(plan.calls, 1) if call.state == "queued"}
