"""The outline of a Markdown or plain text file: what each line is, and what it stands under."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from agenttime_tui.project.spelling import plain

# A label is a short line that does a heading's job: it is all bold, or ends with a colon.
Kind = Literal["heading", "label", "item", "row", "text", "code"]

_BOLD_LEVEL, _LABEL_LEVEL, _TEXT_LEVEL, _ITEM_LEVEL = 7, 8, 9, 10  # headings have 1 to 6
_LONGEST_LINE = 2000
_LONGEST_LABEL = 60
_WRAPPED_FROM = 40  # a shorter line was ended on purpose
_DEEPEST_INDENT = 40
_PROSE_FENCES = ("", "text", "txt", "plaintext", "md", "markdown", "yaml", "yml")

_FENCE = re.compile(r"\s*(```|~~~)[`~]*\s*([\w+-]*)[^`]*")
_HEADING = re.compile(r"(#{1,6})(?:\s+|(?=[^\W\d]))(?!of )(.*)")
_ITEM = re.compile(r"(?:[-*+•◦▪–—]|\(?\d{1,3}[.)])\s+(?:\[[ xX]?\]\s*)?(.*)")
_RULE = re.compile(r"[-=|:+─━┼├┤┌┐└┘┬┴\s]{3,}")
_BOLD = re.compile(r"(\*\*|__)[^*]+\1:?")
_OWN_LINE = re.compile(r"[^.:]{1,40}:(?!\d)")
_ALIGNED = re.compile(r"\t+|(?<![.!?:\s]) {2,}")
_MARKUP = re.compile(r"~~[^~]*~~|</?[a-z]{1,7} ?/?>|(?<=\])\([^()\s]*\)|\\(?=\W|_)")
_STAR_THAT_MULTIPLIES = re.compile(r"(?<=[\w)]) \* (?=[~(]?\d)|(?<=[\ds])\*(?=\d)")
_EMPHASIS = re.compile(r"[*`\[\]]")
_DECORATION = re.compile(r"^[^\w(\"'~≈<#.?-]+")  # an emoji, a tick or an arrow


class Line(NamedTuple):
    number: int
    kind: Kind
    level: int  # the higher, the further down in the outline
    text: str  # in lower case, without markup; a row's cells are joined by " | "
    written: str
    cells: tuple[str, ...] = ()
    header: tuple[str, ...] = ()  # the cells of the first row of its table, in the rows below that
    under: tuple["Line", ...] = ()  # the outermost first

    @property
    def is_title(self) -> bool:
        return self.kind in ("heading", "label")


def outline(source: Sequence[str], aligned_rows: bool = False) -> list[Line]:
    """Wrapped lines are joined. With `aligned_rows`, columns set apart by spaces or tabs are a table too."""
    lines: list[Line] = []
    parents: list[Line] = []
    previous_end = 0
    for line, end in _joined(_classified(source, aligned_rows)):
        before = lines[-1] if lines and previous_end == line.number - 1 else None
        begins_paragraph = line.level in (_LABEL_LEVEL, _TEXT_LEVEL) and not (
            before and before.kind == "text"
        )
        if begins_paragraph and lines and not lines[-1].is_title:  # a label covers one paragraph or list
            parents = [parent for parent in parents if parent.kind == "heading"]
        while parents and parents[-1].level >= line.level:
            parents.pop()
        if line.kind == "row" and before and before.kind == "row":
            line = line._replace(header=before.header or before.cells)
        lines.append(line._replace(under=tuple(parents)))
        if line.kind not in ("row", "code"):
            parents.append(line)
        previous_end = end
    return lines


def bare(written: str) -> str:
    """As `Line.text` has it."""
    text = _STAR_THAT_MULTIPLIES.sub(" × ", _MARKUP.sub("", written))
    text = _EMPHASIS.sub("", text).replace("_", " ")
    return _DECORATION.sub("", plain(html.unescape(text)))


def _classified(source: Sequence[str], aligned_rows: bool) -> Iterator[Line | int]:
    """A rule in a table comes as its line's number."""
    rows = _without_comments(source)
    fence = language = ""
    is_quoted = False  # within a fence that is not around the whole file
    for number, row in enumerate(rows, 1):
        below = rows[number].strip() if number < len(rows) else ""
        if (mark := _FENCE.fullmatch(row)) and fence in ("", mark[1]):
            fence, language = ("", "") if fence else (mark[1], mark[2].lower())
            if fence and not language and below.startswith(("[", "{")):
                language = "json"
            is_quoted = bool(fence) and number > 1
        elif language not in _PROSE_FENCES or (
            is_quoted and row.startswith("# ")
        ):  # a comment, or an example
            yield Line(number, "code", _ITEM_LEVEL + _DEEPEST_INDENT + 1, "", row)
        elif _RULE.fullmatch(row) and row.strip():
            yield number
        elif row.strip():
            yield _line(number, row, below, aligned_rows)


