"""The forecaster, on small made-up histories whose right answers are plain."""

from itertools import pairwise
from math import exp, isfinite, log, sqrt
from random import Random
from statistics import fmean, stdev

import pytest

from agenttime_tui.forecast.backtest import score
from agenttime_tui.forecast.forecaster import Forecaster
from agenttime_tui.timing.jobs import Job
from agenttime_tui.timing.run_summary import Round, times_of
from agenttime_tui.timing.stage_titles import stage_key
from bench import forecasts, histories

DAY = 86400.0
HOUR = 3600.0
TITLES = ("Spec", "Build", "Commit")
LOOP = ("Build", "Verify", "Fix", "Commit")
PACES = (0.9, 1.1, 1.0, 0.95, 1.05)


def round_of(stage, begin, seconds, agents=1, state="done", redone=0.0):
    """Its agents all take the same time."""
    work = seconds - redone
    bare = Round(
        stage, begin, begin + seconds, work, redone, agents, 10 * agents, seconds * agents, 5.0, state
    )
    return bare._replace(at_once=max(agents, 1), times=times_of([work] * agents))


class Forecasts:
    """The forecaster, given runs in brief and with no plan."""

    def __init__(self, past, waits=frozenset()):
        self.forecaster = Forecaster(past, waits)

    def outlook(self, run):
        jobs, spent = [], {}
        for place, own in enumerate(run.rounds):
            number = sum(earlier.stage == own.stage for earlier in run.rounds[:place])
            state = {"open": "running", "done": "done", "cut": "lost"}[own.state]
            work_s = own.work_s * own.at_once / max(own.agents, 1)
            for n in range(own.agents):
                jobs.append(Job(f"{place} {n}", "", own.stage, number, own.begin, own.end, work_s, state))
            spent[stage_key(own.stage)] = spent.get(stage_key(own.stage), 0) + own.work_s
        situation = self.forecaster.situation(run, jobs, None, run.end)
        at_work = {job.agent: job.work_s for job in jobs if job.state == "running"}
        finish = situation.finish(at_work, run.end) if run.state == "running" else None
        return situation.outlook(spent)._replace(finish=finish)


def summary_at(run, worked_s):
    return histories.as_it_stood(run, worked_s)[0]


def run_of(day, *steps, titles=TITLES, agents=1, **changes):
    """Each step is a stage and its seconds, one after the other."""
    rounds, clock = [], 0.0
    for stage, seconds in steps:
        rounds.append(round_of(stage, clock, seconds, agents))
        clock += seconds
    return histories.summary(rounds, day * DAY, titles)._replace(**changes)


def ending(run, last_round, state):
    rounds = (*run.rounds[:-1], run.rounds[-1]._replace(state=last_round))
    return run._replace(rounds=rounds, state=state, whole=False)


def live(*steps, **changes):
    return ending(run_of(1000, *steps, **changes), "open", "running")


def usual(day, pace=1.0, **changes):
    return run_of(day, ("Spec", 600 * pace), ("Build", HOUR * pace), ("Commit", 300 * pace), **changes)


def alike(first_day=0, scale=1.0, **changes):
    return [usual(first_day + day, pace * scale, **changes) for day, pace in enumerate(PACES)]


def looping(day, laps):
    lap = (("Fix", 900), ("Verify", 600))
    return run_of(day, ("Build", HOUR), ("Verify", 1200), *lap * laps, ("Commit", 300), titles=LOOP)


def used(outlook):
    return {run for run, _ in outlook.similar}


def ids(runs):
    return {run.id for run in runs}


def left(past, run):
    return Forecasts(past).outlook(run).finish.p50_left_s


def test_with_no_history_every_stage_is_listed_and_the_finish_rests_on_the_titles():
    outlook = Forecasts([]).outlook(live(("Spec", 60)))
    assert [(s.name, s.spent_s, s.p50_s, s.past) for s in outlook.stages.values()] == [
        ("Spec", 60, None, ()),
        ("Build", 0, None, ()),
        ("Commit", 0, None, ()),
    ]
    assert outlook.finish.basis == "from the stage titles and typical agent times"
    assert 600 < outlook.finish.p50_left_s < 1800 < outlook.finish.p90_left_s


