"""Small JSON values that are kept beside the runs. Each kind is one line of `Notes`."""

from collections.abc import Mapping
from typing import Any, Generic, TypedDict, TypeVar, is_typeddict

from agenttime_tui.history.store import Store

_T = TypeVar("_T")

# p50, p90, score and steps. The first release kept no steps.
Figures = tuple[float | None, float | None, int | None, int | None] | tuple[float, float | None, int | None]
Claims = dict[str, dict[str, Figures]]  # by a task's number, and then by the kind of claim
Packed = Any  # a value that a higher layer packs and unpacks


class Measured(TypedDict):
    ran: dict[str, tuple[float, bool]]
    waits: dict[str, tuple[float, float]]
    retries: dict[str, int]
    compactions: dict[str, float]


class SpecCounts(TypedDict):
    mark: int  # of the spec, and of the release that read it
    counts: dict[str, int | None]


def by_name(shape: Any, note: Any) -> Any:
    """The first release kept a note's fields in their order, which its shape must therefore keep."""
    if isinstance(note, list) and is_typeddict(shape):
        return dict(zip(shape.__annotations__, note, strict=True))
    return note


class Topic(Generic[_T]):
    """The notes of one kind, by key. One whose key is a run's id is forgotten with the run.

    They are kept as JSON, so a tuple comes back as a list.
    """

    def __init__(self, store: Store, name: str, shape: Any = None) -> None:
        """With a `shape`, a type that imports are checked against, a run's note is exported with it."""
        self._store, self.name, self.shape = store, name, shape

    def get(self, key: str = "") -> _T | None:
        value: _T | None = by_name(self.shape, self._store.note(self.name, key))
        return value

    def all(self) -> dict[str, _T]:
        return {key: by_name(self.shape, note) for key, note in self._store.notes(self.name).items()}

    def set(self, value: _T, key: str = "") -> None:
        self.update({key: value})

    def update(self, values: Mapping[str, _T | None]) -> None:
        """None removes a note."""
        self._store.set_notes(self.name, values)


class Notes:
    """The names are in the store, and never change."""

    def __init__(self, store: Store) -> None:
        self.theme = Topic[str](store, "theme")
        self.presence = Topic[list[float]](store, "presence")  # of the user at a watch
        self.left_out = Topic[bool](store, "left out")  # by run
        self.claims = Topic[Claims](store, "claims", Claims)  # by session
        self.measures = Topic[Measured](store, "measures", Measured)  # by session
        self.plans = Topic[Packed](store, "plans")  # by run: at its launch, and as it stands
        self.checkpoints = Topic[Packed](store, "checkpoints")  # by run that is over: its plans on the way
        self.measure_cursors = Topic[dict[str, Packed]](store, "measure cursors")
        self.session_summaries = Topic[Packed](store, "session summaries")  # by session
        self.cost_curves = Topic[Packed](store, "cost curves")  # by run or session: its cost over time
        self.account_use = Topic[Packed](store, "account use")  # by config folder: those summed, for `status`
        self.spec_counts = Topic[SpecCounts](store, "spec counts")  # by run
        self.swept = Topic[float](store, "swept")  # by log folders: all launches before then were seen

    @property
    def exported(self) -> dict[str, Topic[Any]]:
        return {topic.name: topic for topic in vars(self).values() if topic.shape}
