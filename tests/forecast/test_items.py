"""What is said of items is true at every moment of a run, whatever the shape of its script."""

from datetime import datetime
from itertools import pairwise

import pytest
from conftest import SHARED, needs_shared
from runs import LONG_AGO, kinds
from scripted import ScriptedRun

from agenttime_tui.demo.item_run import Call, play
from agenttime_tui.demo.logs import RunLog
from agenttime_tui.views.formats import iso

NAMES = "const NAMES = ['cart', 'tax', 'mail', 'admin'];"
SHIP = "; await job('Ship', 'ship')"
PIPELINE = """await pipeline(NAMES, name => job('Port', `port:${name}`),
  (_, name) => job('Test', `test:${name}`), (_, name) => job('Merge', `merge:${name}`))"""
LOOP = """async name => {
  for (let n = 1; n <= 3; n++) {
    await job('Build', `build:${name}:${n}`)
    if ((await job('Check', `check:${name}:${n}`, VERDICT)).verdict === 'pass') return
  }
}"""
PANEL = """await pipeline(NAMES, async name => {
  for (let n = 1; n <= 3; n++) {
    await job('Build', `build:${name}:${n}`)
    const check = by => () => job('Check', `check-${by}:${name}:${n}`, VERDICT)
    const votes = await parallel([...'abc'].map(check))
    if (votes.filter(vote => vote.verdict === 'pass').length >= NEEDED) return
  }
})"""
STAGE_LOOP = """await parallel(NAMES.map(name => () => job('Build', `build:${name}`)))
let open = NAMES
for (let n = 1; n <= 4 && open.length; n++) {
  const results = await parallel(open.map(name => () => job('Check', `judge${n}:${name}`, VERDICT)))
  open = open.filter((_, place) => results[place].verdict !== 'pass')
  await parallel(open.map(name => () => job('Fix', `mend${n}:${name}`)))
}"""
ONE_LOOP = """for (let n = 1; n <= 4; n++) {
  if ((await job('Check', `check:${n}`, VERDICT)).verdict === 'pass') break
  await job('Fix', `fix:${n}`)
}"""
ONE_ROUND = dict.fromkeys(("cart", "tax", "mail", "admin"), ("done", 1))


def failing(*labels):
    """Those whose labels begin so do not pass."""
    return lambda label: {"verdict": "needs_work" if label.startswith(labels) else "pass"}


def standing(run):
    return {item["name"]: (item["state"], item["rounds"]) for item in run["items"]}


def watched(user, body, *results, **options):
    return ScriptedRun(user, NAMES + body + SHIP, *results, **options).watched()


def assert_nothing_is_taken_back(seen):
    for before, after in pairwise(seen):
        for name, (state, rounds) in standing(before).items():
            assert standing(after)[name][1] >= rounds
            assert state in ("queued", "running", "waiting", standing(after)[name][0])
        assert before["progress"]["items"] in (None, after["progress"]["items"])
        assert before["progress"]["done"] <= after["progress"]["done"]
        totals = {own["name"]: own["total"] for own in after["progress"]["stages"]}
        assert all(
            totals.get(own["name"], 0) == own["total"] for own in before["progress"]["stages"] if own["exact"]
        )


HEALTHY = {
    "pipeline": PIPELINE,
    "one stage": PIPELINE.replace("'Test'", "'Port'").replace("'Merge'", "'Port'"),
    "no titles": PIPELINE.replace("'Test'", "''").replace("'Merge'", "''").replace("'Port'", "''"),
    "numbered judges": """await pipeline(NAMES, name => job('Port', `port:${name}`),
        (_, name) => parallel([1, 2, 3, 4, 5].map(n => () => job('Check', `check:${name}:${n}`))))""",
    "named judges": """await pipeline(NAMES, name => job('Port', `port:${name}`),
        (_, name) => parallel(['style', 'logic'].map(by => () => job('Check', `check:${name}:${by}`))),
        (_, name) => job('Merge', `merge:${name}`))""",
    "judges first": """await pipeline(NAMES,
        name => parallel(['style', 'logic'].map(by => () => job('Check', `check:${name}:${by}`))),
        (_, name) => job('Merge', `merge:${name}`))""",
    "findings": """await pipeline(NAMES, name => job('Find', `find:${name}`),
        (_, name) => parallel([...name].map((sign, n) => () => job('Check', `check:${sign}${n}`))))""",
    "pool": """await parallel([1, 2].map(() => async () => {
        while (NAMES.length) await job('Port', `port:${NAMES.shift()}`) }))""",
}


@pytest.mark.parametrize("shape", HEALTHY)
def test_a_healthy_run_keeps_its_items_in_one_round_and_has_no_alert(user, shape):
    seen = watched(user, HEALTHY[shape])
    assert_nothing_is_taken_back(seen)
    assert standing(seen[-1]) == ONE_ROUND
    assert not any(map(kinds, seen))