def test_two_runs_give_a_median_but_no_p90_and_no_outlier():
    outlook = Forecasts(alike()[:2]).outlook(live(("Spec", 4000)))
    spec = outlook.stages["Spec"]
    assert (spec.p50_s, spec.p90_s, spec.outlier, spec.far_out) == (pytest.approx(600), None, False, False)
    assert sorted(value for _, value in spec.past) == pytest.approx([540, 660])


@pytest.mark.parametrize(
    ("values", "student"), [((400, 600, 800), 1.886), ((400, 500, 600, 750, 900), 1.533)]
)
def test_p90_is_the_prediction_bound_on_log_times(values, student):
    past = [run_of(day, ("Spec", value)) for day, value in enumerate(values)]
    spec = Forecasts(past).outlook(live(("Spec", 1))).stages["Spec"]
    logs = [log(value) for value in values]
    assert spec.p50_s == 600
    assert spec.p90_s == pytest.approx(
        exp(fmean(logs) + student * stdev(logs) * sqrt(1 + 1 / len(logs))), 0.003
    )


def test_equal_runs_leave_room_and_one_wild_run_does_not_set_the_p90():
    def p90(past):
        return Forecasts(past).outlook(live(("Spec", 1))).stages["Build"].p90_s

    assert p90([usual(day) for day in range(5)]) > 1.2 * HOUR
    wild = run_of(9, ("Spec", 600), ("Build", 50 * HOUR), ("Commit", 300))
    assert p90([*alike(), wild]) < 2 * HOUR


@pytest.mark.parametrize(
    ("hours", "marked", "rings"), [(1.1, False, False), (1.5, True, False), (2, True, True)]
)
def test_a_stage_is_marked_at_p90_and_rings_only_well_past_it(hours, marked, rings):
    build = Forecasts(alike()).outlook(live(("Spec", 600), ("Build", hours * HOUR))).stages["Build"]
    assert (build.outlier, build.far_out) == (marked, rings)
    assert (build.usual_steps, build.usual_step_s) == (10, 360)


def test_a_short_stage_does_not_ring_over_minutes_that_do_not_matter():
    commit = (
        Forecasts(alike()).outlook(live(("Spec", 600), ("Build", HOUR), ("Commit", 700))).stages["Commit"]
    )
    assert (commit.outlier, commit.far_out) == (True, False)


def test_redone_work_makes_no_outlier():
    run = live(("Spec", 600), ("Build", 1))
    run = run._replace(
        rounds=(run.rounds[0], round_of("Build", 600, 3 * HOUR, state="open", redone=2.5 * HOUR))
    )
    outlook = Forecasts(alike()).outlook(run)
    assert (outlook.stages["Build"].spent_s, outlook.stages["Build"].outlier) == (1800, False)
    assert outlook.finish.p50_left_s == pytest.approx(2100, rel=0.1)


def test_only_other_runs_that_had_ended_and_were_measured_count():
    run = usual(50)
    unusable = [run, usual(60), usual(20, recorded=True), ending(usual(21), "open", "running")]
    outlook = Forecasts([*unusable, *alike()]).outlook(run)
    assert used(outlook) == ids(alike())
    assert outlook == Forecasts(alike()[::-1]).outlook(run)
    assert (outlook.finish, outlook.unknown) == (None, "")


