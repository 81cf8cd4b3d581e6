"""The last status line of each caller, in a small file. A write to the store would wait for the disk."""

import os
from contextlib import suppress

import orjson

_KEPT_S = 20.0


class KeptLines:
    def __init__(self, data_folder: str) -> None:
        self._folder = os.path.join(data_folder, "status-lines")

    def get(self, caller: str, mark: int, now: float) -> str | None:
        """`mark` stands for all that the line was made from."""
        with suppress(OSError, ValueError, TypeError), open(os.path.join(self._folder, caller), "rb") as file:
            line, its_mark, at = orjson.loads(file.read())
            if its_mark == mark and 0 <= now - at < _KEPT_S:
                return str(line)
        return None

    def keep(self, caller: str, mark: int, now: float, line: str) -> None:
        self.remove(before=now - _KEPT_S)
        with suppress(OSError):
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            with open(os.path.join(self._folder, caller), "wb") as file:
                file.write(orjson.dumps([line, mark, now]))

    def remove(self, before: float = float("inf")) -> None:
        with suppress(OSError), os.scandir(self._folder) as entries:
            for entry in entries:
                if entry.stat().st_mtime < before:
                    os.remove(entry)
