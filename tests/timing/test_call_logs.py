"""A watch keeps agents' calls and lanes up to date line by line, and must end where a new watch begins."""

import random
from contextlib import closing

import pytest

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.history.store import Store
from agenttime_tui.library.library import Library
from agenttime_tui.logs.find import roots
from agenttime_tui.monitor.feed import Selection
from agenttime_tui.monitor.watch import Watch
from agenttime_tui.project.settings import Settings
from agenttime_tui.views.agent_lane import lane
from agenttime_tui.views.axis import Axis

START = 1_790_000_000.0


@pytest.mark.parametrize("seed", range(3))
def test_details_kept_line_by_line_equal_those_made_at_once(user, seed):
    rng, log = random.Random(seed), RunLog(user.claude, "wf_00000001-000")
    agents = [log.agent(f"build:B{number}", "Build", START) for number in range(2)]
    agents[0].work(900, rng, 30).limit(START + 1500).request(620).work(900, rng, 30).done()
    agents[1].work(600, rng, 30).call().request(1300).work(400, rng, 30).interrupt()
    selection, now, axis = (
        Selection(log.id, agents=tuple(agent.id for agent in agents)),
        START,
        Axis(START, 31.0, 90),
    )

    def watch_with(store):
        library = Library(roots(), store, Settings(), lambda: now)
        library.catch_up()
        return Watch(library, selection)

    log.write(now)
    with closing(Store(str(user.data))) as store:
        kept = watch_with(store)
        for look in range(16):
            now += rng.uniform(1, 330)
            log.write(now)
            if look == 8:  # a call whose line comes late
                agents[1].at, late = START + 100, agents[1].at
                agents[1].call("Late", 0).at = late
                log.write(now)
            frame = kept.step()
            with closing(Store(str(user.home / f"new {look}"))) as other:
                expected = watch_with(other).step().details
            assert frame.details == expected
            assert len(expected) == 2
            for agent in frame.snapshot.run.agents:
                slices = expected[agent.id].slices
                assert lane(axis, agent, slices) == lane(axis, agent._replace(id=f"{seed} {look}"), slices)
        kept.finish()
