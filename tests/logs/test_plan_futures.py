"""Looking ahead: what is exact, what is a guess, and what a verdict decides."""

import pytest
from plans import Workflow, counts, exact_counts, mean_count, waited_for

FIND_AND_VERIFY = """
const found = await parallel(args.map(topic => () => job('Find', `find:${topic}`, LIST)))
const CHECK = object({ confirmed: { type: 'boolean' } })
const checks = await parallel(found.flatMap(r => r.items).map(x => () => job('Verify', `verify:${x}`, CHECK)))
await job('Report', `report:${checks.filter(check => check.confirmed).length}`)
"""
ITEM_LOOP = """
await pipeline(args, async item => {
  for (let round = 1; round <= 2; round++) {
    await job('Build', `${item}:build:${round}`)
    if ((await job('Review', `${item}:review:${round}`, VERDICT)).verdict === 'pass') return
  }
})
await job('Ship', 'ship')
"""


def verdicts(plan):
    return [(call.verdict, call.passed) for call in plan.calls if call.verdict]


def test_a_list_of_unknown_length_is_a_broad_guess(user):
    plan = Workflow(user, FIND_AND_VERIFY, ["a"]).plan()
    lengths = sorted(counts(plan, future)["Verify"] for future in plan.futures)
    assert plan.guessed == ("Verify",) and all(future.whole for future in plan.futures)
    assert lengths[0] <= 2 and lengths[-1] >= 15 and 4 <= mean_count(plan, "Verify") <= 7
    assert sum(future.weight for future in plan.futures) == pytest.approx(1)


def test_a_like_result_narrows_the_guess_and_the_last_makes_it_exact(user):
    run = Workflow(user, FIND_AND_VERIFY, list("abc"))
    for topic in "ab":
        run.do("Find", f"find:{topic}", {"items": [f"{topic}{n}" for n in range(20)]})
    assert 50 <= mean_count(run.plan(), "Verify") <= 65
    assert run.plan() == run.plan()
    assert exact_counts(run.do("Find", "find:c", {"items": []}).plan())["Verify"] == 40


def test_nested_lists_do_not_multiply_without_end(user):
    body = """
    const deeper = async (depth, x) => {
      if (depth) await pipeline((await job('abcde'[depth], x, LIST)).items, y => deeper(depth - 1, y))
    }
    await deeper(4, 'top')
    """
    plan = Workflow(user, body).plan()
    assert all(future.whole for future in plan.futures)
    assert 20 < sum(future.weight * len(future.steps) for future in plan.futures) < 200


def test_a_barrier_costs_one_join(user):
    body = "for (const stage of 'AB') await parallel(args.map(item => () => job(stage, stage + item)))"
    plan = Workflow(user, body, list("abcdef")).do("A", "Aa").plan()
    assert [tuple(step) for step in plan.futures[0].steps] == [(None, (1, 2, 3, 4, 5)), *[("B", (6,))] * 6]


@pytest.mark.parametrize(
    ("body", "waits"),
    [
        ("await pipeline([1, 2], n => job('A', `a${n}`), () => job('B', 'b'))", [{0}, {1}]),
        ("await Promise.all([job('A', 'a'), job('A', 'b')]); await job('B', 'c')", [{0, 1}]),
        ("const a = job('A', 'a'), b = job('A', 'b'); await a; await b; await job('B', 'c')", [{0, 1}]),
        (
            "const slow = job('A', 'a'); await job('A', 'b'); await job('B', 'c');"
            "await slow; await job('C', 'd')",
            [{1}, {0, 2}],
        ),
        (
            "const base = job('A', 'a'); await parallel([1, 2].map(n => async () => "
            "{ await job('A', `b${n}`); await base; await job('B', 'c') }))",
            [{0, 1}, {0, 2}],
        ),
    ],
)
def test_what_each_step_waits_on(user, body, waits):
    plan = Workflow(user, body).plan()
    (future,) = plan.futures
    assert [waited_for(plan, future, step) for step in future.steps if step.stage] == waits


