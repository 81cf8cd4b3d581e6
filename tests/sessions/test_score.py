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


def test_an_unclear_time_is_not_recorded(user):
    scored(user, "Either 5 minutes or 2 hours.")
    assert "no one machine time" in user.run("score", "answer.md", "--record").err
