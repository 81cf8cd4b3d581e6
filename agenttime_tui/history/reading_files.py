"""The readings that `status` was handed, as small files beside the store.

Every open session writes here every few seconds, so nothing takes a lock: a reading is one short append.
An account has a folder, each of its windows a file named by length and reset, and each session a mark.
"""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any
from zlib import crc32

import orjson

from agenttime_tui.timing.readings import Reading

_KEPT_S = 90 * 86400  # for replays
_MOST_WINDOWS = 600
_MOST_SESSIONS = 200
_MOST_BYTES = 128 << 10  # of one window; a week of readings that rise by tenths takes half of it
_REPEAT_S = 300.0  # a reading that has not changed is written again after this, to show that it still holds
_REAL_DROP = 5.0  # points. Less is another session's reading of a moment ago
_WAVER_S = 120  # resets that differ by no more share a file
_LATEST_WINDOWS = 6  # of each length; the rate rests on fewer
_LATEST_READINGS = 20
_TAIL_BYTES = 128


class ReadingFiles:
    def __init__(self, data_folder: str, account: str) -> None:
        """`account` is the client's config folder."""
        self._folder = os.path.join(data_folder, "readings", _file_name(account))
        self._listed: tuple[float, list[tuple[int, int]]] = (0.0, [])

    @property
    def connected(self) -> bool:
        """Whether the status line has ever run. With an API key it is handed no readings."""
        return os.path.isdir(self._folder)

    # Writing.

    def keep(
        self, readings: Sequence[Reading], session: str, api_ms: int, last_active: Callable[[], float]
    ) -> None:
        """An idle session repeats its last reading for ever, so only one that has had a reply is news.

        `api_ms` grows with each reply. `last_active` is asked only of a session at first sight.
        """
        marks = os.path.join(self._folder, "sessions")
        path = os.path.join(marks, _file_name(session))
        mark = f"{api_ms} {[(own.percent, own.resets_at) for own in readings]}".encode()
        with suppress(OSError):  # the status line matters more than one reading
            before = _read(path)
            if before == mark:
                return
            if not before:
                os.makedirs(marks, exist_ok=True)
                _remove_oldest(marks, _MOST_SESSIONS)
            with open(path, "wb") as file:
                file.write(mark)
            has_replied = bool(before) and before.split()[0] != mark.split()[0]
            if readings and not before:
                active_at = last_active()
                readings = [own._replace(at=min(own.at, active_at)) for own in readings]
            for reading in readings:
                self._append(reading, has_replied)

    def _append(self, reading: Reading, is_fresh: bool) -> None:
        window_s, given = reading.window_s, round(reading.resets_at)
        path = self._path(window_s, given)
        if not os.path.exists(path):
            near = (
                at for length, at in self._windows() if length == window_s and abs(at - given) <= _WAVER_S
            )
            path = self._path(window_s, next(near, given))
        is_new = not os.path.exists(path)
        with open(path, "a+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - _TAIL_BYTES))
            tail = file.read()
            earlier = _rows(tail)
            if size > _MOST_BYTES or (earlier and not _is_news(reading, *earlier[-1], is_fresh)):
                return
            mend = b"\n" if tail and not tail.endswith(b"\n") else b""
            file.write(mend + orjson.dumps([round(reading.at, 1), reading.percent]) + b"\n")
        if is_new:
            self._remove_old_windows(reading.at)

    def _remove_old_windows(self, now: float) -> None:
        windows = sorted(self._windows(), key=lambda window: -window[1])
        for rank, (window_s, resets_at) in enumerate(windows):
            if rank >= _MOST_WINDOWS or resets_at < now - _KEPT_S:
                os.remove(self._path(window_s, resets_at))

    # Reading.

    def sizes(self, since: float, until: float) -> dict[tuple[int, int], int]:
        """Of the last windows open in that time, by length and reset: the size, if it may grow."""
        stamp = _stat(self._folder)
        # A folder's time is too coarse to trust just after it has changed.
        if not stamp or stamp.st_mtime != self._listed[0] or abs(time.time() - stamp.st_mtime) < 2:
            self._listed = stamp.st_mtime if stamp else 0.0, self._windows()
        by_length: dict[int, list[int]] = {}
        for window_s, resets_at in self._listed[1]:
            if since <= resets_at and resets_at - window_s <= until + 3600:
                by_length.setdefault(window_s, []).append(resets_at)
        sizes = {}
        for window_s, resets in by_length.items():
            for resets_at in sorted(resets)[-_LATEST_WINDOWS:]:
                stat = _stat(self._path(window_s, resets_at)) if resets_at > until else None
                sizes[window_s, resets_at] = stat.st_size if stat else -1
        return sizes

    def of_window(self, window_s: int, resets_at: int, thinned: bool) -> list[Reading]:
        """`thinned` keeps the latest readings, and of the others about one for each point."""
        rows = _rows(_read(self._path(window_s, resets_at)))
        if thinned and len(rows) > _LATEST_READINGS:
            earlier = rows[:-_LATEST_READINGS]
            steps = [now for before, now in pairwise(earlier) if int(now[1]) != int(before[1])]
            rows = [earlier[0], *steps, *rows[-_LATEST_READINGS:]]
        return [Reading(at, percent, resets_at, window_s, "status_line") for at, percent in rows]

    def _windows(self) -> list[tuple[int, int]]:
        names = (name.partition("-") for name in _names(self._folder))
        return [(int(a), int(b)) for a, _, b in names if a.isdecimal() and b.isdecimal()]

    def _path(self, window_s: int, resets_at: int) -> str:
        return os.path.join(self._folder, f"{window_s}-{resets_at}")

    # What `status` last said, so that its times do not waver from one call to the next.

    def shown(self) -> dict[str, float]:
        with suppress(ValueError, TypeError, AttributeError):
            saved = orjson.loads(_read(os.path.join(self._folder, "shown")))
            return {key: float(value) for key, value in saved.items()}
        return {}

    def keep_shown(self, shown: dict[str, float]) -> None:
        with suppress(OSError), open(os.path.join(self._folder, "shown"), "wb") as file:
            file.write(orjson.dumps(shown))


def _is_news(reading: Reading, last_at: float, last_percent: float, is_fresh: bool) -> bool:
    if reading.percent > last_percent:
        return True
    if reading.percent == last_percent:
        return is_fresh and reading.at - last_at >= _REPEAT_S
    return is_fresh and last_percent - reading.percent >= _REAL_DROP


def _file_name(name: str) -> str:
    return f"{crc32(name.encode(errors='replace')):08x}"


def _stat(path: str) -> os.stat_result | None:
    with suppress(OSError):
        return os.stat(path)
    return None


def _names(folder: str) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)
    return []


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(2 * _MOST_BYTES).strip()
    except OSError:
        return b""


def _rows(content: bytes) -> list[tuple[float, float]]:
    """Times and shares, without any line that was cut or damaged."""
    lines = content.split()
    rows: list[Any] = []
    try:
        rows = orjson.loads(b"[%s]" % b",".join(lines))
    except ValueError:
        for line in lines:
            with suppress(ValueError):
                rows.append(orjson.loads(line))
    pairs = (row for row in rows if type(row) is list and len(row) == 2)
    return [(at, share) for at, share in pairs if type(at) is type(share) is float and 0 <= share <= 100]


def _remove_oldest(folder: str, most: int) -> None:
    with suppress(OSError):  # another session may be doing the same
        entries = list(os.scandir(folder))
        if len(entries) >= most:
            for entry in sorted(entries, key=lambda entry: entry.stat().st_mtime)[: -most // 2]:
                os.remove(entry.path)
