"""Reads a user's file, and says what is wrong with one."""

import json
import re
from pathlib import Path
from typing import Any

from agenttime_tui.errors import Problem
from agenttime_tui.text import clean

MAX_BYTES = 1_000_000


def fault(path: str, line: int | None, cause: str) -> Problem:
    place = f", line {line}" if line else ""
    return Problem(f"{clean(path, 500)}{place}: {cause}")


def read_bytes(path: str) -> bytes:
    try:
        if not Path(path).is_file():  # opening a pipe would hang
            raise fault(path, None, "not a file" if Path(path).exists() else "no such file")
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise fault(path, None, error.strerror or "cannot be read") from None
    if len(data) > MAX_BYTES:
        raise fault(path, None, f"larger than the limit of {MAX_BYTES // 1_000_000} MB")
    return data


def read_lines(path: str) -> list[str]:
    text = read_bytes(path).decode("utf-8-sig", "replace")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise fault(path, line, "not UTF-8 text, since it holds a NUL byte; save it as UTF-8")
    return re.split(r"\r\n|\r|\n", text)


def parse_json(path: str, text: str, **options: Any) -> Any:
    try:
        return json.loads(text, **options)
    except json.JSONDecodeError as error:
        raise fault(path, error.lineno, f"not valid JSON: {json_cause(error)}") from None
    except (ValueError, RecursionError):
        raise fault(path, 1, "not valid JSON: too deep or too long a value") from None


def json_cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not error.doc.strip():
        return "the file is empty"
    if before.endswith(",") and rest.startswith(("}", "]")):
        return "a comma before the closing bracket"
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if rest.startswith("```"):
        return "remove the Markdown fence (```)"
    if rest.startswith(("'", "“", "”")):
        return 'text needs plain double quotes (")'
    if "escape" in error.msg:
        return "a backslash must be doubled"
    return error.msg[0].lower() + error.msg[1:].removesuffix(" at") if rest else "it ends too soon"