@pytest.mark.parametrize(
    ("body", "fails", "expected"),
    [
        (f"for (const name of NAMES) await ({LOOP})(name)", ("check:tax",), ("given_up", 3)),
        (
            f"await pipeline([NAMES.slice(0, 3), ['admin']], async names => {{"
            f" for (const name of names) await ({LOOP})(name) }})",
            ("check:tax",),
            ("given_up", 3),
        ),
        (STAGE_LOOP, ("judge1:tax", "judge2:tax"), ("done", 3)),
        (STAGE_LOOP, tuple(f"judge{n}:tax" for n in range(5)), ("given_up", 4)),
        (PANEL.replace("NEEDED", "3"), ("check-a:tax",), ("given_up", 3)),
        (PANEL.replace("NEEDED", "2"), ("check-c:tax",), ("done", 1)),
    ],
    ids=["in turn", "in groups", "by stages", "by stages in vain", "all must agree", "outvoted"],
)
def test_an_item_is_given_up_only_when_its_loop_has_ended_without_a_pass(user, body, fails, expected):
    seen = watched(user, body, failing(*fails))
    assert_nothing_is_taken_back(seen)
    assert standing(seen[-1]) == ONE_ROUND | {"tax": expected}
    assert any(map(kinds, seen)) == (expected[0] == "given_up")


def test_an_item_is_given_up_as_soon_as_a_loop_takes_up_the_next(user):
    seen = watched(user, f"for (const name of NAMES) await ({LOOP})(name)", failing("check:tax"))
    run = next(run for run in seen if "mail" in standing(run))
    assert standing(run)["tax"] == ("given_up", 3)
    assert not any(alert["rings"] for alert in run["alerts"])


def test_a_fixed_number_of_rounds_is_no_failure_to_converge(user):
    body = "await pipeline(NAMES.slice(2), async name => {"
    body += " for (let n = 1; n <= 5; n++) await job('Edit', `edit:${name}:${n}`) })"
    seen = watched(user, body)
    assert standing(seen[-1]) == {"mail": ("done", 5), "admin": ("done", 5)}
    assert not any(map(kinds, seen))


@pytest.mark.parametrize(
    ("body", "fails"),
    [
        (ONE_LOOP, ("check:1", "check:2")),
        (
            """for (let n = 1; n <= 4; n++) {
              await job('Build', `build:${n}`)
              const votes = await parallel(NAMES.map(by => () => job('Check', `check:${by}:${n}`, VERDICT)))
              if (votes.every(vote => vote.verdict === 'pass')) break
            }""",
            ("check:tax:1", "check:mail:2"),
        ),
        (
            """for (const name of NAMES) {
              await job('Find', `find:${name.length}`)
              await parallel([() => job('Fix', `fix:${name}`)])
            }""",
            (),
        ),
    ],
    ids=["rounds", "judges", "fans of one"],
)
def test_the_rounds_and_judges_of_one_piece_of_work_are_no_items(user, body, fails):
    seen = watched(user, body, failing(*fails))
    assert not any(run["items"] or run["alerts"] for run in seen)


def test_a_run_whose_only_loop_never_passed_is_no_plain_success(user):
    seen = watched(user, ONE_LOOP, failing("check"))
    assert [bool(run["alerts"]) for run in seen].index(True) == 7  # its fourth check has ended
    assert (
        seen[-1]["alerts"][0]["message"] == "The run gave up on its loop: the last of 4 rounds did not pass."
    )
    assert "completed, not passed" in user.text("snapshot")


@pytest.mark.parametrize("read_ahead", ["true", "false"])
def test_an_item_whose_agent_failed_or_was_skipped_is_not_done(user, read_ahead):
    user.configure(f"read_ahead = {read_ahead}")
    seen = watched(user, PIPELINE, {"port:tax": "failed", "test:mail": "skipped"}.get)
    assert standing(seen[-1]) == ONE_ROUND | {"tax": ("lost", 1), "mail": ("skipped", 1)}
    assert standing(seen[-4])["tax"] == ("lost", 1)
    screen = user.text("snapshot", "--width", 140)
    assert "✗ tax" in screen and "tax finished" not in screen


@pytest.mark.parametrize("read_ahead", ["true", "false"])
def test_a_stop_leaves_no_item_and_no_agent_done_that_was_not(user, read_ahead):
    user.configure(f"read_ahead = {read_ahead}")
    run = watched(user, PIPELINE, stop_after=5)[-1]
    assert (run["state"], run["progress"]["done"]) == ("stopped", 5)
    assert [item["state"] for item in run["items"]] == ["stopped"] * 4
    report = user.text("report")
    assert "would have taken" not in report and "split its work" not in report


def test_with_no_plan_a_live_run_does_not_say_how_many_items_are_done(user):
    user.configure("read_ahead = false")
    scripted = ScriptedRun(user, NAMES + PIPELINE)
    scripted.log.write()
    report = user.text("report", "--at", iso(scripted.moments[-3]))
    assert "admin" in report and "items done" not in report


def test_with_no_plan_judges_who_queue_are_one_round(user):
    log = RunLog(user.claude, "wf_judges")
    chains = [
        [
            Call(f"port:{name}", "Port", 600 * slow),
            *(Call(f"check:{name}:{n}", "Check", 60) for n in range(5)),
        ]
        for slow, name in enumerate(("cart", "tax"), 1)
    ]
    play(log, LONG_AGO, chains, 2)
    log.write()
    run = user.json("report", "--at", iso(LONG_AGO + 890))
    assert (standing(run)["cart"], kinds(run)) == (("running", 1), [])


@needs_shared
def test_an_earlier_moment_does_not_count_agents_that_a_limit_ended_later(user):
    logs = SHARED / "real-logs" / "claude-code" / "usage-limit"
    start = datetime.fromisoformat(user.json("report", "--logs", logs)["start"]).timestamp()
    progress = user.json("report", "--logs", logs, "--at", iso(start + 5))["progress"]
    assert (progress["done"], progress["running"], progress["total"]) == (1, 2, 7)
