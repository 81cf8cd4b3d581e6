import os
import shutil
import subprocess

import pytest
from team import EXAMPLE, HOUR, TOTALS, stages, team_fixture  # noqa: F401

from agenttime_tui.estimates.backtest import BEFORE_LAUNCH, score_estimates, walk_forward
from bench.estimates import past_and_new

FEATURE = ("estimate", "--builders", 7, "--waves", 1, "--fix-rounds", 2)
SPEC = "# Refunds\n\n" + "".join(f"## Builder {n}\n- `shop/refunds/part{n}.py`\n" for n in range(1, 8))


def closest(answer):
    return {run["run"].removeprefix("wf_") for run in answer["closest"]}


@pytest.mark.parametrize("style", ["labels", "titles", "only fix", "verify again"])
def test_the_worked_example(user, team, style):
    team.example(style)
    answer = user.json(*FEATURE)
    assert closest(answer) == {"a", "b", "e"}
    assert TOTALS["a"] < answer["working"]["middle_s"] / 60 < TOTALS["b"]
    assert {run["run"]: round(run["working_s"] / 60) for run in answer["closest"]} == {
        f"wf_{name}": TOTALS[name] for name in "abe"
    }
    wave, fix_round = answer["moves_it_most"]
    assert (wave["what"], wave["min_s"], wave["max_s"]) == ("wave", 204 * 60, 292 * 60)
    assert (fix_round["what"], fix_round["min_s"], fix_round["max_s"]) == ("fix round", 98 * 60, 234 * 60)
    assert next(stage for stage in answer["stages"] if stage["name"] == "Build")["median_s"] == 219 * 60
    assert "Base" not in [stage["name"] for stage in answer["stages"]]

    small = user.json("estimate", "--builders", 1)
    assert closest(small) == {"f", "g"}
    assert TOTALS["g"] <= small["working"]["middle_s"] / 60 <= TOTALS["f"]
    scopes = {run["runs"][0]: run["scope"] for run in user.json("runs", "--scope")}
    for name, (builders, _, waves, _, _, rounds, _) in EXAMPLE.items():
        scope = scopes[f"wf_{name}"]
        assert (scope["builders"], scope["waves"], scope["fix_rounds"]) == (builders, len(waves), len(rounds))


def test_the_figures_agree_with_each_other(user, team):
    team.example()
    team.file("releases.csv", "minutes\n29\n41\n45\n")
    answer = user.json(*FEATURE)
    working, parts = answer["working"], answer["parts"]
    assert sum(stage["estimate_s"] for stage in answer["stages"]) == pytest.approx(
        working["middle_s"], abs=0.1
    )
    assert sum(part["middle_s"] for part in parts.values()) == pytest.approx(
        answer["total"]["middle_s"], abs=0.1
    )
    assert parts["release"] == {"low_s": 29 * 60, "middle_s": 41 * 60, "high_s": 45 * 60}
    assert answer["envelope"]["min_s"] <= working["low_s"] < working["high_s"] <= answer["envelope"]["max_s"]
    text = user.text(*FEATURE)
    assert "a second wave, which would add about 3h" in text
    assert text.splitlines()[2].startswith("About 13h")
    assert not any(f"wf_{name}" in text for name in "cdfg")


def test_a_stage_that_only_waits_counts_until_it_is_named(user, team):
    team.example()
    named = user.json(*FEATURE)["working"]["middle_s"]
    user.configure("")
    answer = user.json(*FEATURE)
    assert closest(answer) == {"a", "b", "e"}
    assert answer["working"]["middle_s"] - named == pytest.approx(45 * 60, abs=600)
    assert 'wait_stages = ["Base"]' in answer["notes"][0]


def test_limits_lengthen_elapsed_time_only(user, team):
    for name in "abe":
        team.run(name, stages(*EXAMPLE[name]), limit_s=5 * HOUR)
    answer = user.json(*FEATURE)
    assert TOTALS["a"] < answer["working"]["middle_s"] / 60 < TOTALS["b"]
    assert 4 * HOUR < answer["elapsed"]["middle_s"] - answer["total"]["middle_s"] < 8 * HOUR
    assert (answer["stops"]["limited_runs"], answer["stops"]["median_s"]) == (3, 5 * HOUR)


