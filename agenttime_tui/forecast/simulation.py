"""Plays agents on a run's slots, first come first served, as the client does."""

from collections import deque
from collections.abc import Sequence
from heapq import heappop, heappush
from typing import NamedTuple


class Node(NamedTuple):
    """An agent at work or still to come. With no stage it is a wait, which takes no slot."""

    stage: str | None  # its key
    round: int = 0
    waits_on: tuple[int, ...] = ()  # earlier nodes
    agent: str = ""  # if it is at work
    delay_s: float = 0.0  # of a wait
    item: str = ""  # that it works on, if that is known


class Graph:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self._takes_slot = [node.stage is not None for node in nodes]
        self._waiting = [len(node.waits_on) for node in nodes]
        self._followers: list[list[int]] = [[] for _ in nodes]
        for place, node in enumerate(nodes):
            for earlier in node.waits_on:
                self._followers[earlier].append(place)
        ready = [place for place, node in enumerate(nodes) if not node.waits_on]
        self._ready = sorted(ready, key=lambda place: not nodes[place].agent)

    def length(self, seconds: Sequence[float], slots: int) -> float:
        """Until all have ended, where each node takes its `seconds`."""
        return max(self.ends(seconds, slots), default=0.0)

    def ends(self, seconds: Sequence[float], slots: int) -> list[float]:
        """When each node ends."""
        waiting, followers, takes_slot = self._waiting[:], self._followers, self._takes_slot
        queue = deque([place for place in self._ready if takes_slot[place]])
        ends = sorted([(seconds[place], place) for place in self._ready if not takes_slot[place]])
        now, ended = 0.0, [0.0] * len(waiting)
        while True:
            while queue and slots:
                place = queue.popleft()
                heappush(ends, (now + seconds[place], place))
                slots -= 1
            if not ends:
                return ended
            now, place = heappop(ends)
            ended[place] = now
            if takes_slot[place]:
                slots += 1
            for follower in followers[place]:
                waiting[follower] -= 1
                if waiting[follower]:
                    continue
                if takes_slot[follower]:
                    queue.append(follower)
                else:
                    heappush(ends, (now + seconds[follower], follower))


class Way(NamedTuple):
    """One way in which the rest of a run may go."""

    weight: float
    nodes: list[Node]
