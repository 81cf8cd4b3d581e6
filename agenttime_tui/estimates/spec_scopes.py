"""What past runs' specs state. A long spec takes a while to read, so the store remembers its counts."""

from zlib import crc32

from agenttime_tui import __version__
from agenttime_tui.estimates.scope import Scope
from agenttime_tui.history.notes import SpecCounts
from agenttime_tui.library.library import Library
from agenttime_tui.project.files import read_bytes
from agenttime_tui.project.spec import Spec, read_spec


class SpecScopes:
    def __init__(self, library: Library) -> None:
        self._notes = library.notes.spec_counts
        self._known = self._notes.all()
        self._unsaved: dict[str, SpecCounts] = {}

    def of(self, run_id: str, path: str) -> Scope:
        """Raises a `Problem` for a spec that does not read."""
        mark = crc32(read_bytes(path), crc32(ascii((__version__, path)).encode()))
        known = self._known.get(run_id)
        if known and known["mark"] == mark:
            return Scope(**known["counts"])
        scope = scope_of(read_spec(path))
        self._unsaved[run_id] = SpecCounts(mark=mark, counts=scope._asdict())
        return scope

    def save(self) -> None:
        if self._unsaved:
            self._notes.update(self._unsaved)
            self._unsaved = {}


def scope_of(spec: Spec) -> Scope:
    return Scope(**{name: stated.value for name, stated in spec.stated.items()})
