import pytest
from team import EXAMPLE, HOUR, TOTALS, stages, team_fixture  # noqa: F401


def minutes(figure):
    return tuple(round(seconds / 60) for seconds in figure.values())


def test_from_a_saved_estimate_to_its_audit(user, team):
    team.example()
    spec = team.file("new/spec.md", "Builders: 7\nWaves: 1\n")
    said = user.json("estimate", spec, "--fix-rounds", 1, "--save")
    team.run("new", stages(7, 50, [210], 80, 200, [190, 120, 100], 75), limit_s=3 * HOUR)
    team.tie("new", history=[{"at": "2025-10-31T03:40Z", "event": "weekly limit"}])

    audit = user.json("audit")
    assert audit == user.json("audit", "work/new")
    assert minutes(audit["estimated"]) == minutes(said["working"])
    assert audit["actual_s"] == 1025 * 60
    assert {stage["name"]: round(stage["estimated_s"] / 60) for stage in audit["stages"]} == {
        stage["name"]: round(stage["estimate_s"] / 60) for stage in said["stages"]
    }
    rounds, verify = audit["causes"][:2]
    assert (rounds["text"], rounds["added_s"]) == ("3 fix rounds, not 1", 220 * 60)
    assert verify["text"] == "Verify was slower"
    assert (audit["held"], audit["usage_limits_s"]) == (False, 3 * HOUR)
    assert "weekly limit" in user.text("audit")


def test_a_saved_estimate_reads_back_whatever_the_stages_are_called(user, team):
    names = ("R&D | notes: 1st", "Phase 1", "Phase 2", "*Soak* 5m")
    for run in "xyz":
        team.run(run, [(name, "agent", 10, 1) for name in names] + [("Build", "build", 30, 2)])
    user.text("estimate", team.file("z/spec.md", "A line."), "--save")
    team.tie("z")
    estimated = {stage["name"]: stage["estimated_s"] for stage in user.json("audit")["stages"]}
    assert estimated == dict.fromkeys(names, 600) | {"Build": 1800}


def test_rounds_that_were_not_needed_explain_a_quick_run(user, team):
    team.example()
    user.text("estimate", team.file("new/spec.md", "Builders: 7\nWaves: 1\n"), "--fix-rounds", 2, "--save")
    team.run("new", stages(7, 50, [213], 78, 92, [], 78))
    team.tie("new")
    audit = user.json("audit")
    assert audit["causes"][0]["text"] == "0 fix rounds, not 2"
    assert audit["causes"][0]["added_s"] == pytest.approx(
        audit["actual_s"] - audit["estimated"]["middle_s"], abs=900
    )


def test_bias_and_ranges_over_all_audited_runs(user, team):
    team.example(names="aefg")
    team.run("stopped", stages(*EXAMPLE["b"]), ended=False)
    team.tie("a", "Total: 6h26 (5h to 7h)")
    team.tie("e", "Total: 9h (8h to 10h)")
    team.tie("f", "Total: 100 min")
    team.tie("g", "Two or three sprints.")
    team.tie("stopped", "Total: 1h")
    audit = user.json("audit")
    assert (audit["run"], audit["bias"], audit["range_held"], audit["range_given"]) == ("wf_f", 1.63, 1, 2)
    assert "no total found" in user.run("audit").err
    assert user.run("audit", "wf_g").status == 1
    unfinished = user.json("audit", "wf_stopped")
    assert (unfinished["final"], unfinished["bias"]) == (False, 1.63)


def test_a_hand_written_estimate_by_parts(user, team):
    team.example(names="b")
    team.tie("b", "7 builders, 1 fix round\n- Build & integrate: 6h\n- Verify and fix: 5h\n- Total: 11h")
    audit = user.json("audit")
    assert [minutes({"": part["estimated_s"]}) for part in audit["parts"]] == [(360,), (300,)]
    assert [cause["text"] for cause in audit["causes"]] == [
        "3 fix rounds, not 1",
        "verify and fix was slower",
    ]
    assert sum(cause["added_s"] for cause in audit["causes"]) / 60 == pytest.approx(TOTALS["b"] - 660, abs=2)


def test_with_no_saved_estimate_only_earlier_runs_count(user, team):
    team.example(names="abe")
    team.run("new", stages(7, 50, [210], 80, 90, [150], 75))
    before = user.json("audit")
    team.run("later", stages(7, 500, [900], 80, 90, [150], 75))
    assert user.json("audit", "wf_new") == before
    assert (before["estimate_file"], before["bias"]) == (None, None)
    assert "Too little history" in user.run("audit", "wf_b").err


def test_the_demo_gives_a_full_audit(user):
    audit = user.json("audit", "--demo")
    assert audit["simulated"]
    assert len(audit["audited"]) >= 5
    assert all(stage["estimated_s"] for stage in audit["stages"])
