"""The hook's own small files. They spare nearly every call the cost of opening the store."""

import json
import os
from contextlib import suppress

MAX_RECORD_BYTES = 4 << 20  # a session's; about 25,000 calls
KEPT_S = 30 * 86400.0  # as long as the client keeps its logs


def hooks_folder(data: str) -> str:
    return os.path.join(data, "hooks")


class HookFiles:
    """One session's records, and its marks: empty files whose times say when something last happened."""

    def __init__(self, data: str, session: str) -> None:
        self._data, self.folder = data, os.path.join(hooks_folder(data), session)
        self.records = os.path.join(self.folder, "records.jsonl")

    def record(self, fields: dict[str, object]) -> None:
        """One write, so that the lines of agents working at once never mix."""
        with open(self.records, "ab", buffering=0, opener=self._open) as file:
            if file.tell() < MAX_RECORD_BYTES:
                file.write(json.dumps(fields, separators=(",", ":")).encode() + b"\n")

    def mark(self, name: str, moment: float) -> None:
        path = os.path.join(self.folder, name)
        os.close(self._open(path, os.O_CREAT | os.O_WRONLY))
        os.utime(path, (moment, moment))

    def marked(self, name: str) -> float | None:
        try:
            return os.path.getmtime(os.path.join(self.folder, name))
        except OSError:
            return None

    def turn(self) -> tuple[str, bool]:
        """The main agent's latest turn, and whether a message was typed during it."""
        try:
            with open(os.path.join(self.folder, "turn"), "rb") as file:
                kept = json.load(file)
        except (OSError, ValueError):
            return "", False
        return kept["turn"], kept["has_message"]

    def set_turn(self, turn: str, has_message: bool) -> None:
        with open(os.path.join(self.folder, "turn"), "wb", opener=self._open) as file:
            file.write(json.dumps({"turn": turn, "has_message": has_message}).encode())

    def _open(self, path: str, flags: int) -> int:
        if not os.path.isdir(self.folder):
            for folder in (self._data, self.folder):
                os.makedirs(folder, mode=0o700, exist_ok=True)
        return os.open(path, flags, 0o600)

    def remove(self) -> None:
        import shutil

        shutil.rmtree(self.folder, ignore_errors=True)


def remove_old(data: str, now: float) -> None:
    with suppress(OSError):
        for session in os.listdir(hooks_folder(data)):
            files = HookFiles(data, session)
            if now - max(files.marked(name) or 0.0 for name in ("", "records.jsonl", "task")) > KEPT_S:
                files.remove()
