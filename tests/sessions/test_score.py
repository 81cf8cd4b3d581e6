import json

import pytest

TABLE = """Inputs from the context block: cost a step p50 14 s, p90 20 s.

| line | arithmetic | result |
|---|---|---|
| steps, p50 | 60 × 14 s | 14 min |
| retries | 1 loop of 40 calls × 14 s | 9.3 min |
| test suite | | 3 min |
| rate limits | 2 × 30 s | 1 min |
| **machine p50** | | **27.3 min** (28 when each line is rounded up) |
| **machine p90** | 90 × 20 s + 2 loops + 3 + 1 | **52.7 min** (about 54) |
| human | 4 × 1.4 min + 3 × 25.2 min + 12.6 h | 13.95 h |
| **elapsed to merged** | | **14.4 h** |

The main risk is the retry loop.
"""
FORM = """Steps: read 20 + edit 20 + run 10 + verify 10 = 60 tool calls
Inputs: cost a step p50 14 s, p90 20 s
Steps at p50: 60 x 14 s = 14 min
Steps at p90: 90 x 20 s = 30 min
Retries: 1 x 40 calls x 14 s = 9.3 min
Fixed costs: test suite 3 min
Human waits: permission unknown, turn gap 25 min, review unknown
Machine p50: 27.3 min
Machine p90: 52.7 min
Elapsed to done: unknown
Missing inputs: review wait
Main factor: the retry loop
"""
PROSE = """I count 60 tool calls at 14 seconds each, using the measured p50 of 14 s and the
p90 of 20 s. I allow one retry loop, 40 calls * 14s. The test suite takes 3 minutes. That
gives a machine time of 27.3 minutes (p50) and 52.7 minutes (p90). With review, elapsed
time is about 14 hours.

## Biggest uncertainty

Whether the tests pass first time.
"""
JSON = json.dumps(
    {
        "steps": "60 calls × 14 s",
        "inputs": {"p50_s": 14, "p90_s": 20},
        "retries": "1 × 40 calls × 14 s",
        "fixedCosts": [{"name": "test suite", "minutes": 3}],
        "machine_min": {"p50": 27.3, "p90": 52.7},
        "elapsed_hours": 14.4,
        "main_factor": "the retry loop",
    }
)


def scored(user, text):
    (user.home / "answer.md").write_bytes(text.encode())
    return user.json("score", "answer.md")


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        FORM,
        PROSE,
        JSON,
        JSON.replace("27.3", '"27.3"'),
        f"```json\n{JSON}\n```",
        "\ufeff" + FORM.upper().replace("\n", "\r\n"),
    ],
)
def test_a_full_answer_scores_twelve_in_any_form(user, text):
    found = scored(user, text)
    assert [row["points"] for row in found["rows"]] == [2] * 6
    assert (found["machine_p50_s"], found["machine_p90_s"], found["usable"]) == (1638, 3162, True)
    assert all(row["evidence"] for row in found["rows"])


@pytest.mark.parametrize("text", ["about 90 minutes", "Roughly an hour and a half.", "1h30"])
def test_one_duration_scores_nothing(user, text):
    found = scored(user, text)
    assert (found["score"], found["usable"], found["machine_p50_s"]) == (0, False, 5400)


WORKINGS = """## Machine estimate
30 calls x 16 s (given p50) = 8 min, plus test suite 4 min.
p90: 45 calls x 20 s (given p90) = 15 min, plus test suite 4 min.

## Retries
2 retries x 4 calls x 16 s = 2 min.

"""


