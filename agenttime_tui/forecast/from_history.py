"""The agents still to come in a run with no plan: as similar runs went on, else by its stages' titles."""

from collections.abc import Sequence
from math import ceil, inf
from typing import NamedTuple

from agenttime_tui.forecast.rounds import HANDOVER_S, Rounds
from agenttime_tui.forecast.similar_runs import Similar
from agenttime_tui.forecast.simulation import Node, Way
from agenttime_tui.forecast.stage_bounds import chance_of
from agenttime_tui.stats import median
from agenttime_tui.timing.jobs import Job
from agenttime_tui.timing.run_summary import Round
from agenttime_tui.timing.stage_titles import role, runs_on_demand, stage_key

_OTHER_ROUND = 0.3  # what a loop did after another round, against what it did after this one
_NEAREST_ROUNDS = 3
_LONGER_LOOP = 0.3  # the weight, in runs, of a loop going on for longer than it did
# With nothing else to go by: the agents of a stage to come, and the queue of one that has begun.
_SIZES = (1, 4, 1, 8, 1, 2, 6, 1, 3, 12, 1)
_QUEUED_SHARES = (0, 0, 0, 0.5, 0, 0, 0, 0, 1.5, 0, 0)

Step = tuple[str, int, Round]  # a stage's key, a round's number, and that round of a past run


def nodes_at_work(jobs: Sequence[Job]) -> list[Node]:
    return [Node(stage_key(job.stage), job.round, agent=job.agent) for job in jobs if job.state == "running"]


def ways_by_history(
    own: Rounds, jobs: Sequence[Job], whole: Sequence[Similar], every: list[Similar]
) -> list[Way]:
    others = [similar.rounds for similar in whole]
    here = next((step for step in reversed(own.all) if any(step[0] in o.by_stage for o in others)), None)
    loop = _loop(own, others)
    longer = _LONGER_LOOP / (len(whole) + _LONGER_LOOP)
    chances = {stage: chance_of(stage, own, every) for stage in titles_ahead(own, set(own.by_stage))}
    ways = []
    for other, likeness in whole:
        # The other run could not have had these stages, so it does not tell whether this one will.
        new = [
            s
            for s, chance in chances.items()
            if not other.knows(s) and (chance is None or (other.titles and chance >= 0.5))
        ]
        for junction, fit in _junctions(here, other, bool(loop)):
            onward = _onward(own, other, junction)
            nodes = _following(own, jobs, other, junction, onward)
            for stage in new:
                append_round(nodes, stage, 0, 1)
            if not {step[0] for step in (*filter(None, [here]), *onward)} & {step[0] for step in loop}:
                ways.append(Way(likeness * fit, nodes))
                continue
            ways.append(Way(likeness * fit * (1 - longer), nodes))
            for share in (0.6, 0.4):  # one more lap, or two
                nodes = nodes[:]
                for stage, _, round_ in loop:
                    append_round(
                        nodes, stage, 1 + max(node.round for node in nodes or [Node(None)]), round_.agents
                    )
                ways.append(Way(likeness * fit * longer * share, nodes))
    return ways


def ways_by_titles(own: Rounds, jobs: Sequence[Job]) -> list[Way]:
    ways = []
    for number, share in enumerate(_QUEUED_SHARES):
        nodes = nodes_at_work(jobs)
        if len(nodes) > 1:
            nodes += [nodes[-1]._replace(agent="")] * round(share * len(nodes))
        append_titles(nodes, own, (), number)
        if not own.titles and number % 2:  # nothing says that this stage is the last
            append_round(nodes, "", 0, _SIZES[number - 1])
        ways.append(Way(1.0, nodes))
    return ways


def titles_ahead(own: Rounds, reached: set[str]) -> list[str]:
    """The keys of the listed stages after the furthest that has been reached."""
    titles, to_come = list(own.titles), own.to_come
    furthest = max((place for place, s in enumerate(titles) if s in reached or s not in to_come), default=-1)
    return titles[furthest + 1 :]


def append_titles(nodes: list[Node], own: Rounds, whole: Sequence[Similar], variant: int) -> None:
    """A round for each listed stage that `nodes` do not reach. Each `variant` guesses other sizes."""
    ahead = titles_ahead(own, {node.stage for node in nodes if node.stage})
    for place, stage in enumerate(ahead):
        title, sizes = own.titles[stage], [other.agents_in(stage) for other, _ in whole if other.knows(stage)]
        size = _SIZES[(variant + 3 * place) % len(_SIZES)]
        if sizes:
            size = round(median(sizes))
        elif runs_on_demand(title) and (variant + place) % 3 == 0:
            size = 0
        elif stage == ahead[-1] and role(title) != "check":  # a last stage mostly sums up
            size = 1
        append_round(nodes, stage, 0, size)


def append_round(nodes: list[Node], stage: str, number: int, agents: int) -> None:
    """After all the others."""
    if agents:
        nodes.append(Node(None, waits_on=tuple(range(len(nodes)))))
        nodes += [Node(stage, number, (len(nodes) - 1,))] * agents


class _Begun(NamedTuple):
    """A round that has nodes, and when it ended in the run that is followed."""

    end: float
    places: list[int]


