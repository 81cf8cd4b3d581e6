"""A bad script costs only its plan, reaches nothing outside the sandbox, and gives no text away."""

import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from plans import Workflow, exact_counts, labels, script

from agenttime_tui.logs.plan import sandbox

MARKER = "Swordfish"
DEAF = (
    "'a'.repeat(2e7).indexOf('a'.repeat(1e7) + 'b')"  # one long built-in, which the engine cannot interrupt
)


@pytest.mark.parametrize(
    ("body", "trouble"),
    [
        ("for (;;);", "too_slow"),
        (DEAF, "too_slow"),
        ("while (true) await 0", "too_slow"),
        ("for (;;) await new Promise(go => setTimeout(go, 1))", "too_slow"),
        ("for (;;) try { for (;;); } catch {}", "too_slow"),
        ("/(a+)+$/.test('a'.repeat(60) + '!')", "too_slow"),
        ("const all = []; for (;;) all.push(new Uint8Array(2e7))", "too_large"),
        ("const deeper = () => deeper() + 1; deeper()", "too_large"),
        ("const = 1", "invalid"),
        ("import fs from 'fs'", "invalid"),
        ("await checkpoint('a')", "threw"),
        ("await parallel([() => checkpoint('a')])", "threw"),
        ("Math.random()", "threw"),
        ("new Date()", "threw"),
        ("eval('1')", "threw"),
        ("(() => {}).constructor('return 1')", "threw"),
        (f"// {'long' * (1 << 20)}", "too_large"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_script_costs_only_the_plan(user, body, trouble):
    plan = Workflow(user, body).plan()
    assert plan == ("", (), (), (), trouble, None, ())


def test_a_run_that_its_script_ended_with_an_error_keeps_its_calls(user):
    run = Workflow(user, "await job('A', 'a'); throw new Error('no')").do("A", "a")
    assert run.plan().trouble == "threw"
    assert exact_counts(run.record("failed").plan()) == {"A": 1}


def test_a_script_sees_nothing_of_the_machine_or_the_harness(user):
    module = user.home / "module.js"
    module.write_text("export default 1")
    names = "require process std os fetch print scriptArgs performance step here current Run".split()  # noqa: SIM905
    body = f"""
    const loaded = await import(args).then(() => 'loaded', () => 'refused')
    await job(loaded, [{", ".join(f"typeof {name}" for name in names)}].filter(x => x !== 'undefined').join())
    """
    (call,) = Workflow(user, body, str(module)).plan().calls
    assert (call.stage, call.label) == ("refused", "")


def test_a_script_cannot_have_another_file_run_or_read(user):
    run = Workflow(user, "await workflow({ scriptPath: 'notes.txt' })")
    (run.project / "notes.txt").write_text(script("await job('A', 'a')"))
    assert run.plan().trouble == "missing"


@pytest.mark.parametrize(
    "forged",
    [
        "plan.after = args",
        "plan.moment = 7",
        "plan.futures[0].steps = [['A', [0]]]",
        "plan.futures[0].weight = -1",
        "plan.calls = [['A', '', '', args, 0, '', null, []]]",
        "plan.calls = Array(1001).fill(['A', '', '', 'done', 0, '', null, []])",
        "plan.calls = [['A', '', '', 'done', 0, '', null, [1]]]",
        "plan.joins = [[plan.calls.length]]",
        "plan.trouble = args",
        "plan.workflow = { path: 7 }",
        "plan.guessed = ['x'.repeat(2e7)]",
    ],
)
def test_a_forged_answer_is_refused(user, forged):
    body = f"""
    Object.prototype.toJSON = function () {{
      const plan = this
      if ('moment' in plan) {forged}
      return plan
    }}
    """
    assert Workflow(user, body, MARKER).plan() == ("", (), (), (), "invalid", None, ())


def test_a_pass_leaves_nothing_behind_for_the_next(user):
    body = """
    globalThis.passes = (globalThis.passes ?? 0) + 1
    const { items } = await job('A', 'a', LIST)
    items.push(args.pop())
    await job('A', 'b')
    await parallel(items.slice(passes).map(x => () => job('B', x)))
    """
    assert exact_counts(Workflow(user, body, ["z"]).do("A", "a", {"items": ["x", "y"]}).plan())["B"] == 2


def test_no_text_of_a_prompt_args_result_or_error_is_in_a_plan(user):
    body = f"""
    const text = await agent(`{MARKER} is a prompt.`)
    const prompt = `${{args.secret}} opens this prompt, which is long enough to be cut.`
    await agent(prompt, {{ label: prompt.slice(0, 40) }})
    const made = object({{ [args.secret]: {{ type: 'boolean' }}, pick: {{ enum: [text] }}, free: {{}} }})
    await job('Pick', 'pick', made)
    await job('Review', 'review', VERDICT)
    const lists = await parallel([1, 2].map(n => () => job('List', `list${{n}}`, LIST)))
    await job(lists[1].items[0], lists[1].items[0])
    await job(`On ${{await agent('Name one.')}}`, 'last')
    throw new Error(text)
    """
    secret = f"{MARKER}Args"
    run = Workflow(user, body, {"secret": secret}).do("", f"{MARKER} is a prompt.", f"{MARKER}Result")
    run.do("", f"{secret} opens this prompt, which is long"[:40])
    run.do("Pick", "pick", {secret: True, "pick": f"{MARKER}Result", "free": MARKER, MARKER: True})
    run.do("Review", "review", {"verdict": MARKER, "notes": MARKER})
    plans = run.do("List", "list1", {"items": [f"{MARKER}Item"]}).plans(10)
    assert len(plans) == 6 and len(plans[-1].futures[0].steps) == 4
    assert MARKER not in repr(plans) and "zqx" not in repr(plans)


def test_labels_and_stages_are_cleaned(user):
    (call,) = Workflow(user, r"await job('\x1b[2JA', 'half \ud83d\n' + 'x'.repeat(999))").plan().calls
    assert call.stage == "␛[2JA" and call.label.isprintable() and len(call.label) == 200


def test_damaged_logs_never_raise(user):
    run = Workflow(user, "await pipeline((await job('A', 'a', LIST)).items, x => job('B', x))", {"a": 1})
    run.do("A", "a", {"items": ["x", "y"]}).do("B", "x").start("B", "y").record("killed")
    rng = random.Random(1)
    files = [path for path in sorted(user.claude.rglob("*")) if path.is_file()]
    for _ in range(40):
        path = rng.choice(files)
        whole = path.read_bytes()
        pieces = whole.split(b": ")
        place = rng.randrange(1, len(pieces))
        odd = rng.choice([b"null", b"7", b"[]", b"{}", b'"\\ud83d"', b'"\\u0000"', b"\xff"])
        pieces[place] = odd + b', "was": ' + pieces[place]
        path.write_bytes(b": ".join(pieces))
        assert all(bool(plan.trouble) != bool(plan.futures) for plan in run.plans(2))
        path.write_bytes(whole)


def test_a_missing_engine(user, monkeypatch):
    monkeypatch.setattr(sandbox, "find_spec", lambda name: None)
    assert Workflow(user, "").plan().trouble == "no_engine"


def test_plans_can_be_read_on_several_threads(user):
    run = Workflow(user, "await job('A', 'a')")
    with ThreadPoolExecutor(4) as pool:
        assert [labels(plan, "queued") for plan in pool.map(lambda _: run.plan(), range(4))] == [["a"]] * 4


def test_only_the_child_loads_the_engine(user):
    (user.home / "mine.js").write_text(script("await job('A', 'a')"))
    program = "import sys; from agenttime_tui.logs.plan import plan_before_launch\n"
    program += "assert plan_before_launch('mine.js', None, '').calls and '_quickjs' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)  # other tests load it in this process


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_child_ends_with_a_parent_that_is_killed(user):
    (user.home / "mine.js").write_text(script(DEAF))
    program = "from agenttime_tui.logs.plan import *; plan_before_launch('mine.js', None, '')"
    with subprocess.Popen([sys.executable, "-c", program]) as parent:
        children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children")
        until(children.read_text)
        (child,) = children.read_text().split()
        until(lambda: int(Path(f"/proc/{child}/stat").read_text().split()[13]) > 20)  # ticks of CPU time
        parent.kill()
    until(lambda: not os.path.exists(f"/proc/{child}/fd/0"))


def until(happened):
    deadline = time.monotonic() + 10
    while not happened():
        assert time.monotonic() < deadline
        time.sleep(0.01)