@pytest.mark.parametrize("names", ["", "a", "ab"])
def test_too_little_history_gives_no_figure(user, team, names):
    team.example(names=names)
    team.run("stopped", stages(*EXAMPLE["e"]), ended=False)
    answer = user.json(*FEATURE)
    assert answer["working"] is None
    assert [round(run["working_s"] / 60) for run in answer["past"]] == [TOTALS[name] for name in names]
    assert "Too little history" in user.text(*FEATURE)
    assert user.run("estimate", team.file("new/spec.md", SPEC), "--save").status == 1
    assert not (team.work / "new/estimate.md").exists()


def test_small_fixes_say_nothing_of_a_large_feature(user, team):
    for name in "xyz":
        team.run(name, stages(*EXAMPLE["f"]))
    assert "7 builders, where past runs had 1" in user.json(*FEATURE)["no_estimate"]


def test_signals_are_measured_given_or_assumed(user, team):
    team.example()
    team.file("refunds/spec.md", SPEC)
    scope = user.json("estimate", "refunds", "--waves", 2)["scope"]
    assert {name: signal and (signal["value"], signal["source"]) for name, signal in scope.items()} == {
        "spec_lines": (15, "measured"),
        "builders": (7, "measured"),
        "waves": (2, "given"),
        "files": (7, "measured"),
        "proofs": None,
        "fix_rounds": (2, "assumed"),
    }
    like = user.json("estimate", "--like", "wf_c", "--fix-rounds", 1)
    assert [like["scope"][name]["value"] for name in ("builders", "waves", "fix_rounds")] == [8, 2, 1]
    assert {run["run"] for run in like["closest"][:2]} == {"wf_c", "wf_d"}


def test_with_no_scope_the_range_covers_the_sizes_seen(user, team):
    team.example()
    answer = user.json("estimate")
    assert answer["working"]["low_s"] <= TOTALS["f"] * 60 < TOTALS["b"] * 60 <= answer["working"]["high_s"]
    assert answer["scope"]["builders"]["source"] == "assumed"


def test_spec_length_tells_runs_with_the_same_builders_apart(user, team):
    for index, size in enumerate((1, 4, 1, 4, 2)):
        team.run(index, [("Build", "build", 30 * size, 2), ("Verify", "verify", 10 * size, 1)])
        team.tie(index)
        team.file(f"{index}/spec.md", "A line.\n" * 50 * size)
    for size in (1, 4):
        answer = user.json("estimate", team.file("new/spec.md", "A line.\n" * 50 * size))
        assert answer["working"]["middle_s"] == pytest.approx(40 * 60 * size, rel=0.1)


def test_an_edit_of_a_past_runs_spec_counts_at_once(user, team):
    team.run("one", [("Build", "build", 30, 2)])
    team.tie("one")
    for files in (3, 3, 7):
        team.file("one/spec.md", f"Files: {files}\n")
        assert user.json("runs", "--scope")[0]["scope"]["files"] == files


@pytest.mark.parametrize(("builders", "lines"), [(7, 3), (7, 40), (7, 200), (1, 900)])
def test_a_spec_never_outweighs_its_builders(user, team, builders, lines):
    team.example()
    for name, length in zip(EXAMPLE, (600, 800, 900, 700, 450, 40, 30), strict=True):
        team.tie(name)
        team.file(f"{name}/spec.md", "A line.\n" * length)
    spec = team.file("new/spec.md", f"Builders: {builders}\nWaves: 1\n" + "A line.\n" * lines)
    answer = user.json("estimate", spec)
    assert answer["working"] == user.json("estimate", "--builders", builders, "--waves", 1)["working"]
    assert answer["set_aside"] == ["spec_lines"]
    assert "not used: unlike past work for" in user.text("estimate", spec)


def test_it_shows_where_a_signal_came_from_and_asks_for_the_rest(user, team):
    team.example()
    text = user.text("estimate", team.file("new/spec.md", SPEC))
    assert "measured from spec.md (its headings, from line 3)" in text
    assert "The spec does not say how many waves there are. Give --waves N" in text
    spec = team.file("new/spec.md", f"Builders: 3\n{SPEC}")
    assert user.json("estimate", spec)["working"] is None
    assert "builders as 3 (line 1) and as 7 (its headings, from line 4)" in user.text("estimate", spec)
    assert user.json("estimate", spec, "--builders", 7)["working"]