@pytest.mark.parametrize(
    ("schema", "condition"),
    [
        ("object({ odd: { type: 'boolean' } })", "!r.odd"),
        ("object({ size: { enum: ['s', 'm', 'l', 'xl', 'xxl'] } })", "r.size === 'xl'"),
        ("object({ size: { type: 'string' } })", "r.size.toLowerCase() === 'huge'"),
        ("object({ size: { type: 'string' } })", "['huge', 'vast'].includes(r.size)"),
        ("object({ score: { type: 'number' } })", "r.score > 80"),
        ("object({ more: { type: ['object', 'null'] } })", "r.more === null"),
        ("{ type: 'object', properties: { a: {}, b: {} }, required: ['a'] }", "!r.b"),
        ("{ type: 'object' }", "r.anything"),
        ("LIST", "r.items.length > 40"),
        ("LIST", "!r.items.length"),
        ("undefined", "r.includes('RISKY')"),
        ("undefined", "r.trim() === 'RISKY'"),
        ("undefined", r"/^RISK:\s*(high|severe)/m.test(r)"),
        ("undefined", r"/risk (\d+)/.exec(r)?.[1] > 50"),
        ("undefined", r"r.split('\n').length > 3"),
    ],
)
def test_a_count_that_a_result_can_change_is_not_exact(user, schema, condition):
    body = f"""
    const r = await job('Ask', 'ask', {schema})
    await job('Work', 'work')
    if ({condition}) await job('Work', 'more')
    """
    assert "Work" in Workflow(user, body).plan().guessed


def test_a_result_that_only_feeds_a_prompt_leaves_the_plan_exact(user):
    body = """
    const list = await job('A', 'a', LIST), review = await job('A', 'b', VERDICT), text = await job('A', 'c')
    await agent(`${JSON.stringify(list)} ${review.verdict} ${text.trim().split('\\n')[0]}`, { phase: 'B' })
    """
    assert exact_counts(Workflow(user, body).plan()) == {"A": 3, "B": 1}


@pytest.mark.parametrize(
    ("schema", "ends"),
    [
        ("VERDICT", "r.verdict === 'pass'"),
        ("LIST", "!r.items.length"),
        ("object({ again: { type: 'boolean' } })", "!r.again"),
        ("object({ score: { type: 'number' } })", "r.score >= 8"),
        ("object({ state: { type: 'string' } })", "r.state === 'settled'"),
        ("undefined", "r.includes('PASS')"),
        ("undefined", r"/VERDICT:\s*SHIP/i.test(r)"),
    ],
)
def test_stand_ins_end_an_open_loop_after_a_few_rounds(user, schema, ends):
    body = f"""
    for (;;) {{
      const r = await job('Check', 'check', {schema})
      if ({ends}) break
      await job('Fix', 'fix')
    }}
    await job('Ship', 'ship')
    """
    plan = Workflow(user, body).plan()
    assert all(future.whole for future in plan.futures) and set(plan.guessed) == {"Check", "Fix"}
    assert 0.2 < mean_count(plan, "Fix") < 3


def test_a_panel_that_must_agree_comes_to_agree(user):
    body = """
    const panel = () => parallel([...'abcdef'].map(who => () => job('Review', who, VERDICT)))
    while ((await panel()).some(review => review.verdict !== 'pass')) await job('Fix', 'fix')
    """
    assert 0.2 < mean_count(Workflow(user, body).plan(), "Fix") < 2


def test_the_rounds_to_come_follow_this_runs_pass_rate(user):
    def rounds_after(verdict):
        run = Workflow(user, ITEM_LOOP, list("abcdefghijkl"))
        for item in "abcdef":
            run.do("Build", f"{item}:build:1").do("Review", f"{item}:review:1", {"verdict": verdict})
        plan = run.plan()
        run.journal.unlink()
        run.main.unlink()
        return mean_count(plan, "Build") - sum(call.stage == "Build" for call in plan.calls)

    assert rounds_after("pass") < 1.5 < 4 < rounds_after("needs_work")


@pytest.mark.parametrize(
    "body",
    [
        "await pipeline([1, 2], n => job('A', `a${n}`), text => JSON.parse(text), () => job('B', 'b'))",
        "var r=[]; try { r = JSON.parse(await job('A', 'a')) } catch {} await pipeline(r, x => job('B', x))",
        "await job('A', 'a'); throw new Error('no')",
        "while ((await job('A', 'a')).length !== 123456) await job('B', 'b')",
        "await job('A', 'a'); for (;;) await parallel([])",
        "await job('A', 'a'); for (;;);",
        "await job('A', 'a'); for (;;) await 0",
        "const r = await job('A', 'a', LIST); if (r.items[0] !== String(args)) return; await job('B', 'b')",
    ],
)
def test_where_stand_ins_fail_the_queue_stays_and_the_rest_is_at_least(user, body):
    plan = Workflow(user, body, titles="AB").plan()
    assert plan.calls[0].state == "queued" and plan.guessed
    assert not any(future.whole or len(future.steps) > 1 for future in plan.futures)