@pytest.mark.parametrize(
    "ending",
    [
        "Machine p50 / machine p90 / elapsed-to-done p50: 14 min / 21 min / 13 h",
        "Machine p50/p90: 14/21 min. Elapsed: unknown.",
        "Machine time: 14 / 21 min (p50/p90). Elapsed to done is about 13 hours.",
        "Machine p50: 14 min | Machine p90: 21 min | Elapsed: 13 h",
        "Machine p50 14 min · machine p90 21 min · elapsed p50 13 h · elapsed p90 30 h",
        "**Machine:** ~14 min p50, ~21 min p90; **elapsed to done:** unknown",
        "Machine time: 14 min (p90: 21 min). Elapsed: 13 h.",
        "I expect 14 minutes of machine time (p50), and 21 minutes if it goes badly (p90). Elapsed: 13 h.",
        "Machine p50 = 8 + 4 + 2 = 14 min\nMachine p90 = 15 + 4 + 2 = 21 min\nElapsed = 0.2 h + 12.6 h",
        "Machine p50: 14 min = 8 min + 4 min + 2 min\nMachine p90: 21 min = 15 min + 6 min\nElapsed: 13 h",
        "Machine p50: 14 min (8 min + 6 min)\nMachine p90: 15 min + 6 min → 21 min\nElapsed: 13 h",
        "1. Machine p50: 14m00s\n2. Machine p90: 0:21\n3. Elapsed to done: 13h05",
        "Machine:\n- p50: 14 min\n- p90: 21 min\n\nElapsed to done:\n- p50: 13 h\n- p90: 30 h",
        "- Machine time\n  - median 14 min\n  - p90 21 min\n- Elapsed\n  - median 13 h",
        "Machine p50 (steps only): 8 min\nMachine p50: 14 min\nMachine p90: 21 min\nElapsed: 13 h",
        "Machine p50: 14 min\nMachine p90: 21 min\nElapsed: 13 h\nMachine p50 before retries: 12 min",
        "Machine p50: 12 min\nMachine p50 with retries: 14 min\nMachine p90: 21 min\nElapsed: 13 h",
        "Machine p50: 12 min\n## Final\nMachine p50: 14 min\nMachine p90: 21 min\nElapsed: 13 h",
        "Machine p50: 14 min\nMachine p90: 21 min\nElapsed: 13 h\nThe agent's turn gap has a p50 of 25 min.",
        "Machine p50: 14 min, plus 13 h for review\nMachine p90: 21 min\nElapsed: 13.2 h\nTotal: 13.2 h",
        "| Machine p50 | Machine p90 | Elapsed to done |\n|---|---|---|\n| 14 min | 21 min | 13 h |",
        "| | p50 | p90 |\n|---|---|---|\n| Steps | 8 min | 15 min |\n| Machine | 14 min | 21 min |\n"
        "| Elapsed | 13 h | 30 h |",
        "| Line | p50 (min) | p90 (min) |\n|---|---|---|\n| Subtotal | 8 | 15 |\n| **Total** | 14 | 21 |\n\n"
        "Elapsed: unknown",
        "| Line | Result | Workings |\n|---|---|---|\n| Machine p50 | 14 min | 8 min + 6 min |\n"
        "| Machine p90 | 21 min | p90 calls 45 × 20 s = 15 min, + 6 min |\n| Elapsed | 13 h | |",
        "| Clock | Minutes |\n|---|---|\n| Machine p50 | 14 |\n| Machine p90 | 21 |\n| Elapsed | 780 |",
        "Machine p50, machine p90 and elapsed: 14 min, 21 min and 13 h.",
        "Machine p50 and p90 are 14 and 21 minutes. Elapsed is unknown.",
        "Machine p50: 8 min for steps and 6 min for the rest, so 14 min.\nMachine p90: 21 min\nElapsed: 13 h",
        "Machine p50: 12 min\nAdding retries gives p50 14 min and p90 21 min. Elapsed: 13 h.",
        "**Machine p50**\n14 min\n\n**Machine p90**\n21 min\n\n**Elapsed**\n13 h",
        "Machine p50:\n- steps: 8 min\n- total: 14 min\n\nMachine p90:\n- total: 21 min\n\nElapsed: 13 h",
        '```json\n{\n "machine_p50_min": 14,\n "machine_p90_min": 21,\n "elapsed_h": 13\n}\n```',
        "| Machine | p50 14 min | p90 21 min |\n| Elapsed | p50 13 h | |",
        "```\nMachine p50      14 min\nMachine p90      21 min\nElapsed          13 h\n```",
    ],
)
def test_the_final_figures_are_found_after_the_workings(user, ending):
    found = scored(user, WORKINGS + ending)
    assert (found["machine_p50_s"], found["machine_p90_s"], found["steps"]) == (840, 1260, 30)
    assert [row["points"] for row in found["rows"]][:5] == [2] * 5


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("Retries", "Retries: 0 × 3 calls × 14 s = 0 min"),
        ("Retries", "Retries: none (the p75 is 0)"),
        ("Retries", "**Retries:** one loop of 3 calls at about 14s each, so 42s"),
        ("Fixed", "Fixed costs: none measured"),
        ("Fixed", "Fixed costs: Bash 3.4 min (two calls), 3.4 min in total"),
        ("Fixed", "Fixed costs:\n- `npm ci`: 2 min\n- e2e: 1m30s"),
        ("Fixed", "Fixed costs: 2 × 1.5 min (pytest) = 3 min"),
        ("Steps at p50", "Steps at p50: 60*14s = 14 min"),
        ("Elapsed", "Elapsed to done: at least 52 min (the review wait is unknown)"),
        ("Main", "### Main factor\n\nWhether the migration applies cleanly."),
        ("Main", "The one factor that would move this figure most is the number of steps."),
        ("Main", "What moves it most: one more fix round."),
        ("Main", "It hinges on the flaky suite."),
        ("Main", "The single biggest swing factor is the schema."),
    ],
)
def test_the_form_scores_twelve_however_a_line_is_filled_in(user, line, written):
    found = scored(user, "\n".join(written if own.startswith(line) else own for own in FORM.splitlines()))
    assert (found["score"], found["machine_p50_s"], found["steps"]) == (12, 1638, 60)


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("Main factor: unknown", "uncertainty"),
        ("# Refunds\nThe one factor that matters most is hard to say.", "uncertainty"),
        ("About 2 hours, including the tests.", "fixed costs"),
        ("Fixed costs: 3 min", "fixed costs"),
        ("Retries: 2 × 4 calls × 16 s = 2 min", "unit"),
    ],
)
def test_naming_a_row_does_not_earn_it(user, text, row):
    assert next(one["points"] for one in scored(user, text)["rows"] if one["row"] == row) < 2


