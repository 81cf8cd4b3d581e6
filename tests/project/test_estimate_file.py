"""An estimate.md, typed or edited, gives the right total before release or says why it gives none."""

import re

import pytest
from team import team_fixture  # noqa: F401

from agenttime_tui.errors import Problem
from agenttime_tui.project.estimate_file import read_estimate

TWELVE = (720, 720, 720)


def minutes(path):
    return tuple(round(seconds / 60) for seconds in read_estimate(str(path)).before_release)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Total working time:** about 12 hours (10–14)", (600, 720, 840)),
        ("Total: 10-14 hours", (600, 720, 840)),
        ("# Estimate, 2026-10-17 03:40\n\n## Total\n\n~12.5 h\n", (750, 750, 750)),
        (
            "| Part | Time |\n|---|---|\n| Build | 5h |\n| Release | 40 min |\n| **Total** | 12:40 |",
            (720, 720, 720),
        ),
        ("Total elapsed: 30h\nTotal working: 12h 30m, between 11h and 14h", (660, 750, 840)),
        ("\ufeffEstimate: 90 minutes\r\n", (90, 90, 90)),
        ("| Total | 9h | 12h | 15h |", (540, 720, 900)),
        ("Release: 40 min\nTotal: 12h before release", (720, 720, 720)),
        ("Total: 1,5 h", (90, 90, 90)),
        ("Total: 12h ± 2h", (600, 720, 840)),
        ("Total: 12 hours 30 minutes", (750, 750, 750)),
        ("It should take about 12 hours of working time in total.", (720, 720, 720)),
        ("**Total Estimated Time:** 11-17 hours", (660, 840, 1020)),
        ("- ⏱ Total: 12 hours and 30 minutes", (750, 750, 750)),
        ("Total: 12½ hours", (750, 750, 750)),
        ("Total: 12h\nRange: 10h to 15h", (600, 720, 900)),
        ("Total: 12h. The range is 10 to 15 hours.", (600, 720, 900)),
        ("Total (7 builders): 12h", TWELVE),
        ("Total: 7h + 5h = 12h", TWELVE),
        ("Total: ~~9h~~ 12h", TWELVE),
        ("Total: 9h → 12h", TWELVE),
        ("Total: 12h (was 9h)", TWELVE),
        ("Total: 9h\nRevised total: 12h", TWELVE),
        ("Total: p50 12h, p90 15h", TWELVE),
        ("Total: 20h elapsed, 12h working", TWELVE),
        ("Total: 12h, of which 5h is building", TWELVE),
        ("Build total: 5h\nTotal, worst case: 20h\nTotal agent time: 60h\nTotal: 12h", TWELVE),
        ("Build 7h, verify 5h, total 12h", TWELVE),
        ("<!-- Total: 9h -->\nTotal: 12h", TWELVE),
        ("```\nBuild      7h\nTotal     12h\n```", TWELVE),
        ("| Stage | Minutes |\n|---|---|\n| Build | 400 |\n| Total | 720 |", TWELVE),
        ("| Stage | Actual | Estimate |\n|---|---|---|\n| Total | 14h | 12h |", TWELVE),
        ("| Stage | Elapsed | Working |\n|---|---|---|\n| Total | 20h | 12h |", TWELVE),
        ("| | Likely | Min | Max |\n|---|---|---|---|\n| Total | 12h | 10h | 15h |", (600, 720, 900)),
        ("| Build | Verify | Total |\n|---|---|---|\n| 7h | 5h | 12h |", TWELVE),
        ("Release: 40 min\nTotal: 12h40 (10h40 to 14h40)", (600, 720, 840)),
        ("Release time: 40 min\nTotal, with release: 12h40", TWELVE),
        ("Total: 12h40, including 40 min for the release", TWELVE),
        ("Total: 12h + 40 min release", TWELVE),
        ("Total: 12h\nRelease: 40 min on top", TWELVE),
        ("Release: 41 min (not in total)\nTotal: 12h", TWELVE),
        ("Estimate: 12h\n+ release 40 min", TWELVE),
        ("Total: 12h\nThe total above excludes the release.\nRelease: 40m", TWELVE),
        ("Total estimate for refunds: 12h\n## Actual\nTotal: 14h", TWELVE),
        ("Total: 12h\nRelease (not included): 40 min", TWELVE),
        ("Build: 7h\nVerify: 5h\nTotal: 12h\nRelease: 40 min", TWELVE),
        ("Working time: 12h\nRelease: 40 min\nTotal: 12h40", TWELVE),
        ("Before release: 12h\nRelease: 41 min\nTotal: about 13h", TWELVE),
        ("## Before release\nTotal: 12h\n## Afterwards\nRelease: 40 min", TWELVE),
        ("| Part | Time |\n|---|---|\n| Total | 12h (release not included) |\n| Release | 40m |", TWELVE),
    ],
)
def test_a_typed_total(team, text, expected):
    assert minutes(team.file("a/estimate.md", text)) == expected