def test_a_like_text_stands_in_where_the_script_parses_it(user):
    body = (
        "await pipeline([1, 2], n => job('A', `a${n}`), text => pipeline(JSON.parse(text), x => job('B', x)))"
    )
    plan = Workflow(user, body).do("A", "a1", '["x", "y", "z"]').plan()
    assert "B" in plan.guessed and mean_count(plan, "B") == 6


def test_a_verdict_fails_in_the_last_round_too(user):
    run = Workflow(user, ITEM_LOOP, ["a", "b"])
    for item, number, verdict in (("a", 1, "needs_work"), ("b", 1, "pass"), ("a", 2, "needs_work")):
        run.do("Build", f"{item}:build:{number}").do(
            "Review", f"{item}:review:{number}", {"verdict": verdict}
        )
    plan = run.do("Ship", "ship").record().plan()
    assert verdicts(plan) == [("needs_work", False), ("pass", True), ("needs_work", False)]


@pytest.mark.parametrize(("loops_on", "passed"), [("'east'", False), ("'west'", True)])
def test_what_passes_is_learned_from_the_script(user, loops_on, passed):
    body = f"""
    const WAY = object({{ sure: {{ type: 'boolean' }}, way: {{ enum: ['east', 'west'] }} }})
    for (const item of ['a', 'b']) {{
      for (let n = 1; n < 4; n++) {{
        if ((await agent(`Look at ${{item}}.`, {{ schema: WAY }})).way !== {loops_on}) break
      }}
    }}
    """
    run = Workflow(user, body).do("", "Look at a.", {"sure": True, "way": "east"}, prompt="Look at a.")
    assert verdicts(run.plan()) == [("east", passed)]


def test_a_second_opinion_that_sends_an_item_back_fails_it(user):
    body = """
    const fails = async (stage, label) => (await job(stage, label, VERDICT)).verdict !== 'pass'
    if (await fails('Review', 'review') && await fails('Judge', 'judge')) await job('Review', 'review2')
    """
    run = Workflow(user, body).do("Review", "review", {"verdict": "needs_work"})
    assert verdicts(run.do("Judge", "judge", {"verdict": "needs_work"}).plan()) == [("needs_work", False)] * 2


def test_a_finding_that_is_not_confirmed_is_no_failure(user):
    run = Workflow(user, FIND_AND_VERIFY, ["a"]).do("Find", "find:a", {"items": ["x", "y"]})
    run.do("Verify", "verify:x", {"confirmed": False}).do("Verify", "verify:y", {"confirmed": True})
    assert verdicts(run.plan()) == [("not confirmed", None), ("confirmed", None)]


def test_going_on_to_the_next_item_is_not_going_round_again(user):
    body = """
    const OK = object({ ok: { type: 'boolean' } })
    for (const n of [1, 2, 3]) if (!(await job('A', `a${n}`, OK)).ok) break
    """
    plan = Workflow(user, body).do("A", "a1", {"ok": True}).plan()
    assert verdicts(plan) == [("ok", None)] and mean_count(plan, "A") > 2.5


def test_a_verdict_has_not_passed_while_a_list_sends_the_item_round(user):
    body = """
    const CHECK = object({ ok: { type: 'boolean' }, faults: LIST.properties.items })
    for (let r; !r?.ok || r.faults.length; ) r = await job('Check', 'check', CHECK)
    """
    run = Workflow(user, body).do("Check", "check", {"ok": True, "faults": ["x"]}, key="first")
    run.do("Check", "check", {"ok": True, "faults": []}).record()
    assert verdicts(run.plan()) == [("ok", None), ("ok", True)]


def test_a_wide_fan_is_judged_by_a_sample(user):
    run = Workflow(user, ITEM_LOOP, [f"item{number}" for number in range(600)])
    run.do("Build", "item0:build:1").do("Review", "item0:review:1", {"verdict": "needs_work"})
    plan = run.plan()
    assert verdicts(plan) == [("needs_work", False)]
    assert not any(future.whole for future in plan.futures)  # it will reach the client's limit