def _rest_of_begun(
    own: Rounds, nodes: list[Node], other: Rounds, junction: Round | None, scale: float
) -> list[_Begun]:
    """Adds the agents that the rounds under way have yet to start, if `other` had its own work in turns."""
    begun = []
    feeding = min((round_.begin for _, _, round_ in own.all if round_.state == "open"), default=inf)
    for stage, rounds in own.by_stage.items():
        round_, number, theirs = rounds[-1], len(rounds) - 1, other.by_stage.get(stage)
        places = [place for place, node in enumerate(nodes) if node.stage == stage]
        twin = theirs[min(number, len(theirs) - 1)] if theirs else None
        if junction and stage_key(junction.stage) == stage:
            twin = junction
        # A stage looks done for a moment between two agents, and for longer while an earlier one feeds it.
        goes_on = (
            places
            or round_ is own.all[-1][2]
            or round_.begin > feeding
            or (own.run.items and round_.agents > 1)
        )
        if twin and goes_on and twin.agents > twin.at_once:
            more = ceil(twin.agents * scale) - round_.agents
            _append_lanes(nodes, places, Node(stage, number), more, max(len(places), twin.at_once))
        if places:
            begun.append(_Begun(twin.end if twin else 0.0, places))
    return begun


def _following(
    own: Rounds, jobs: Sequence[Job], other: Rounds, junction: Round | None, onward: list[Step]
) -> list[Node]:
    """The rest of the run, if it goes on as `other` did: each round after those that it followed there."""
    nodes = nodes_at_work(jobs)
    scale = max(own.run.items / other.run.items, 1.0) if own.run.items and other.run.items else 1.0
    ends = _rest_of_begun(own, nodes, other, junction, scale)
    now = 0.0  # on the other run's clock
    if junction:
        spent_s = max(r.end for _, _, r in own.all) - own.by_stage[stage_key(junction.stage)][-1].begin
        now = min(junction.begin + spent_s, junction.end)
    made = {stage: len(rounds) for stage, rounds in own.by_stage.items()}
    for stage, _, round_ in onward:
        before = [(end, places) for end, places in ends if end <= round_.begin + HANDOVER_S]
        ends = [begun for begun in ends if begun.end > round_.begin + HANDOVER_S]
        since = max([now, *(end for end, _ in before)])
        waits_on = tuple([place for _, places in before for place in places])
        nodes.append(Node(None, waits_on=waits_on, delay_s=max(round_.begin - since, 0.0) if ends else 0.0))
        ends.append(_Begun(round_.begin, [len(nodes) - 1]))
        places: list[int] = []
        first = Node(stage, made.get(stage, 0), (len(nodes) - 1,))
        made[stage] = first.round + 1
        _append_lanes(nodes, places, first, ceil(round_.agents * scale), round_.at_once)
        ends.append(_Begun(round_.end, places))
    return nodes


def _append_lanes(nodes: list[Node], places: list[int], first: Node, agents: int, lanes: int) -> None:
    """Agents that work `lanes` at a time, after those at `places`, to which theirs are added."""
    for _ in range(agents):
        nodes.append(Node(first.stage, first.round, (places[-lanes],)) if len(places) >= lanes else first)
        places.append(len(nodes) - 1)


def _loop(own: Rounds, others: list[Rounds]) -> list[Step]:
    """One lap of the stages that recur a varying number of times, with those between their rounds."""
    counts: dict[str, set[int]] = {}
    for other in others:
        for stage, rounds in other.by_stage.items():
            counts.setdefault(stage, set()).add(len(rounds))
    lap: dict[str, Step] = {}
    for stage, seen in counts.items():
        if len(seen) > 1 or len(own.by_stage.get(stage, ())) > max(seen):
            longest = max([own, *others], key=lambda run: len(run.by_stage.get(stage, ())))
            first, second = [place for place, step in enumerate(longest.all) if step[0] == stage][-2:]
            lap.update((step[0], step) for step in longest.all[first:second])
    return [step for stage, step in lap.items() if own.knows(stage) or not own.titles]


def _junctions(here: Step | None, other: Rounds, loops: bool) -> list[tuple[Round | None, float]]:
    """The rounds of `other` that stand where the run stands, and how well each does."""
    if here is None:
        return [(None, 1.0)]
    stage, number, _ = here
    rounds = other.by_stage.get(stage, [])
    if not loops:
        return [(rounds[min(number, len(rounds) - 1)], 1.0)] if rounds else []
    nearest = sorted(range(len(rounds)), key=lambda place: abs(place - number))[:_NEAREST_ROUNDS]
    return [(rounds[place], 1.0 if place == number else _OTHER_ROUND) for place in nearest]


def _onward(own: Rounds, other: Rounds, junction: Round | None) -> list[Step]:
    """The rounds of `other` from a point on. Stages that run side by side may start in either order."""
    onward, passed = [], junction is None
    for stage, number, round_ in other.all:
        if round_ is junction:
            passed = True
        elif own.titles and not own.knows(stage) and (stage in other.titles or not other.titles):
            continue  # this script has no such stage
        elif passed:
            follows = junction is None or round_.begin >= junction.end - HANDOVER_S
            if follows or number >= len(own.by_stage.get(stage, ())):
                onward.append((stage, number, round_))
        elif junction and stage not in own.by_stage and round_.end > junction.begin + HANDOVER_S:
            onward.append((stage, number, round_))
    return onward