@pytest.mark.parametrize("state", ["stopped", "failed"])
def test_a_broken_run_gives_its_done_stages_and_pulls_nothing_down(state):
    broken = [ending(run_of(10 + day, ("Spec", 600), ("Build", 30)), "cut", state) for day in range(8)]
    run = live(("Spec", 60))
    outlook = Forecasts([*alike(), *broken]).outlook(run)
    assert (len(outlook.stages["Spec"].past), len(outlook.stages["Build"].past)) == (13, 5)
    assert (outlook.stages["Build"].p50_s, outlook.stages["Commit"].chance) == (HOUR, 1.0)
    assert outlook.finish.p50_left_s == pytest.approx(left(alike(), run), rel=0.03)
    assert Forecasts(broken).outlook(run).finish.basis == "from the stage titles and 8 similar runs"


def test_titles_match_whatever_their_case_and_the_workflow_may_be_renamed():
    outlook = Forecasts(alike()).outlook(
        live(("SPEC ", 60), titles=("SPEC ", "build", "com_mit"), name="new")
    )
    assert {name: stage.p50_s for name, stage in outlook.stages.items()} == {
        "SPEC ": 600,
        "build": HOUR,
        "com_mit": 300,
    }
    assert outlook.widened == ""


@pytest.mark.parametrize(
    ("other", "word"),
    [({"project": "blog"}, "projects"), ({"model": "small"}, "models"), ({"effort": "low"}, "efforts")],
)
def test_other_projects_models_and_efforts_count_only_when_needed_and_are_named(other, word):
    own, others = alike(effort="high"), alike(10, 2.0, **{"effort": "high", **other})
    run = live(("Spec", 60), effort="high")
    plenty, few = Forecasts(own + others).outlook(run), Forecasts(own[:1] + others).outlook(run)
    assert (used(plenty), plenty.widened) == (ids(own), "")
    assert (few.similar[0], len(few.similar), few.widened) == ((own[0].id, 1.0), 6, f"includes other {word}")


def test_small_and_large_runs_of_one_name_are_told_apart_at_launch():
    small, large = alike(agents=2), alike(10, 5.0, agents=6)
    forecaster = Forecasts(small + large)
    assert used(forecaster.outlook(live(("Spec", 5), agents=2))) == ids(small)
    assert used(forecaster.outlook(live(("Spec", 5), agents=6))) == ids(large)
    assert used(Forecasts(small[:1] + large).outlook(live(("Spec", 5), agents=2))) == ids(small[:1])


def test_with_the_same_agents_they_are_told_apart_by_the_first_stage():
    small, large = alike(), alike(10, 5.0)
    forecaster = Forecasts(small + large)
    assert used(forecaster.outlook(live(("Spec", 620), ("Build", 5)))) == ids(small)
    assert used(forecaster.outlook(live(("Spec", 2800), ("Build", 5)))) == ids(large)
    lone = Forecasts(small + large[:1])
    assert used(lone.outlook(usual(100, 5.0))) == ids(large[:1])
    assert lone.outlook(live(("Spec", 2800), ("Build", 5))).stages["Spec"].outlier


def test_a_run_larger_than_all_others_is_no_outlier_for_its_size():
    outlook = Forecasts(alike(agents=2)).outlook(live(("Spec", 1500), agents=8))
    assert (outlook.widened, outlook.stages["Spec"].outlier) == ("only smaller runs to go by", False)


def test_agents_that_work_in_turn_do_not_make_a_young_stage_look_small():
    def in_turn(run):
        return run._replace(
            rounds=tuple(
                v._replace(agent_s=v.work_s, at_once=1, times=times_of([v.work_s / 6] * 6))
                for v in run.rounds
            )
        )

    forecaster = Forecasts([in_turn(run) for run in alike(agents=6)])
    young = in_turn(live(("Spec", 600), ("Build", 600), agents=6))
    young = young._replace(
        rounds=(young.rounds[0], young.rounds[1]._replace(agents=1, times=times_of([600])))
    )
    at_work, between_two = forecaster.outlook(young), forecaster.outlook(ending(young, "done", "running"))
    assert (at_work.widened, between_two.widened) == ("", "")
    assert between_two.finish.p50_left_s == pytest.approx(3300, rel=0.1)