@pytest.mark.parametrize(
    "text",
    [
        "Either 5 minutes or 2 hours.",
        "Option A\nMachine p50: 14 min\n\nOption B\nMachine p50: 40 min",
        "Machine p50: 14 min or 40 min",
        "Machine p50: 30 × 16 s = 8 min\nRetries: 2 min\nTotal: 10 min",
        "Machine p50: 30 × 16 s = 8 min, plus the test suite",
        "Steps at p50: 30 × 16 s = 8 min\nRetries: 2 min",
        "Subtotal: 8 min",
        "Machine p50: 8 min for the steps, and 4 min for the tests",
        "The last task took 40 min. This one should be about 15 min.",
        "Releases took a median of 38m.",
        "Elapsed to done: 13 h",
        "The cost is 14 s a step.",
    ],
)
def test_an_unclear_time_or_a_subtotal_is_not_recorded(user, text):
    assert scored(user, text)["machine_p50_s"] is None
    assert "no one machine time" in user.run("score", "answer.md", "--record").err


def test_it_says_which_figure_it_read_or_between_which_it_could_not_choose(user):
    assert "a machine time of 27m18s (line 8), a p90 of 52m42s (line 9)" in scored(user, FORM)["read"]
    assert "14m00s (line 1) and 40m00s (line 2)" in scored(user, "Machine p50: 14m\nMachine p50: 40m")["read"]


@pytest.mark.parametrize(
    "text",
    [
        "That took me two hours and 40 tool calls.",
        "I estimated 20 minutes, but it took about 2 hours over 40 steps.",
        "Reading was 30 min and editing 90 min, so 2h in total.\nTool calls: 40",
        "Roughly 1.5-2.5 hours. I made 10 reads + 30 edits = 40 calls, and 2 retries of 3 calls.",
    ],
)
def test_an_account_gives_its_time_and_steps(user, text):
    found = scored(user, text)
    assert (found["machine_p50_s"], found["steps"]) == (7200, 40)


def test_mentions_score_one_each(user):
    text = """Reading takes 10 minutes and editing 20 minutes, so 2 hours with your review.
Retries might add to it. The build is slow. History says that 3 tasks were like this."""
    assert [row["points"] for row in scored(user, text)["rows"]] == [1] * 6


def test_the_blank_form_is_not_enough(user):
    assert scored(user, "\n".join(user.json("context")["request"]))["score"] < 4


def test_evidence_names_its_line_and_stays_text(user):
    scored(user, "\n\nThe main risk is \x1b[31mflaky tests.")
    assert "line 3: The main risk is ␛[31mflaky tests." in user.text("score", "answer.md")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"5\0", "not UTF-8"),
        (b"a " * 60_000, "longer than the limit"),
        (b'{"a": 1,}', "a comma before"),
    ],
    ids=["empty", "binary", "long", "json"],
)
def test_a_bad_file_is_refused_with_its_cause(user, content, cause):
    (user.home / "answer.md").write_bytes(content)
    outcome = user.run("score", "answer.md")
    assert outcome.status == 1
    assert "answer.md" in outcome.err
    assert cause in outcome.err
