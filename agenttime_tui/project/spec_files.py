"""The files that a spec says its work will change."""

import re
from collections.abc import Iterator, Sequence

from agenttime_tui.project.markdown import Line

_LONGEST_NAME = 200
_HAS_AN_ENDING = re.compile(r"\.[a-z]")
_PATH = re.compile(r"(?:[\w.@\[\]-]+/)+[\w.\[\]-]+\.[a-z][a-z0-9]{0,5}")
# With no folder, only the ending tells `cart.py` from `cart.total`.
_FILE = re.compile(
    r"[\w.-]+\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|[ch](?:pp)?|cs|php|sh|sql|s?css|html|vue|md|json|toml|ya?ml)"
)
_WEB_ADDRESS = re.compile(r"(?:www\.|[\w.-]+\.(?:com|org|net|io|dev|ai)/)")
_PRODUCT = re.compile(
    r"(?i)(?:node|next|nuxt|vue|react|express|three|d3|chart|nest|ember|angular|alpine)\.js\b"
)
_NOT_CHANGED = re.compile(
    r"(?i)\b(?:(?:do not|don't|must not|never|without) (?:touch|chang|edit|"
    r"modif)|read[- ]only|unchanged|untouched)"
)
_REFERRED_TO = re.compile(r"(?i)\b(?:see|as in|like|described in|according to)\b")


def named_files(lines: Sequence[Line], json_values: list[object]) -> set[str]:
    """`cart.py` and `shop/cart.py` are one file."""
    names = {name for line in lines if line.kind != "code" for name in _names(line)}
    names.update(_in_json(json_values))
    endings = {name.split("/", cut)[-1] for name in names for cut in range(1, name.count("/") + 1)}
    return names - endings


def _in_json(values: list[object]) -> Iterator[str]:
    """The entries of every list called "files"."""
    waiting = list(values)
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            files = value.get("files")
            if isinstance(files, list):
                yield from (name[:_LONGEST_NAME] for name in files if isinstance(name, str))
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value


def _names(line: Line) -> Iterator[str]:
    if not _HAS_AN_ENDING.search(line.written) or (line.under and _NOT_CHANGED.search(line.under[-1].text)):
        return
    for sentence in re.split(r"(?<=[.;])\s", line.written.replace("\\_", "_").replace("\\", "/")):
        if _NOT_CHANGED.search(sentence):
            continue
        sentence = _REFERRED_TO.split(sentence)[0]
        for word in filter(_HAS_AN_ENDING.search, re.split(r"[\s,;|]+|\]\(", sentence)):
            name = re.sub(r":[\d-]+$", "", word.strip("`*\"'“”‘’:()[].!?"))
            if len(name) < _LONGEST_NAME and _is_file(name, word):
                yield name


def _is_file(name: str, word: str) -> bool:
    if _WEB_ADDRESS.match(name) or _PRODUCT.match(name) or word.rstrip("`.").endswith("()"):
        return False
    if _PATH.fullmatch(name):
        return True
    may_be_a_product = name.endswith(".js") and "`" not in word
    return bool(_FILE.fullmatch(name)) and not may_be_a_product and not re.match(r"[\d.]+\.\w+$", name)