def _without_comments(source: Sequence[str]) -> list[str]:
    first, *rest = "\n".join(row[:_LONGEST_LINE] for row in source).split("<!--")
    kept = [first]
    for piece in rest:
        comment, closed, after = piece.partition("-->")
        kept.append("\n" * comment.count("\n") + after if closed else piece)
    return "".join(kept).split("\n")


def _line(number: int, row: str, below: str, aligned_rows: bool) -> Line:
    row = row.lstrip("\ufeff")
    if row.lstrip().startswith(">"):
        row = re.sub(r"^\s*(?:> ?)+", "", row)
    written = row.strip()
    indent = min(len(row.expandtabs(4)) - len(row.expandtabs(4).lstrip()), _DEEPEST_INDENT)
    if heading := _HEADING.fullmatch(written):
        return Line(number, "heading", len(heading[1]), _title(heading[2]), written)
    if item := _ITEM.fullmatch(written):
        return Line(number, "item", _ITEM_LEVEL + indent, bare(item[1]), written)
    if cells := _cells(written, aligned_rows):
        return Line(number, "row", _ITEM_LEVEL + indent, " | ".join(cells), written, cells)
    text = bare(written)
    if len(text) <= _LONGEST_LABEL:
        if re.fullmatch("={3,}|-{3,}", below) and ":" not in text:
            return Line(number, "heading", 1 if "=" in below else 2, _title(written), written)
        if _BOLD.fullmatch(written) and not re.search(r": \S", text):
            return Line(number, "label", _BOLD_LEVEL, _title(written), written)
        if text.endswith(":") and not indent:
            return Line(number, "label", _LABEL_LEVEL, _title(written), written)
    return Line(number, "text", _ITEM_LEVEL + indent if indent > 1 else _TEXT_LEVEL, text, written)


def _title(written: str) -> str:
    """Without its number in the document."""
    return re.sub(r"^\d{1,2}(?:(?:\.\d{1,2})+\.?|[.)]) ", "", bare(written)).strip("#: ")


def _cells(written: str, aligned_rows: bool) -> tuple[str, ...]:
    if "|" in written or "│" in written:
        cells = re.split(r"(?<!\\)[|│]", re.sub(r"^[|│]|[|│]$", "", written))
    elif aligned_rows and _ALIGNED.search(written):
        cells = _ALIGNED.split(written)
    else:
        return ()
    return tuple(map(bare, cells))


def _joined(classified: Iterator[Line | int]) -> Iterator[tuple[Line, int]]:
    """Each line with the lines that continue it, and the number of the last."""
    held: Line | None = None
    end, last_row = 0, ""
    for line in classified:
        if isinstance(line, int):
            if line == end + 1:
                end = line
        elif held and line.number == end + 1 and _continues(held, last_row, line):
            held = held._replace(text=f"{held.text} {line.text}", written=f"{held.written} {line.written}")
            end, last_row = line.number, line.written
        else:
            if held:
                yield held, end
            held, end, last_row = line, line.number, line.written
    if held:
        yield held, end


def _continues(held: Line, last_row: str, line: Line) -> bool:
    if held.kind not in ("text", "item") or line.kind != "text" or len(held.written) > _LONGEST_LINE:
        return False
    return len(last_row) >= _WRAPPED_FROM and last_row[-1] not in ".!?:" and not _OWN_LINE.match(line.text)