@pytest.mark.parametrize(
    "line",
    [
        "Total pre-release working time: 12:00",
        "Prerelease total: 12h",
        "Total (excl. release): 12h",
        "Total, not counting the release: 12h",
        "Total w/o release: 12h",
        "Total working time up to release: 12h",
        "Total: 12h, release excluded",
        "Total: 12h plus release",
        "Working time before deploy: 12h",
        "We expect 12 hours in total before the release.",
    ],
)
def test_a_total_without_the_release_does_not_lose_it_again(team, line):
    assert minutes(team.file("a/estimate.md", f"{line}\nRelease: 0:41\n")) == TWELVE


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Build estimate: 5h\nSubtotal: 5h", "no total found"),
        ("Total: 6 working days", "no total found"),
        ("Total: 1 1/2 hours", "no total found"),
        ("Total: 5h\n\nTotal: 9h", "line 3: a second total"),
        ("Total: 12h or 15h", "line 1: the total has several durations"),
        ("Total: 6h + 6h", "line 1: the total has several durations"),
        ("Total: 2-3 days", "line 1: a day may be 8 hours or 24"),
        ("Before release: 12h\nRelease: 40m\nTotal: 20h", "line 3: the total is not the time before release"),
    ],
)
def test_a_doubtful_total_is_not_guessed(team, text, message):
    with pytest.raises(Problem, match=message):
        read_estimate(str(team.file("a/estimate.md", text)))


@pytest.fixture
def saved(user, team):
    team.example(names="abe")
    team.file("releases.csv", "minutes\n35\n40\n45")
    spec = team.file("new/spec.md", "Builders: 7\nWaves: 1")
    said = user.json("estimate", spec, "--save")
    return spec.with_name("estimate.md"), round(said["working"]["middle_s"] / 60)


def edit(path, **rows):
    text = path.read_text("utf-8")
    for label, value in rows.items():
        text, edits = re.subn(rf"(?m)^(\| {label.replace('_', ' ')} \| )[\d:]+", rf"\g<1>{value}", text)
        assert edits == 1
    path.write_text(text, "utf-8")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ({"Total_working_time": "20:00"}, 1160),
        ({"Total_working_time": "13h"}, 740),
        ({"Working_time_before_release": "20 hours"}, 1200),
        ({"Working_time_before_release": "20:00", "Total_working_time": "20:40"}, 1200),
        ({"Release": "2:00"}, None),
        ({"Build_and_integrate": "1:00"}, None),
    ],
)
def test_an_edit_to_a_saved_estimate_counts(saved, rows, expected):
    path, as_saved = saved
    edit(path, **rows)
    assert minutes(path)[1] == (expected or as_saved)


def test_two_edits_that_disagree_are_named(saved):
    edit(saved[0], Working_time_before_release="15:00", Total_working_time="20:00")
    with pytest.raises(Problem, match="mend or delete one of the two"):
        minutes(saved[0])


@pytest.mark.parametrize("form", ["table", "markdown"])
def test_a_printed_estimate_serves_as_a_saved_one(user, saved, form):
    path, _ = saved
    expected = read_estimate(str(path))
    path.write_text(user.text("estimate", "new", "--format", form), "utf-8")
    found = read_estimate(str(path))
    assert (found.before_release, found.release_s, found.counts) == (
        expected[1],
        expected[2],
        expected.counts,
    )