def test_recent_runs_outweigh_old_ones():
    past = [usual(day, 1.0 if day < 80 else 1.5) for day in range(100)]
    assert Forecasts(past).outlook(live(("Spec", 1))).stages["Build"].p50_s == 1.5 * HOUR


def test_a_run_without_titles_is_matched_by_the_stages_it_has_started():
    forecaster = Forecasts(alike(titles=()))
    assert forecaster.outlook(live(("Spec", 1), titles=())).finish.p50_left_s == pytest.approx(4500, rel=0.05)
    assert forecaster.outlook(live(("Survey", 1), titles=())).similar == ()


def test_a_new_stage_adds_time_and_is_named_and_a_dropped_one_takes_it_away():
    longer = Forecasts(alike()).outlook(live(("Spec", 1), titles=(*TITLES, "Deploy")))
    assert longer.finish.p50_left_s > 4800
    assert (longer.widened, longer.stages["Deploy"].chance) == ("1 stage has no history", None)
    assert left(alike(), live(("Spec", 1), titles=("Spec", "Commit"))) == pytest.approx(900, rel=0.05)


def test_wait_stages_are_left_out():
    outlook = Forecasts(alike(), frozenset({"build"})).outlook(live(("Spec", 600), ("Build", 40 * HOUR)))
    assert list(outlook.stages) == ["Spec", "Commit"]
    assert outlook.finish.p50_left_s == pytest.approx(300, rel=0.05)


def test_a_recurring_stage_is_compared_for_as_many_rounds_as_it_has_had():
    forecaster = Forecasts([looping(day, laps) for day, laps in enumerate((0, 1, 1, 2, 0))])
    medians = [forecaster.outlook(looping(100, laps)).stages["Verify"] for laps in (0, 1, 5)]
    assert [(s.p50_s, s.rounds, s.usual_rounds, s.outlier) for s in medians] == [
        (1200, 1, 2, False),
        (1800, 2, 2, False),
        (4200, 6, 2, False),
    ]


def test_the_finish_allows_for_rounds_that_may_come():
    past = [looping(day, laps) for day, laps in enumerate((0, 0, 0, 0, 0, 0, 1, 1, 2, 2))]
    outlook = Forecasts(past).outlook(live(("Build", HOUR), ("Verify", 1), titles=LOOP))
    assert outlook.stages["Fix"].chance == pytest.approx(0.4)
    assert outlook.finish.p50_left_s < 1500 + 600
    assert outlook.finish.p90_left_s > 1500 + 2500
    beyond = looping(100, 4)
    assert 900 < left(past, summary_at(beyond, beyond.working_s - 300 - 1499)) < 3000


def test_a_fixed_number_of_rounds_is_counted_down():
    past, run = [looping(day, 3) for day in range(5)], looping(100, 3)
    for worked in (100, 5000, 7000, 9000):
        assert left(past, summary_at(run, worked)) == pytest.approx(run.working_s - worked, rel=0.06)


def test_a_stage_that_the_run_has_gone_past_is_not_expected():
    outlook = Forecasts(alike()).outlook(live(("Build", 1)))
    assert outlook.stages["Spec"].chance == 0
    assert outlook.finish.p50_left_s == pytest.approx(3900, rel=0.05)


def overlapping(day):
    rounds = [round_of("Spec", 0, HOUR), round_of("Build", 600, HOUR), round_of("Commit", 4200, 300)]
    return histories.summary(rounds, day * DAY, TITLES)


@pytest.mark.parametrize("worked", [10, 1000, 3700])
def test_overlapping_stages_are_not_added_up(worked):
    past = [overlapping(day) for day in range(8)]
    assert left(past, summary_at(overlapping(100), worked)) == pytest.approx(4500 - worked, abs=120)