def test_other_stage_names(user, team):
    steps = [("Plan", "plan", 10, 1), ("Draft", "draft", 60, 4), ("Peer review", "review", 20, 2)]
    for name in "xyz":
        team.run(name, [*steps, ("Revise", "revise", 15, 1), ("Publish", "publish", 5, 1)])
    answer = user.json("estimate")
    assert [round(part["middle_s"] / 60) for part in answer["parts"].values()] == [70, 35, 5]
    assert [answer["scope"][name]["value"] for name in ("builders", "fix_rounds")] == [4, 1]


def test_other_projects_and_kinds_of_run_stay_out(user, team):
    team.example(names="abe")
    for name in "xyz":
        team.run(name, stages(7, 5, [5], 5, 5, [15], 5), project=user.home / "blog")
    team.run("survey", [("Search", "search", 9, 7), ("Summary", "summary", 2, 1)])
    assert closest(user.json(*FEATURE)) == {"a", "b", "e"}


def test_a_new_project_borrows_history_and_says_so(user, team):
    for name in "abe":
        team.run(name, stages(*EXAMPLE[name]), project=user.home / "blog")
    assert "another project" in user.json(*FEATURE)["notes"][0]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_files_come_from_the_commit_of_the_last_stage(user, team):
    ended = team.run("f", stages(*EXAMPLE["f"]))
    subprocess.run(["git", "init", "-q"], check=True)
    for at, names in ((ended - 2 * HOUR, "x"), (ended - 60, "abc"), (ended + HOUR, "y")):
        for name in names:
            (team.project / name).write_text(name)
        when = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{at:.0f} +0000")
        subprocess.run(["git", "add", *names], check=True)
        commit = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "work"]
        subprocess.run(commit, check=True, env=os.environ | when)
    assert user.json("runs", "--scope")[0]["scope"]["files"] == 3


def test_saving_never_loses_an_earlier_estimate(user, team):
    team.example()
    spec, saved = team.file("refunds/spec.md", SPEC), team.file("refunds/estimate.md", "Total: 3h")
    refused = user.run("estimate", spec, "--save")
    assert (refused.status, saved.read_text()) == (1, "Total: 3h")
    assert "--replace" in refused.err
    user.text("estimate", spec, "--replace")
    assert saved.with_name("estimate.1.md").read_text() == "Total: 3h"
    assert "Working time before release" in saved.read_text("utf-8")


def test_a_spec_kept_elsewhere_gets_this_projects_releases(user, team):
    team.file("releases.csv", "minutes\n41")
    (spec := user.home / "draft.md").write_text(SPEC)
    assert user.json("estimate", spec)["releases"]["median_s"] == 41 * 60


def test_the_backtest_scores_estimates(user, team):
    for name, minutes in zip("wxyz", (100, 100, 100, 125), strict=True):
        team.run(name, [("Build", "build", minutes, 2)])
    score = user.json("backtest")["estimates"]
    assert (score["estimates"], score["error"], score["bias"], score["held"]) == (1, 0.2, 1.25, 0)


def test_wrong_input_is_named(user, team):
    assert "nothing.md: no such file" in user.run("estimate", "nothing.md").err
    assert user.run("estimate", "--builders", 0).status == 2
    assert "name one" in user.run("estimate", "--save").err


def test_the_demo_gives_a_full_answer(user):
    answer = user.json("estimate", "--demo")
    assert answer["simulated"]
    assert all(answer["parts"].values())
    assert answer["releases"]["slowest"][0]["name"] == "tests"
    assert answer["backtest"]["error"] < answer["backtest"]["baseline_error"] / 2


def test_after_ten_runs_the_error_is_under_half_the_plain_medians():
    teams = (past_and_new("three sizes", seed, past=10)[0] for seed in range(150))
    score = score_estimates([trial for runs in teams for trial in walk_forward(runs, BEFORE_LAUNCH, 1)])
    assert score.error < score.baseline_error / 2
    assert 0.72 < score.held / score.estimates < 0.9
