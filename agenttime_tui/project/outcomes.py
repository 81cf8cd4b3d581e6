"""Whether a release went through, by the words in which people and scripts say so."""

import re
from typing import Literal

from agenttime_tui.project.spelling import plain, words

Outcome = Literal["succeeded", "failed", "unclear"]

_STATUS = {"status", "result", "outcome", "state", "conclusion"}
_SUCCESS = {"ok", "success", "successful", "succeeded", "passed", "shipped"}
_FAILURE = {"failed", "failure", "error", "errors", "aborted", "rolledback", "rollback", "dryrun"}
_EXIT_CODE = {"exit", "exitcode", "exitstatus", "rc", "returncode"}
_YES, _NO = {"true", "yes", "y", "1"}, {"false", "no", "n", "0"}

_WENT_WRONG = (
    r"fail(?:ed|ure|s)?|abort(?:ed)?|cancel(?:l?ed)?|abandon(?:ed)?|"
    r"roll(?:ed)?[ -]?back|reverted|crashed|killed|"
    r"timed[ -]?out|interrupted|unsuccessful|dry[ -]?run|incomplete"
)
_FAILED = re.compile(
    rf"\b(?:{_WENT_WRONG}|err(?:or|ored)?|timeout|skipped|stopped|broken|partial|running|pending|in progress|"
    r"red|nok|ko|not \w+)\b|[✗✘❌🔴]"
)
_SUCCEEDED = re.compile(
    r"\W*(?:ok(?:ay)?|succe\w+|pass(?:ed)?|done|complete[d]?|finished|released|shipped|deployed|published|live|"
    r"green|good)\b|\W*[✓✔✅🟢]"
)
_MENDED = re.compile(r"\b(?:fix\w*|no|0|after|retry|re-?run|handles?|adds?)\b")


def is_status(name: str) -> bool:
    spelt = words(name)
    return bool(_STATUS & set(spelt)) or _key(name) in _SUCCESS | _FAILURE | _EXIT_CODE


def outcome_of(name: str, value: object) -> Outcome | None:
    """Of the value in a status column or field. None where it is empty."""
    text, key = plain(str(value)).replace("_", " ").removesuffix(".0"), _key(name)
    if value is None or text in ("", "-", "–", "—", "n/a"):
        return None
    if key in _FAILURE:
        return None if text in _NO or text in ("none", "null") else "failed"
    if key in _EXIT_CODE:
        return "succeeded" if text == "0" else "failed"
    if key not in _SUCCESS and text.isdigit():  # an exit code, or a truth value
        return "unclear"
    if text in _YES or _SUCCEEDED.match(text):
        return "succeeded"
    return "failed" if text in _NO or _FAILED.search(text) else "unclear"


def tells_of_failure(note: str) -> bool:
    """ "Tests failed" does, and "fixes the failed login" does not."""
    failure = re.search(rf"\b(?:{_WENT_WRONG})\b", plain(note).replace("_", " "))
    return bool(failure and not _MENDED.search(failure.string[: failure.start()]))


def _key(name: str) -> str:
    return "".join(words(name)).removeprefix("is")
