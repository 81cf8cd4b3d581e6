"""What a command has worked out for each of many finished runs, in a file that may be deleted at any time."""

import os
import zlib
from contextlib import suppress
from typing import Any

import orjson

from agenttime_tui.history.chunks import as_json

Marked = tuple[int, Any]  # a result, after a checksum of all that it was made from


class SavedResults:
    def __init__(self, data_folder: str) -> None:
        self._folder = os.path.join(data_folder, "results")

    def load(self, name: str) -> dict[str, Marked]:
        """By run id. JSON has made lists of any tuples."""
        with suppress(OSError, zlib.error), open(os.path.join(self._folder, name), "rb") as file:
            results: dict[str, Marked] = orjson.loads(zlib.decompress(file.read()))
            return results
        return {}

    def save(self, name: str, results: dict[str, Marked]) -> None:
        """A reader in the meantime finds a file that is cut short, and so has nothing."""
        packed = zlib.compress(as_json(results), 1)
        with suppress(OSError):
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            with open(os.path.join(self._folder, name), "wb") as file:
                file.write(packed)

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            for name in os.listdir(self._folder):
                os.remove(os.path.join(self._folder, name))