def test_a_slow_start_moves_the_rest_where_runs_are_slow_as_a_whole():
    past = [usual(day, pace) for day, pace in enumerate((0.6, 0.8, 1.0, 1.0, 1.25, 1.6))]
    quick, slow = (left(past, live(("Spec", 600 * pace), ("Build", 1))) for pace in (0.7, 1.5))
    assert quick == pytest.approx(0.7 * 3900, rel=0.1)
    assert slow == pytest.approx(1.5 * 3900, rel=0.1)


def test_a_stage_far_past_its_median_still_has_time_left():
    assert left(alike(), live(("Spec", 600), ("Build", 2 * HOUR))) > 300 + 900


def test_far_beyond_all_history_the_time_left_grows_with_the_time_spent():
    outlook = Forecasts(alike()).outlook(live(("Spec", 600), ("Build", 5 * HOUR)))
    assert 0.5 * HOUR < outlook.finish.p50_left_s < 3 * HOUR < outlook.finish.p90_left_s


def test_the_finish_holds_still_and_only_moves_on_while_a_stage_drags():
    forecaster = Forecasts(alike())
    runs = [live(("Spec", 600), ("Build", second)) for second in range(0, 8000, 30)]
    finishes = [forecaster.outlook(run).finish for run in runs]
    assert all(run.end < finish.p50_at <= finish.p90_at for run, finish in zip(runs, finishes, strict=True))
    assert all(before.p50_at <= after.p50_at for before, after in pairwise(finishes))
    assert len({finish.p50_at for finish in finishes[:80]}) <= 2
    assert finishes[123] == Forecasts(alike()).outlook(runs[123]).finish


def odd_run(random, day, state):
    """Any order, overlap and length of rounds, with none of a workflow's regularity."""
    rounds, begin = [], 0.0
    for _ in range(random.randint(1, 8)):
        seconds = random.choice((0.0, 0.001, 1.0, 60.0, 1e5)) * random.choice((1, random.random()))
        how = random.choice(("done", "done", "done", "cut", "open" if state == "running" else "done"))
        redone = seconds * random.choice((0, 0, 0, 0.5, 1))
        rounds.append(round_of(random.choice("ABCW"), begin, seconds, random.randint(0, 9), how, redone))
        begin += seconds * random.choice((0, 0.5, 1))
    titles = tuple(random.sample("ABCDW", random.randint(0, 5)))
    return histories.summary(rounds, day * 20 * DAY, titles)._replace(state=state, whole=state == "completed")


def test_any_history_gives_a_sane_outlook():
    random, finishes = Random(3), 0
    for _ in range(1000):
        states = random.choices(("completed", "completed", "stopped"), k=random.randint(0, 9))
        past = [odd_run(random, day, state) for day, state in enumerate(states)]
        run = odd_run(random, 50, "running")
        outlook = Forecasts(past, frozenset({"w"})).outlook(run)
        assert set(outlook.stages) == {*run.titles, *(v.stage for v in run.rounds)} - {"W"}
        assert all(0 < likeness <= 1 for _, likeness in outlook.similar)
        assert all(s.p50_s <= s.p90_s for s in outlook.stages.values() if s.p90_s is not None)
        if finish := outlook.finish:
            finishes += 1
            assert run.end < finish.p50_at <= (finish.p90_at or finish.p50_at)
            assert isfinite(finish.p50_left_s)
            assert finish.p50_left_s >= 0
    assert finishes == 1000


@pytest.mark.parametrize(("family", "share"), [("alike", 0.9), ("mixed sizes", 0.5)])
def test_forecasts_beat_the_baseline_on_simulated_histories(family, share):
    tally = forecasts.Tally()
    for seed in range(150):
        random = Random(seed)
        shapes = histories.workflow(random, family, fresh=False)
        run = histories.simulate(random.choice(shapes), random, forecasts.LATER)
        tally.add(histories.history(shapes, random, 12), run.summary)
    ours = score(tally.ours)
    assert ours.error < share * score(tally.baseline).error
    assert 0.85 < ours.held / ours.bounded < 0.96
    assert 0.85 < fmean(tally.stages_held) < 0.96
    assert fmean(tally.rings) < 0.2
